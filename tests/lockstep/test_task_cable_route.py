import numpy as np

from robot_rl.core.pose import norm
from robot_rl.core.seeds import start_seed
from robot_rl.twin.skills import above, seen_from


def travel(twin, goal, ticks):
    for _ in range(ticks):
        twin.arms[0].set_target(goal)
        twin.tick()


def test_the_operator_demonstrates_and_the_cable_stays_when_let_go(lockstep):
    actor, robot = lockstep("task=cable_route", "camera=none", demonstrate=True)
    assert all(actor.run_episode(None, "demo", index, start_seed("demo", 7, index)).info.success for index in range(3))
    twin = robot.twin
    twin.arms[0].set_gripper(1)
    travel(twin, twin.truth().tool, 40)
    assert twin.truth().bodies["cable_0"].position[2] < 0.004  # only friction held it
    assert twin.succeeded()


def test_a_cable_lowered_on_the_lip_bends_over_it_though_the_hand_is_where_demos_end(lockstep):
    _, robot = lockstep("task=cable_route", "camera=none", "teleop=none")
    robot.reset(0)
    twin = robot.twin
    clip = twin.truth().bodies["clip"]
    end = above(clip, 0.008).moved(clip.to_parent_axes(np.array([0.028, 0.009, 0, 0, 0, 0])))
    travel(twin, end.moved(np.array([0, 0, 0.035, 0, 0, 0])), 50)
    travel(twin, end, 50)
    truth = twin.truth()
    heights = [seen_from(clip, truth.bodies[f"cable_{index}"]).position[2] for index in range(13)]
    assert norm(truth.tool.position - end.position) < 0.004
    assert not twin.succeeded()
    assert heights[0] < 0.012 < 0.015 < max(heights)
    assert heights[-1] < 0.003
