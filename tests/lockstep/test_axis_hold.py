"""The tool goes where an operator pushes it."""

import numpy as np
import pytest

from robot_rl.core.pose import norm

REST = np.zeros(6, np.float32)


def drive(robot, env, axes, steps):
    """The tool's travel in m, and the actions that an episode would store."""
    start, actions = robot.sense()[0], []
    for _ in range(steps):
        robot.arms[0].teleop.report("person", axes, robot.clock.stamp())
        actions.append(env.step(REST)[4]["action"])
    robot.arms[0].teleop.forget()
    return robot.sense()[0].position - start.position, actions


@pytest.fixture(params=["fr3", "ur5e"])
def new_cell(lockstep, request):
    def new_cell():
        actor, robot = lockstep("task=reach", "camera=none", "teleop=none", f"robot.arm={request.param}")
        return robot, actor._env

    return new_cell


@pytest.mark.parametrize(("push", "steps"), [(1.0, 6), (0.4, 20)])
def test_motion_off_a_pushed_axis_is_under_a_tenth_of_that_along_it(new_cell, push, steps):
    robot, env = new_cell()
    for axis in (0, 1, 2):
        env.reset(seed=0)
        travel, _ = drive(robot, env, -push * np.eye(6)[axis], steps)
        assert norm(np.delete(travel, axis)) < 0.1 * -travel[axis], axis


def test_the_stored_actions_move_the_tool_in_the_same_way_when_a_policy_takes_them(new_cell):
    robot, env = new_cell()
    env.reset(seed=0)
    travel, actions = drive(robot, env, [-1, 0, 0, 0, 0, 0], 8)
    robot, env = new_cell()
    env.reset(seed=0)
    start = robot.sense()[0]
    for action in actions:
        env.step(action)
    assert robot.sense()[0].position - start.position == pytest.approx(travel, abs=1e-9)


def test_a_takeover_does_not_pull_back_to_where_the_last_one_ended(new_cell):
    robot, env = new_cell()
    env.reset(seed=0)
    drive(robot, env, [0, 0, 1, 0, 0, 0], 2)
    for _ in range(4):
        env.step(np.array([0, 1, 0, 0, 0, 0], np.float32))
    assert drive(robot, env, [0, 0, 1, 0, 0, 0], 1)[1][0] == pytest.approx([0, 0, -1, 0, 0, 0], abs=0.03)
