"""A set that was imported without a task trains offline."""

import foreign
import numpy as np
import pytest
from helpers import SMALL_AGENT

from robot_rl.runs.policies import find_policy, load_policy
from robot_rl.runs.run_folder import RunFolder

AGENT = [key for key in SMALL_AGENT if key.startswith("agent")]
OFFLINE = ("offline", "data=out", "run_dir=run", *AGENT)
DEGREES = np.column_stack([np.linspace(-100, 60, 21), np.linspace(90, 30, 21), np.full(21, 12.0)])


def write_joints(folder, **columns):
    rows = {"observation.state": DEGREES[:-1], "action": DEGREES[1:], **columns}
    foreign.write_table(folder, rows, rows, fps=30)


def test_joint_angles_without_rewards_are_cloned_in_their_own_scale(folder, imported, cli, tmp_path):
    write_joints(folder)
    imported()
    assert "without rewards" in cli(*OFFLINE, "agent=iql", fails=True)["error"]
    cli(*OFFLINE, "agent.pretrain_updates=300")
    kwargs = find_policy(tmp_path / "run").config["task"]["gym"]["kwargs"]
    (low, high), (least, most) = np.array(kwargs["state"]), np.array(kwargs["action"])
    policy = load_policy(tmp_path / "run")
    for step in (3, 10, 16):
        state = (2 * DEGREES[step] - low - high) / np.where(high > low, high - low, 1)
        action = policy.act({"state": state.astype(np.float32)})
        assert least + (action + 1) / 2 * (most - least) == pytest.approx(DEGREES[step + 1], abs=15)
    assert cli(*OFFLINE)["old_episodes"] == 2
    assert "nothing to act in" in cli("eval", "policy=run", "transport=local", "episodes=1", fails=True)["error"]


@pytest.mark.parametrize("rewards", [(np.arange(20) == 19) * 1.0, np.linspace(-3, 5, 20)], ids=["sparse", "dense"])
def test_rewards_and_cameras_of_two_sizes_are_learned_from(rewards, folder, imported, cli, tmp_path):
    write_joints(
        folder, reward=rewards, top=np.zeros((20, 24, 32, 3), np.uint8), wrist=np.zeros((20, 16, 16, 3), np.uint8)
    )
    imported()
    assert cli(*OFFLINE)["updates"] > 0
    episode = RunFolder(tmp_path / "run").prior.episodes()[0].load()
    assert episode.rewards == pytest.approx(rewards)
    assert episode.observations["top"].shape == (21, 16, 16, 3)
    assert find_policy(tmp_path / "run").config["agent"]["method"] == "iql"
