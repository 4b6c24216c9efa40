"""A stalled policy is shaken loose, and no other is disturbed."""

import numpy as np
import pytest

from robot_rl.acting.policies.nudge import Nudge
from robot_rl.data.weights import Weights
from robot_rl.settings.loading import load_config

QUIET = ("task=reach", "teleop=none", "camera=none", "task.max_steps=12")
WITH_GRIPPER = load_config(["task=reach_pose", "robot=cell", "camera=none", "task.gripper=true"]).spec
TOO_WEAK = np.array([0.02, 0, 0, 0, 0, 0], np.float32)


class Steady:
    version = 0

    def act(self, observation):
        return TOO_WEAK


def changed(actions):
    return list((np.array(actions)[:, :6] != TOO_WEAK).any(axis=1))


@pytest.mark.parametrize(("size", "nudged"), [(0.3, True), (0, False)])
def test_a_push_below_the_friction_is_shaken_and_the_episode_stores_that(lockstep, size, nudged):
    actor, _ = lockstep(*QUIET, f"agent.nudge={size}")
    episode = actor.run_episode(Steady(), "trial", 0, 1)
    assert changed(episode.actions)[:5] == [False] * 4 + [nudged]
    assert (np.abs(episode.observations["state"][:, :3]).max() > 0.002) == nudged


@pytest.mark.parametrize(
    ("column", "step", "speed_scale", "nudged"),
    [(1, 0.002, 1, False), (5, 0.02, 1, False), (18, 0.1, 1, False), (1, 0.0004, 0.2, False), (1, 0.0004, 1, True)],
)
def test_a_tool_that_moves_turns_or_grips_is_left_alone(column, step, speed_scale, nudged):
    nudge, states = Nudge(WITH_GRIPPER, 0.3, speed_scale), np.zeros((10, 19))
    states[:, column] = step * np.arange(10)
    assert any(changed([nudge.apply({"state": state}, TOO_WEAK) for state in states])) == nudged


def test_a_hold_is_never_shaken():
    nudge, hold = Nudge(WITH_GRIPPER, 1.0), np.zeros(7, np.float32)
    assert not any(nudge.apply({"state": np.zeros(19)}, hold).any() for _ in range(10))


def test_actions_stay_in_range_and_the_gripper_is_never_shaken():
    nudge, action = Nudge(WITH_GRIPPER, 1.0), np.append(TOO_WEAK, np.float32(0.25))
    actions = np.array([nudge.apply(WITH_GRIPPER.blank_observation(), action) for _ in range(30)])
    assert np.abs(actions).max() == 1
    assert (actions[:, 6] == 0.25).all()


def test_the_time_of_a_takeover_is_no_stall(lockstep):
    actor, _ = lockstep(*QUIET, "teleop=simulated", "task.max_steps=50")
    sizes, apply = [], actor.nudge.apply
    actor.nudge.apply = lambda *arguments: sizes.append(len(actor.nudge._states)) or apply(*arguments)
    takeovers = actor.run_episode(Steady(), "training", 0, 1).takeovers
    assert set(np.array(sizes[1:])[takeovers[:-1]]) == {0}


def test_eval_can_switch_it_off_but_takes_no_other_key_of_the_agent(cli, tiny_run):
    trial = ["eval", f"policy={tiny_run}", "episodes=1", "task.max_steps=5"]
    assert cli(*trial, "agent.nudge=0")["episodes"] == 1
    assert "does not use 'agent.discount'" in cli(*trial, "agent.discount=0.9", fails=True)["error"]


def test_policies_with_different_nudges_are_not_compared_silently(cli, tiny_run, tmp_path):
    weights, context = Weights.read(tiny_run / "policy.safetensors")
    context["config"]["agent"]["nudge"] = 0.2
    (tmp_path / "shaken.safetensors").write_bytes(weights.pack(**context))
    both = ["eval", f"policy={tiny_run}", "policy=shaken.safetensors", "episodes=1", "task.max_steps=5"]
    assert "different agent.nudge" in cli(*both, fails=True)["error"]
    assert "error" not in cli(*both, "agent.nudge=0")
