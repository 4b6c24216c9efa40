import math

import numpy as np
import pytest
from helpers import ManualClock
from scipy.spatial.transform import Rotation

from robot_rl.control.controller import Controller
from robot_rl.control.reset import ResetMotion, ResetSettings
from robot_rl.control.safety import SafetySettings
from robot_rl.control.task_limits import TaskLimits
from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.spec import ActionScale, Gains
from robot_rl.core.state import ArmState, Stick

DOWN = (1, 0, 0, 0)
WORKSPACE = Workspace(low=(0.4, -0.1, 0.0), high=(0.6, 0.1, 0.2))
LIMITS = SafetySettings()
TICK = 0.02


def at(x=0.5, y=0.0, z=0.1):
    return Pose.of([x, y, z], DOWN)


class Cell:
    """A controller, and an arm that is wherever the test puts it."""

    def __init__(self, pose=None, **options):
        self.clock = ManualClock()
        self.controller = Controller(TaskLimits(WORKSPACE, LIMITS, Gains(), **options), "base", self.clock)
        self.pose = pose or at()
        self.tick()

    def ask(self, pose, source="command", frame="base", age=0.0):
        return self.controller.request(source, pose, frame, self.clock.now - age)

    def tick(self, force=(0, 0, 0), speed=0.0):
        self.clock.now += TICK
        self.target = self.controller.update(
            ArmState(self.pose, np.array([speed, 0, 0, 0, 0, 0]), np.array([*force, 0, 0, 0.0]))
        )
        return self.target

    def follow(self, goal, ticks, source="command"):
        for _ in range(ticks):
            self.ask(goal, source)
            self.pose = self.tick()


@pytest.fixture
def cell():
    return Cell()


@pytest.mark.parametrize(
    ("pose", "options", "reason"),
    [
        (at(), {"frame": "world"}, "frame is 'world', not 'base'"),
        (at(x=math.nan), {}, "NaN"),
        (Pose.of([0.5, 0, 0.1], [0, 0, 0, 0]), {}, "unit length"),
        (at(x=0.86), {}, "outside the workspace"),
        (at(), {"age": 100}, "stamped before"),
        (at(), {"age": -5}, "not the present time"),
    ],
)
def test_invalid_commands_are_dropped_with_a_reason(cell, pose, options, reason):
    assert not cell.ask(pose, **options)
    assert reason in cell.controller.status()["last_rejection"]
    assert cell.controller.mode == "hold"


def test_a_target_just_outside_is_clamped(cell):
    cell.follow(at(x=0.8), ticks=40)
    assert cell.target.position == pytest.approx([0.6, 0, 0.1])


@pytest.mark.parametrize("roll", [math.pi, -math.pi])
def test_orientations_inside_a_limit_at_the_euler_seam_pass_unchanged(roll):
    centre = Rotation.from_euler("x", roll)
    space = Workspace(low=WORKSPACE.low, high=WORKSPACE.high, orientation=centre.as_quat(), max_rotation=(0.1,) * 3)
    for turn in np.random.default_rng(0).uniform(-0.1, 0.1, (100, 3)):
        pose = Pose.of([0.5, 0, 0.1], (centre * Rotation.from_rotvec(turn)).as_quat())
        assert norm(space.pose(space.clamp(space.coordinates(pose))).offset_to(pose)) < 1e-9


def test_q_and_minus_q_take_the_same_short_arc():
    quaternion, ends = (Rotation.from_quat(DOWN) * Rotation.from_euler("z", 0.4)).as_quat(), []
    for sign in (1, -1):
        cell = Cell()
        cell.follow(Pose.of(at().position, sign * quaternion), ticks=5, source="reset")
        ends.append(at().offset_to(cell.target))
    assert ends[0] == pytest.approx(ends[1])
    assert ends[0][5] == pytest.approx(-5 * TICK * LIMITS.max_rotation_speed)


def test_when_commands_stop_the_measured_pose_is_latched_once(cell):
    cell.ask(at(x=0.51))
    for _ in range(9):
        cell.tick()
    assert cell.target.position[0] == pytest.approx(0.51)
    cell.pose = at(x=0.503)
    for _ in range(3):
        cell.tick()
    cell.pose = at(x=0.49)  # pushed by someone
    assert cell.tick().position[0] == pytest.approx(0.503)
    assert cell.controller.mode == "hold"


def test_a_stop_outranks_a_reset_and_a_reset_outranks_commands(cell):
    assert cell.ask(at(x=0.51))
    assert cell.ask(at(z=0.11), "reset")
    assert not cell.ask(at(x=0.51))
    cell.controller.stop("test")
    assert not cell.ask(at(z=0.11), "reset")
    assert cell.tick().position == pytest.approx(at().position)


def test_a_resume_starts_from_the_measured_pose_and_drops_older_commands(cell):
    cell.ask(at(x=0.51))
    cell.controller.stop("test")
    cell.pose = at(y=0.05)
    cell.tick()
    cell.controller.resume()
    assert not cell.ask(at(x=0.51), age=0.01)
    assert cell.tick().position == pytest.approx(cell.pose.position)
    assert cell.ask(at(x=0.51))


def test_stale_state_latches_a_stop_that_holds_where_the_arm_turns_up(cell):
    cell.clock.now += 0.21
    cell.controller.check_timeouts()
    with pytest.raises(RobotError, match="no arm state"):
        cell.controller.resume()
    cell.pose = at(y=0.05)
    assert cell.tick().position == pytest.approx(cell.pose.position)
    assert cell.controller.mode == "stopped"


def test_a_blocked_arm_is_pulled_no_harder_than_the_force_limit(cell):
    for _ in range(50):
        cell.ask(at(z=0.0))
        cell.tick(force=(0, 0, -10))
    assert 0.1 - cell.target.position[2] == pytest.approx(LIMITS.max_force / Gains().stiffness)


def test_above_the_force_limit_the_target_backs_off_but_may_still_slide(cell):
    for _ in range(10):
        cell.ask(at(x=0.505, z=0.095))
        cell.tick(force=(0, 0, -45))  # upwards, as the tool points down
    assert cell.target.position == pytest.approx([0.505, 0, 0.1 + 10 / Gains().stiffness])


@pytest.mark.parametrize(
    ("state", "reason"),
    [({"force": (0, 0, 101)}, "stop_force"), ({"speed": 0.6}, "max_speed"), ({"force": (0, np.nan, 0)}, "wrench")],
)
def test_dangerous_state_latches_a_stop(cell, state, reason):
    cell.tick(**state)
    cell.tick()
    assert cell.controller.mode == "stopped"
    assert reason in cell.controller.stop_reason


def test_an_arm_far_outside_the_workspace_is_refused():
    cell = Cell(at(z=0.4))
    assert not cell.ask(at(), "reset")
    with pytest.raises(RobotError, match=r"outside task\.workspace"):
        cell.controller.resume()


def test_an_arm_just_outside_the_workspace_is_led_in_slowly():
    cell = Cell(at(z=0.23))
    cell.follow(at(), ticks=2, source="reset")
    assert cell.target.position[2] == pytest.approx(0.23 - 2 * TICK * 0.05)


@pytest.mark.parametrize(("scale", "push"), [(0.01, 1), (0.01, 0.75), (0.0075, 1), (0.005, 1), (0.001, 1), (0.05, 0.2)])
def test_an_arm_that_ignores_its_targets_in_free_space_is_stopped(scale, push):
    cell = Cell(action_scale=ActionScale(translation=scale))
    for _ in range(120):
        cell.ask(at(x=0.5 + push * scale))
        cell.tick()
    assert "ignores its targets" in cell.controller.stop_reason


def test_a_push_too_gentle_for_the_joints_friction_is_no_fault(cell):
    for _ in range(120):
        cell.ask(at(x=0.504))
        cell.tick()
    assert cell.controller.mode == "command"


@pytest.mark.parametrize(
    ("forces", "stops"), [((72, 92, 10), True), ((72, 20, 0), False), ((90, 90, 90, 90, 0, 0), False)]
)
def test_a_blow_that_two_readings_share_counts_whole_and_a_steady_force_once(cell, forces, stops):
    for force in forces:
        cell.tick(force=(0, 0, force))
    assert ("stop_force" in cell.controller.stop_reason) == stops


def test_a_tool_that_stays_above_the_speed_limit_is_stopped(cell):
    for _ in range(5):
        cell.tick(speed=0.35)
    assert cell.controller.mode == "hold"
    for _ in range(8):
        cell.tick(speed=0.35)
    assert "keeps moving at 0.35 m/s" in cell.controller.stop_reason


def test_a_reset_aimed_outside_the_workspace_keeps_to_it_and_times_out(cell):
    motion = ResetMotion(ResetSettings(position=(0.7, 0, 0.1), timeout=2), WORKSPACE.centre, 0, cell.clock.now)

    def move():
        while True:
            cell.follow(motion.step(ArmState(cell.pose, np.zeros(6), np.zeros(6)), cell.clock.now, Stick()), 1, "reset")
            assert max(WORKSPACE.excess(cell.target)) < 1e-9

    with pytest.raises(RobotError, match="100 mm from its start"):
        move()


def test_the_gripper_obeys_the_same_ranks_and_takes_only_an_opening(cell):
    request = cell.controller.request_gripper
    assert request("command", [0.0])
    assert not any(request("command", values) for values in ([], [math.nan], [1.5], [0, 1]))
    cell.ask(at(), "reset")
    assert (request("command", [1.0]), request("reset", [1.0])) == (False, True)
    cell.controller.stop("test")
    assert not request("reset", [1.0])


def test_an_arm_that_is_moved_away_during_a_hold_is_not_pulled_back(cell):
    for _ in range(8):
        cell.pose = at(y=cell.pose.position[1] + 0.01)
        cell.tick()
    assert "moved away" in cell.controller.stop_reason
    assert norm(cell.target.position - cell.pose.position) <= 0.04


def test_an_arm_that_ignores_its_targets_is_noticed_through_a_noisy_and_drifted_wrench(cell):
    forces = np.random.default_rng(0).normal([0, 0, 3], 0.4, (200, 3))
    for step, force in enumerate(forces):
        if step > 30:
            cell.ask(at(x=0.55))
        cell.tick(force)
    assert "ignores its targets" in cell.controller.stop_reason


def test_between_tasks_no_pose_is_taken_and_a_stop_takes_a_released_arm_back(cell):
    controller = cell.controller
    with pytest.raises(RobotError, match="Only an idle arm"):
        controller.release()
    controller.select(None)
    assert not cell.ask(at(0.51))
    controller.release()
    cell.pose = at(0.9)
    assert cell.tick(speed=0.1) is None
    with pytest.raises(RobotError, match="still moving"):
        controller.take()
    controller.stop("someone is near", "request")
    assert cell.tick().position.tolist() == [0.9, 0.0, 0.1]
    controller.resume()
    with pytest.raises(RobotError, match=r"outside task\.workspace"):
        controller.select(TaskLimits(WORKSPACE, LIMITS, Gains()))
