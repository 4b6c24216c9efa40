import numpy as np
import pytest
from helpers import ManualClock

from robot_rl.control.controller import Controller
from robot_rl.control.safety import SafetySettings
from robot_rl.control.task_limits import TaskLimits
from robot_rl.control.workspace import Workspace
from robot_rl.core.pose import Pose, norm
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState, Command

START = Pose.of([0.5, 0, 0.2], (1, 0, 0, 0))
SPACE = Workspace(low=(0.3, -0.2, 0.0), high=(0.7, 0.2, 0.4), max_rotation=(1, 1, 1))
FAST = SafetySettings(max_speed=1.0, max_rotation_speed=2.5)
PUSH = np.array([10.0, 0, -5, 0, 1, 0])


class Cell:
    """A controller that is asked for `START`, and an arm that is wherever the test puts it."""

    def __init__(self, limits=FAST):
        self.clock = ManualClock()
        self.controller = Controller(TaskLimits(SPACE, limits, Gains()), "base", self.clock)
        self.tick()

    def tick(self, pose=START, twist=(0,) * 6, wrench=(0,) * 6):
        self.clock.now += 0.02
        self.controller.request("command", START, "base", self.clock.now)
        self.controller.update(ArmState(pose, np.array(twist, float), np.array(wrench, float)))
        return self.controller.wrench

    def push(self, wanted=PUSH, **state):
        assert self.controller.request_wrench(np.array(wanted, float), self.clock.now)
        return self.tick(**state)


def test_a_modest_wrench_passes_as_it_is():
    assert Cell().push() == pytest.approx(PUSH)


@pytest.mark.parametrize("size", [1e3, 1e300])
def test_a_wrench_is_bounded(size):
    wrench = Cell().push(np.full(6, size))
    assert (norm(wrench[:3]), norm(wrench[3:])) == pytest.approx((FAST.max_force, FAST.max_torque))


def test_the_bound_includes_the_spring():
    behind, spring = START.moved(np.array([-0.01, 0, 0, 0, 0, 0])), Gains().stiffness * Gains().clip
    assert Cell().push([100, 0, 0, 0, 0, 0], pose=behind)[0] == pytest.approx(FAST.max_force - spring)


@pytest.mark.parametrize("felt", [(-40, 0, 0, 0, 0, 0), (0, 0, 0, 0, 9, 0)])
def test_a_hard_contact_ends_the_push(felt):
    assert not Cell().push(wrench=felt).any()


def test_a_tool_that_is_too_fast_is_only_braked():
    slow, moving = SafetySettings(), (0.3, 0, 0, 0, 0, 0)
    assert not Cell(slow).push([10, 0, 0, 0, 0, 0], twist=moving).any()
    assert Cell(slow).push([-10, 0, 0, 0, 0, 0], twist=moving)[0] == pytest.approx(-10)


@pytest.mark.parametrize(
    ("wrench", "age", "reason"),
    [
        (PUSH * np.nan, 0, "six finite"),
        (np.full(6, np.inf), 0, "six finite"),
        (PUSH[:3], 0, "six finite"),
        (PUSH, 0.3, "present time"),
        (PUSH, -1, "present time"),
    ],
)
def test_a_bad_wrench_is_rejected(wrench, age, reason):
    cell = Cell()
    for _ in range(20):
        cell.tick()
    assert not cell.controller.request_wrench(wrench, cell.clock.now - age)
    assert reason in cell.controller.last_rejection
    assert not cell.tick().any()


def test_a_wrench_times_out_while_poses_go_on():
    cell = Cell()
    cell.push()
    assert [cell.tick().any() for _ in range(12)][7::4] == [True, False]


@pytest.mark.parametrize("event", ["stop", "hold", "reset", "fault"])
def test_a_wrench_ends_at_once_and_does_not_come_back(event):
    cell = Cell()
    controller, sent = cell.controller, cell.clock.now
    assert cell.push().any()
    {
        "stop": lambda: controller.stop("asked"),
        "hold": controller.hold,
        "reset": lambda: controller.request("reset", START, "base", cell.clock.now),
        "fault": lambda: controller.report_arm_fault("reflex"),
    }[event]()
    assert not controller.wrench.any()
    assert not controller.request_wrench(PUSH, sent)
    controller.report_arm_fault("")
    controller.resume()
    controller.hold()
    assert not cell.tick().any()
    assert controller.mode == "command"


def drive(robot, wrench, steps=10):
    """The states of the twin's arm under a steady wrench."""
    start, states = robot.twin.arms[0].state.pose, []
    for _ in range(5 * steps):
        robot.command(Command(start, wrench=np.array(wrench, float)))
        robot.idle(0.02)
        states.append(robot.twin.arms[0].state)
    assert robot.arms[0].controller.mode == "command"
    return states


@pytest.mark.parametrize(
    ("box", "wrench", "axis", "wall"),
    [
        ("high=[0.6,0.1,0.5]", [500, 0, 0, 0, 0, 0], 0, 0.6),
        ("high=[0.7,0.1,0.41]", [0, 0, -500, 0, 0, 0], 2, 0.41),
        ("keep_out=[{low:[0.6,-1,0],high:[0.61,1,1]}]", [500, 0, 0, 0, 0, 0], 0, 0.6),
    ],
)
def test_a_full_push_stops_at_a_wall(lockstep, box, wrench, axis, wall):
    _, robot = lockstep("task=flip", "camera=none", "transport=local", f"task.workspace.{box}")
    assert wall - 0.035 < max(state.pose.position[axis] for state in drive(robot, wrench)) < wall + 0.003


# A torque swings the pan, ahead of the wrist, and so adds to its speed until the next tick.
@pytest.mark.parametrize(("torque", "most"), [(0, 0.21), (50, 0.27)])
def test_a_full_push_keeps_to_the_speed_limits(lockstep, torque, most):
    _, robot = lockstep("task=flip", "camera=none", "transport=local", "safety.speed_scale=0.2")
    push = np.array([500, 0, 500, 0, torque, 0])
    twists = [state.twist for sign in (1, -1) for state in drive(robot, sign * push, 5)]
    assert 0.1 < max(norm(twist[:3]) for twist in twists) < most
    assert max(norm(twist[3:]) for twist in twists) < 1.0
