import numpy as np
import pytest

from robot_rl.core.pose import norm
from robot_rl.core.seeds import start_seed
from robot_rl.settings.loading import load_config

TASK = ("task=handover", "camera.names=[]")
GIVERS_GRIP = 6


def demonstrate(actor, index):
    return actor.run_episode(None, "demo", index, start_seed("demo", 7, index))


class LetsGo:
    version = None

    def act(self, observation):
        return np.eye(14, dtype=np.float32)[GIVERS_GRIP]


def test_the_operator_hands_the_baton_over_gently(lockstep):
    actor, _ = lockstep(*TASK, demonstrate=True)
    for index in range(2):
        info = demonstrate(actor, index).info
        assert info.success
        assert info.peak_force < 20


def test_the_reset_parts_two_hands_that_both_hold_the_baton(lockstep):
    actor, robot = lockstep(*TASK, demonstrate=True)

    def end_once_both_hold():
        if robot.twin.truth().openings[1] < 0.85:
            actor.requests.verdict = "failure"

    actor.on_tick = end_once_both_hold
    demonstrate(actor, 0)
    robot.idle(0.2)
    assert robot.twin.truth().openings == pytest.approx([0.4, 0.84], abs=0.02)
    robot.reset(1)
    robot.idle(1)
    truth = robot.twin.truth()
    assert truth.openings == pytest.approx([0.4, 1], abs=0.02)
    assert norm(truth.bodies["object"].position - truth.tool.position) == pytest.approx(0.15, abs=0.004)


def test_letting_go_early_drops_the_baton(lockstep):
    actor, robot = lockstep(*TASK, "teleop=none", "task.max_steps=10")
    assert actor.run_episode(LetsGo(), "trial", 0, 1).info.ending == "timeout"
    assert robot.twin.truth().bodies["object"].position[2] < 0.05


def test_neither_arm_alone_spans_the_gap():
    giver, taker = load_config(TASK).task.arms
    reach = 0.15 + 0.002 + 0.012  # the baton, its play in the giver's hand, and half of its head
    assert giver.workspace.high[0] + reach < taker.reset.position[0] - taker.reset.tolerance
    assert giver.reset.position[0] + giver.reset.jitter[0] + reach < taker.workspace.low[0]
