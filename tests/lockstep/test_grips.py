"""The labels of grasps, and the gripper's critic."""

import dataclasses

import numpy as np
import pytest
import torch
from helpers import SMALL_AGENT, numbered_episode

from robot_rl.data.episodes import pack_episode
from robot_rl.data.link.transfer import note
from robot_rl.data.replay.goal_label import offsets_to_key_poses
from robot_rl.data.replay.grips import CLOSE, HOLD, OPEN, read_grips
from robot_rl.learning.learner import Learner
from robot_rl.learning.networks.encoders import GoalHead
from robot_rl.learning.policy import TorchPolicy
from robot_rl.settings.loading import load_config

GRASPING = ["task=reach_pose", "task.gripper=true", "camera=none"]
SPEC = load_config(GRASPING).spec


def grasp(presses, steps=20, ending="success", purpose="demo"):
    """The tool moves 1 cm along x at each step. `presses` maps steps to gripper values, which act at once."""
    state, actions = np.zeros((steps + 1, 19), np.float32), np.zeros((steps, 7), np.float32)
    state[:, 0], state[:, 18] = 0.01 * np.arange(steps + 1), 1
    for step, value in presses.items():
        actions[step, 6], state[step + 1 :, 18] = value, 1 if value > 0 else 0.3
    plain = numbered_episode(0, steps, ending, purpose)
    info = plain.info.model_copy(update={"spec": SPEC})
    return dataclasses.replace(plain, info=info, observations={"state": state}, actions=actions)


def test_values_are_rounded_to_choices_and_only_a_change_is_a_toggle():
    grips = read_grips(grasp({1: 0.95, 5: -0.95, 6: -0.95, 7: 0.95}, steps=9))
    assert grips.choice[:, 0].tolist() == [HOLD, OPEN, HOLD, HOLD, HOLD, CLOSE, CLOSE, OPEN, HOLD]
    assert np.flatnonzero(grips.toggles).tolist() == [5, 7]
    assert grips.due[:, 0].tolist() == [HOLD, HOLD, CLOSE, CLOSE, CLOSE, CLOSE, OPEN, OPEN, HOLD]


def test_key_poses_are_the_lasting_grasp_its_release_and_the_end():
    episode = grasp({2: -1, 4: 1, 8: -1, 15: 1})
    ahead = offsets_to_key_poses(episode, read_grips(episode))[:, 0] / 0.01
    expected = [*[np.nan] * 5, 6, 5, 4, 3, 6, 5, 4, 3, 2, 1, 0, 4, 3, 2, 1]
    np.testing.assert_allclose(ahead, expected, atol=1e-4)
    failed = grasp({2: -1}, ending="timeout")
    assert np.isnan(offsets_to_key_poses(failed, read_grips(failed))).all()


def test_only_the_operators_grasps_are_goals():
    alone = grasp({4: -1}, steps=8, purpose="training")
    helped = dataclasses.replace(alone, takeovers=np.arange(8) == 4)
    for episode, before in ((alone, [np.nan] * 5), (helped, [7, 6, 5, 4, 3])):
        ahead = offsets_to_key_poses(episode, read_grips(episode))[:, 0] / 0.01
        np.testing.assert_allclose(ahead, [*before, 3, 2, 1], atol=1e-4)


@pytest.mark.parametrize(("other_opening", "before"), [(0.3, [8, 7, 6, 5, 4, 3]), (1, [np.nan] * 6)])
def test_a_grasp_from_another_hand_is_the_goal_of_every_attempt(other_opening, before):
    taker = grasp({1: -1, 3: 1, 5: -1}, steps=9, purpose="training")
    giver = np.zeros((10, 19), np.float32)
    giver[:, 18] = other_opening
    episode = dataclasses.replace(
        taker,
        info=taker.info.model_copy(update={"spec": load_config(["task=handover", "camera.names=[]"]).spec}),
        observations={"state": np.hstack([giver, taker.observations["state"]])},
        actions=np.hstack([np.zeros_like(taker.actions), taker.actions]),
    )
    ahead = offsets_to_key_poses(episode, read_grips(episode))[:, 6] / 0.01
    np.testing.assert_allclose(ahead, [*before, 3, 2, 1], atol=1e-4)


def test_each_stage_has_a_goal_of_its_own():
    head, states = GoalHead(SPEC.model_copy(update={"two_way": True}), 4), torch.zeros(5, 20)
    states[:, 18:] = torch.tensor([[1, 0], [0.3, 0], [1, 1], [0.3, 1], [0.5, 1]])
    offsets = head(torch.ones(5, 4), states)
    assert offsets.shape == (5, 6)
    assert len(offsets.unique(dim=0)) == 4


def trained(folder, episodes, updates, *overrides):
    agent = load_config(
        [*GRASPING, *SMALL_AGENT, "agent.target_rate=0.2", "agent.learning_rate=0.01", *overrides]
    ).agent
    learner = Learner(SPEC, agent, 0, folder)
    for episode in episodes:
        learner.receive(pack_episode(episode)[1])
    learner.receive(note(demos=0)[1]())
    for _ in range(updates):
        learner.update()
    return learner


@pytest.mark.parametrize(("agent", "steps"), [("goal", (0, 6, 10)), ("default", (0, 7, 4))])
def test_cloning_presses_where_the_operator_did_and_holds_elsewhere(tmp_path, agent, steps):
    demo = grasp({7: -1}, steps=12)
    policy = TorchPolicy(trained(tmp_path, [demo], 400, f"agent={agent}", "agent.pretrain_updates=400").weights())
    assert [policy.act({"state": demo.observations["state"][step]})[6] for step in steps] == [0, -1, 0]


def test_the_critic_alone_learns_what_a_toggle_earns_and_costs(tmp_path):
    episodes = [grasp({0: -1}, 1, "success", "training"), grasp({}, 1, "failure", "training")]
    policy = trained(tmp_path, episodes, 200, "agent=hil_serl", "agent.gripper_penalty=0.3").agent.averaged_policy
    values = policy.gripper(policy.encoder(None, torch.tensor(episodes[0].observations["state"][:1])))[0, 0]
    assert values[[CLOSE, HOLD]].tolist() == pytest.approx([0.7, 0], abs=0.05)
