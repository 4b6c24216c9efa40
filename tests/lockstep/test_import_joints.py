"""A joint-space set imports as tool motion."""

import foreign
import numpy as np
import pytest
import yaml
from helpers import SMALL_AGENT
from own_arms import chain_of

TASK = ("task=so101_pick_place", "robot=twin_so101", "camera=none", "columns=map.yaml", "success=all")
MAP = {
    "urdf": "so101",
    "base_link": "base_link",
    "tool_link": "gripper_frame_link",
    "joints": "observation.state[0:5]",
    "target_joints": "action[0:5]",
    "gripper": "observation.state[5]",
    "gripper_closed": 0,
    "gripper_open": 40,
    "gripper_command": "action[5]",
    "command_close": 0,
    "command_open": 40,
}
ANGLES = np.linspace([0, 0, 0, 1.5, 0], [0.2, 0.05, -0.1, 1.55, 0.3], 13)
JAW = np.array([38.2, 39.5, 41.0, 40.3, 33.0, 24.1, 8.7, 3.0, 1.2, 1.4, 1.3, 1.3, 1.2])  # a trigger has any value


def write(folder, unit, stated=None):
    chain = chain_of("so101", folder)
    shares = (ANGLES - chain.low) / (chain.high - chain.low)
    values = np.column_stack([{"rad": ANGLES, "deg": np.degrees(ANGLES), "percent": 200 * shares - 100}[unit], JAW])
    foreign.write_table(folder, {"observation.state": values[:-1], "action": values[1:]}, fps=10)
    (folder.parent / "map.yaml").write_text(yaml.safe_dump(MAP | {"joint_unit": stated or unit}))
    return [chain.locate(joints)[0] for joints in ANGLES]


@pytest.mark.parametrize("unit", ["rad", "deg", "percent"])
def test_joint_angles_become_the_tools_motion(unit, folder, imported):
    poses = write(folder, unit)
    _, (episode,) = imported(*TASK)
    scales = np.repeat([0.012, 0.1], 3)
    for step in (0, 5, 11):
        moved, to_go = poses[0].offset_to(poses[step]), poses[step].offset_to(poses[step + 1])
        assert episode.observations["state"][step, :3] == pytest.approx(poses[0].to_own_axes(moved)[:3], abs=1e-5)
        assert episode.actions[step, :6] * scales == pytest.approx(poses[step].to_own_axes(to_go), abs=1e-5)
    assert np.flatnonzero(episode.actions[:, 6] < -0.5)[0] == 5


def test_they_train_offline(folder, imported, cli):
    write(folder, "deg")
    imported(*TASK)
    agent = [key for key in SMALL_AGENT if key.startswith("agent")]
    assert cli("offline", "data=out", *TASK[:3], "run_dir=run", "eval_episodes=0", *agent)["updates"] > 0


@pytest.mark.parametrize(("unit", "stated", "said"), [("deg", "rad", "for wrist_flex"), ("rad", "deg", "to be rad")])
def test_a_wrong_unit_is_refused(unit, stated, said, folder, refused):
    write(folder, unit, stated)
    assert said in refused(*TASK)
