"""Keep-out boxes, reduced speed, waypoints and gains; and the limits against the twin's contacts and joints."""

from contextlib import closing

import numpy as np
import pytest
from random_commands import count_violations

import robot_rl
from robot_rl.acting.status import ActorStatus
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.state import Command
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.settings.loading import load_config

DOWN = (1, 0, 0, 0)
REACH = ["task=reach", "camera=none", "teleop=none"]
WALL = "task.workspace.keep_out=[{low:[0.52,-0.02,0],high:[0.53,0.02,0.1]}]"
TABLE_IN_REACH = "task.workspace.low=[0.45,-0.05,-0.05]"


def drive(robot, position, seconds):
    """Ask for a position. Returns the tool's states."""
    states = []
    for _ in range(round(seconds / 0.02)):
        robot.command(Command(Pose.of(position, DOWN)))
        robot.idle(0.02)
        states.append(robot.twin.arms[0].state)
    return states


def test_random_commands_give_no_target_outside_the_limits():
    counts = count_violations(20_000, seed=1)  # benchmarks/ has 100,000
    assert counts["violations"] == 0
    assert 2_000 < counts["rejected"] < 12_000
    assert counts["metres_moved"] > 20
    assert counts["beside_keep_out"] > 200


def test_the_tool_stops_at_a_keep_out_box_and_slides_round_it(lockstep):
    _, robot = lockstep(*REACH, WALL)
    blocked = drive(robot, [0.55, 0, 0.06], 1.0)
    assert 0.512 < blocked[-1].pose.position[0] < 0.521
    path = blocked + drive(robot, [0.55, 0.045, 0.06], 2.0)
    assert path[-1].pose.position[:2] == pytest.approx([0.55, 0.045], abs=0.004)
    assert max(robot.arms[0].config.task.workspace.intrusion(state.pose.position) for state in path) < 0.003


def test_a_reset_keeps_out_too(lockstep):
    _, robot = lockstep(*REACH, WALL, "task.reset.timeout=2")
    for position in ([0.5, 0.04, 0.06], [0.545, 0.04, 0.06], [0.545, 0, 0.06]):
        drive(robot, position, 1.0)
    with pytest.raises(RobotError, match="did not arrive"):
        robot.reset(0)
    assert robot.twin.arms[0].state.pose.position[0] > 0.528


def test_reduced_speed_bounds_the_arm(lockstep):
    def top_speed(*overrides):
        return max(norm(state.twist[:3]) for state in drive(lockstep(*REACH, *overrides)[1], [0.5, 0.05, 0.06], 1.0))

    assert top_speed("safety.speed_scale=0.1") < 0.03 < 0.07 < top_speed()


@pytest.mark.parametrize("axis", [0, 2, 5], ids=["sideways", "down", "turning"])
def test_a_fifth_of_the_speed_is_about_a_fifth_for_a_full_push(axis):
    def speed(scale, steps):
        wide = ["task.workspace.max_rotation=[0.5,0.5,0.8]", f"safety.speed_scale={scale}"]
        with robot_rl.make_env(*REACH, "transport=local", *wide) as env:
            env.reset(seed=0)
            path = [env.step(np.eye(6, dtype=np.float32)[axis])[0]["state"][axis] for _ in range(2 * steps)]
        return (path[-1] - path[steps - 1]) / steps

    assert 0.14 < speed(0.2, 10) / speed(1, 3) < 0.27


def test_an_arm_with_next_to_no_damping_is_braked_at_the_speed_limit():
    config = load_config([*REACH, "task.workspace.low=[0.3,-0.3,0.015]", "task.workspace.high=[0.7,0.3,0.3]"])
    task = config.task.model_copy(update={"gains": config.task.gains.model_copy(update={"damping": 1.0})})
    with closing(LockstepRobot(config.model_copy(update={"task": task}), ActorStatus())) as robot:
        path = drive(robot, [0.65, 0.25, 0.2], 1.0)
    assert 0.2 < max(norm(state.twist[:3]) for state in path) < 0.265


@pytest.mark.parametrize("height", np.linspace(0.05, 0.054, 5))
def test_a_blow_above_the_stop_force_stops_wherever_it_falls_between_two_readings(lockstep, height):
    _, robot = lockstep(*REACH, TABLE_IN_REACH, "task.gains.clip=0.02", "robot.reflex_force=1000")
    robot.twin.arms[0].place(Pose.of([0.5, 0, height], DOWN))
    robot.stop("it is placed anew")
    robot.recover()
    drive(robot, [0.5, 0, -0.05], 0.7)
    assert "above safety.stop_force" in robot.arms[0].controller.stop_reason


def test_a_reset_passes_its_waypoints_with_its_own_gains(lockstep, monkeypatch):
    _, robot = lockstep(*REACH, "task.reset.waypoints=[[0.54,0.04,0.03]]", "task.reset.gains.stiffness=1200")
    seen = []
    monkeypatch.setattr(
        robot.twin.arms[0], "set_gains", lambda gains: seen.append((gains.stiffness, robot.twin.arms[0].state.pose))
    )
    robot.reset(0)
    assert min(norm(pose.position - [0.54, 0.04, 0.03]) for _, pose in seen) < 0.008
    assert [seen[0][0], seen[len(seen) // 2][0], seen[-1][0]] == [1200, 1200, 2000]


def test_a_reset_pushes_through_friction_to_a_tight_tolerance(lockstep):
    _, robot = lockstep("task=reach_pose", "camera=none", "task.reset.jitter=[0,0,0]", "task.reset.tolerance=0.001")
    drive(robot, [0.5, 0, 0.52], 1.0)
    robot.reset(0)
    assert norm(robot.twin.arms[0].state.pose.position - [0.555, 0, 0.52]) < 0.0015


@pytest.mark.parametrize("limit", [15, 30])
def test_pressing_on_the_table_settles_under_the_force_limit(lockstep, limit):
    _, robot = lockstep(
        *REACH, TABLE_IN_REACH, "task.gains.clip=0.05", f"safety.max_force={limit}", "safety.speed_scale=0.3"
    )
    forces = [norm(state.wrench[:3]) for state in drive(robot, [0.5, 0, -0.05], 3.0)]
    assert 0.6 * limit < np.mean(forces[-25:]) < 1.05 * limit
    assert robot.arms[0].controller.mode == "command"


def test_hitting_the_table_at_full_speed_latches_a_stop(lockstep):
    _, robot = lockstep(*REACH, TABLE_IN_REACH, "task.gains.clip=0.05", "robot.reflex_force=1000")
    states = drive(robot, [0.5, 0, -0.05], 2.0)
    assert "above safety.stop_force" in robot.arms[0].controller.stop_reason
    assert norm(states[-1].wrench[:3]) < 5


def test_after_a_reflex_on_the_table_the_target_restarts_from_the_measured_pose(lockstep):
    _, robot = lockstep(*REACH, TABLE_IN_REACH, "task.gains.clip=0.02", "robot.reflex_force=12")
    drive(robot, [0.5, 0, -0.05], 2.0)
    assert "collision reflex" in robot.arms[0].controller.stop_reason
    robot.twin.data.qpos[1] -= 0.05  # someone lifts it off
    robot.twin.arms[0].hold()
    robot.idle(0.02)
    robot.twin.arms[0].hold()
    robot.idle(0.5)
    lifted = robot.twin.arms[0].state.pose.position
    robot.recover()
    robot.idle(1.0)
    assert lifted[2] > 0.015
    assert robot.twin.arms[0].state.pose.position == pytest.approx(lifted, abs=0.001)


@pytest.mark.parametrize("goal", [[1.1, 0, 0.4], [0.0, 0, 0.05]], ids=["stretched out", "folded up"])
def test_near_singularities_and_joint_limits_speed_is_bounded(lockstep, goal):
    wide = ["task.workspace.low=[0,-0.1,0.015]", "task.workspace.high=[1.2,0.1,0.6]", "task.gains.clip=0.02"]
    _, robot = lockstep(*REACH, *wide)
    speeds, joint_speeds = [], []
    for _ in range(60):
        speeds += [norm(state.twist[:3]) for state in drive(robot, goal, 0.1)]
        joint_speeds.append(np.abs(robot.twin.arms[0].joints()[1]).max())
    assert norm(robot.twin.arms[0].state.pose.position - goal) > 0.02  # so it did meet its limit
    assert max(speeds) < 0.35
    assert max(joint_speeds) < 2.62


def test_a_joint_on_its_limit_is_named_once(lockstep, caplog):
    wide = ["task.workspace.low=[0,-0.1,0.015]", "task.workspace.high=[1.2,0.1,0.6]", "task.gains.clip=0.02"]
    _, robot = lockstep(*REACH, *wide)
    drive(robot, [0.0, 0, 0.05], 0.5)
    assert not caplog.text
    drive(robot, [0.0, 0, 0.05], 3.0)
    assert caplog.text.count("The joint fr3_joint4 is at its limit") == 1


def test_a_wrong_payload_makes_the_arm_fall_and_latches_a_stop(lockstep):
    _, robot = lockstep("task=reach_pose", "camera=none")
    robot.twin.data.xfrc_applied[robot.twin.model.body("tool").id, 2] = -40
    robot.idle(1.0)
    assert robot.arms[0].controller.mode == "stopped"
