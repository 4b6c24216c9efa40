"""The tool goes where an operator pushes it."""

import itertools

import numpy as np
import pytest

from robot_rl.core.pose import norm


def drive(robot, env, axes, steps):
    """The tool's travel in m, and the actions that an episode would store."""
    start, actions = robot.sense()[0], []
    for _ in range(steps):
        robot.arms[0].teleop.report("person", axes, robot.clock.stamp())
        actions.append(env.step(np.zeros(env.action_space.shape, np.float32))[4]["action"])
    robot.arms[0].teleop.forget()
    return robot.sense()[0].position - start.position, actions


ARMS = {
    "fr3": ["task=reach"],
    "ur5e": ["task=reach", "robot.arm=ur5e"],
    "so101": ["task=so101_pick_place", "robot=twin_so101"],
}
SLOWEST = 0.158  # the console's 20%, past the dead zone


@pytest.fixture(params=ARMS)
def new_cell(lockstep, request):
    def new_cell():
        actor, robot = lockstep(*ARMS[request.param], "camera=none", "teleop=none")
        return robot, actor._env

    return new_cell


@pytest.mark.parametrize(("push", "steps"), [(1.0, 4), (0.4, 12), (SLOWEST, 20)])
def test_motion_off_a_pushed_axis_is_under_a_tenth_of_that_along_it(new_cell, push, steps):
    robot, env = new_cell()
    for axis, sign in itertools.product((0, 1, 2), (1, -1)):
        env.reset(seed=0)
        robot.idle(0.3)
        travel, _ = drive(robot, env, sign * push * np.eye(6)[axis], steps)
        assert norm(np.delete(travel, axis)) < 0.1 * sign * travel[axis], (axis, sign)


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


def test_a_takeover_does_not_pull_back_to_where_the_last_one_ended(lockstep):
    actor, robot = lockstep("task=reach", "camera=none", "teleop=none")
    env = actor._env
    env.reset(seed=0)
    drive(robot, env, [0, 0, 1, 0, 0, 0], 2)
    for _ in range(4):
        env.step(np.array([0, 1, 0, 0, 0, 0], np.float32))
    assert drive(robot, env, [0, 0, 1, 0, 0, 0], 1)[1][0] == pytest.approx([0, 0, -1, 0, 0, 0], abs=0.03)
