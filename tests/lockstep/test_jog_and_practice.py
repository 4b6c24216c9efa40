"""The operator moves the arm outside an episode that counts."""

import numpy as np
import pytest

from robot_rl.core.errors import RobotError
from robot_rl.core.signals import Quit

UP = [0, 0, 1, 0, 0, 0]


def script(actor, robot, requests, seconds):
    """Push up all the time, make each request at its second, and end the job after so many."""
    began, heights = robot.clock.steady(), {}

    def tick():
        now = robot.clock.steady() - began
        robot.arms[0].teleop.report("person", UP, robot.clock.stamp())
        heights[round(now)] = robot.sense()[0].position[2]
        while requests and requests[0][0] <= now:
            actor.requests.request(requests.pop(0)[1])

    actor.on_tick, actor.quit_requested = tick, lambda: robot.clock.steady() - began > seconds
    return heights


@pytest.mark.parametrize("stopped", [False, True])
def test_a_pause_holds_until_a_jog_is_asked_for_which_also_ends_a_stop(lockstep, stopped):
    actor, robot = lockstep("task=reach_pose", "camera=none", "teleop=none")
    actor.requests.request("pause")
    if stopped:
        actor.stop("someone is near", needs_person=True)
    heights = script(actor, robot, [(1.5, "jog"), (2.4, "pause")], seconds=4.4)
    with pytest.raises(Quit):
        actor.run_episode(None, "demo", 0, 0)
    assert heights[1] == pytest.approx(heights[0], abs=0.001)
    assert heights[3] > heights[1] + 0.01
    assert heights[4] == pytest.approx(heights[3], abs=0.001)
    assert (actor.status.phase, actor.robot_seconds) == ("paused", 0)


def test_a_practice_outlasts_the_time_limit_and_keeps_nothing(lockstep):
    actor, robot = lockstep("task=reach_pose", "camera=none", "teleop=none", "task.max_steps=5")
    with pytest.raises(RobotError, match="Only robot-rl record"):
        actor.requests.request("practise")
    actor.status.records_demos = True
    actor.requests.request("practise")
    heights = script(actor, robot, [(3, "start")], seconds=10)
    assert actor.run_episode(None, "demo", 0, 0) is None
    assert actor.status.attempt.steps > 20
    assert np.ptp(list(heights.values())) > 0.01
    assert not actor.progress.history
