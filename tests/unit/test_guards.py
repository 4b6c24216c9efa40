"""What every arm and gripper driver gets for free, and how plug-ins are loaded."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import ManualClock
from plugins import PointArm

from robot_rl import ArmDriver, DeviceError, Gains, GripperDriver, Pose, RobotError
from robot_rl.control.action import GripperToggle, action_to_gripper, press_to_action
from robot_rl.control.reset_grip import Grip
from robot_rl.core.errors import ConfigError
from robot_rl.core.state import ArmState
from robot_rl.drivers.guard import GuardedArm, GuardedGripper
from robot_rl.drivers.plugins import open_plugin
from robot_rl.drivers.settings import DeviceSettings


class Rig(PointArm):
    """A guarded arm whose reports the test can change."""

    def __init__(self, tare=False):
        super().__init__()
        self.clock, self.changes, self.silent, self.recoveries = ManualClock(), {}, False, 0
        self.arm = GuardedArm(self, Gains(), 0.2, tare, self.clock)
        self.far = self.pose.moved(np.array([0.2, 0, 0, 0, 0, 0]))

    def read(self):
        return None if self.silent else replace(super().read(), **self.changes)

    def recover(self):
        self.recoveries += 1
        if self.changes:
            raise DeviceError("the stop button is down")

    def run(self, ticks):
        for _ in range(ticks):
            self.clock.now += 0.02
            report = self.arm.tick()
        return report


def test_an_arm_gets_no_target_until_one_comes_and_holds_when_they_stop():
    rig = Rig()
    rig.run(20)
    assert rig.target is None
    rig.arm.set_target(rig.far)
    held = rig.run(12).pose.position[0]
    assert 0.57 < held < 0.585
    assert rig.run(50).pose.position[0] == pytest.approx(held, abs=1e-9)


@pytest.mark.parametrize("target", [Pose.of([math.nan, 0, 0]), Pose.of([0.5, 0, 0.5], [0, 0, 0, 0])])
def test_a_target_that_is_no_pose_never_reaches_the_driver(target):
    rig = Rig()
    rig.run(1)
    rig.arm.set_target(target)
    assert rig.target is None


def test_after_a_gap_in_its_state_an_arm_is_held_where_it_turns_up():
    rig = Rig()
    rig.arm.set_target(rig.run(1).pose)
    rig.run(20)
    rig.silent = True
    rig.run(20)
    rig.silent, rig.pose = False, rig.far
    assert rig.run(50).pose.position == pytest.approx(rig.far.position, abs=0.003)


def test_a_fault_stays_until_one_recovery_that_works():
    rig = Rig()
    rig.changes = {"fault": "reflex"}
    rig.run(1)
    with pytest.raises(RobotError, match="stop button"):
        rig.arm.recover()
    rig.changes = {}
    rig.run(50)
    rig.arm.set_target(rig.far)
    assert (rig.arm.fault, rig.recoveries, rig.target) == ("reflex", 1, None)
    rig.arm.recover()
    assert not rig.arm.fault


def test_a_nan_among_the_joints_is_a_fault_that_names_it():
    rig = Rig()
    rig.changes = {"joint_names": ["shoulder", "elbow"], "joint_positions": [0.1, math.nan]}
    rig.run(1)
    assert "position of elbow" in rig.arm.fault


@pytest.mark.parametrize(("bias", "left", "fault"), [(6.0, 0.0, ""), (25.0, 25.0, "check the payload")])
def test_a_small_bias_is_tared_and_a_wrong_payload_is_a_fault(bias, left, fault):
    rig = Rig(tare=True)
    rig.changes = {"wrench": [0, 0, bias, 0, 0, 0]}
    assert rig.run(15).wrench[2] == pytest.approx(left)
    assert fault in rig.arm.fault
    assert bool(fault) == bool(rig.arm.fault)


class SlowGripper(GripperDriver):
    def __init__(self):
        self.moves, self.busy = [], False

    def read(self):
        return 1.2

    def move(self, opening):
        if not self.busy:
            self.moves.append(opening)
        return not self.busy


def test_close_on_five_steps_is_one_close_and_an_open_waits_for_its_end():
    slow = SlowGripper()
    gripper = GuardedGripper(slow)
    for value in (-0.95,) * 5 + (0.95,):
        gripper.set_target(action_to_gripper(value))
        assert gripper.tick() == 1.0
        slow.busy = True
    assert slow.moves == [0]
    slow.busy = False
    gripper.tick()
    gripper.tick()
    assert slow.moves == [0, 1]


@pytest.mark.parametrize(("fully_open", "warnings"), [(0.95, 1), (0.6, 1), (0.97, 0)])
def test_a_gripper_that_never_reads_as_open_is_named_once(fully_open, warnings, caplog):
    driver, clock = SlowGripper(), ManualClock()
    gripper = GuardedGripper(driver, clock.steady)
    for wanted, readings in ((0, [0.3] * 9), (1, [0.3, 0.5, *[fully_open] * 9])):
        gripper.set_target(wanted)
        for reading in readings:
            driver.read, clock.now = lambda reading=reading: reading, clock.now + 1
            assert gripper.tick() == reading
    assert caplog.text.count(f"told to open, and reads {fully_open:.2f}") == len(caplog.messages) == warnings


def test_gripper_values_close_hold_and_open():
    assert [action_to_gripper(value) for value in (-0.95, 0, 0.95)] == [0, None, 1]
    assert [press_to_action("gripper", opening) for opening in (1.0, 0.7, 0.0)] == [-1, 1, 1]


@pytest.mark.parametrize(
    ("fully_open", "part", "presses"), [(1.0, 0.9, 1), (0.95, 0.0, 1), (0.85, 0.78, 1), (0.6, 0.3, 2)]
)
def test_one_button_closes_and_opens_a_gripper_whatever_it_reads_when_open(fully_open, part, presses):
    toggle = GripperToggle()

    def press():
        opening = action_to_gripper(toggle.action("gripper"))
        toggle.note_command(opening)
        toggle.note_reading(fully_open if opening else part)
        return opening

    toggle.note_reading(fully_open)
    assert [press() for _ in range(presses)][-1] == 0
    assert [press(), press()] == [1, 0]
    toggle.forget()  # a reset that leaves the part in the hand
    assert press() == 1
    toggle.forget()
    assert press() == 0


def test_a_reset_takes_a_gripper_that_stays_at_085_for_open_and_waits_for_it_to_close():
    arm = ArmState(None, np.zeros(6), np.zeros(6), 0.85)
    assert Grip("the start", "open", 0.05, arm, 0.0).done(arm, 2.1)
    assert not Grip("the start", "closed", 0.05, arm, 0.0).done(arm, 0.6)


@pytest.mark.parametrize(
    ("driver", "options", "message"),
    [
        ("nowhere:Arm", {}, "put its folder on PYTHONPATH"),
        ("plugins:StripeCamera", {}, "not a subclass of robot_rl.ArmDriver"),
        ("robot_rl:ArmDriver", {}, "lacks read, set_gains, set_target"),
        ("plugins:PointArm", {"port": 1}, "unexpected keyword argument 'port'"),
    ],
)
def test_a_plug_in_that_does_not_fit_is_named(driver, options, message):
    with pytest.raises(ConfigError, match=message):
        open_plugin(DeviceSettings(kind="plugin", driver=driver, options=options), ArmDriver)


def test_a_released_arm_is_held_once_and_then_left_to_another_controller():
    rig, sent = Rig(), []
    rig.run(1)
    rig.arm.set_target(rig.far)
    rig.arm.released, rig.set_target, rig.release = True, sent.append, lambda: sent.append("released")
    rig.run(20)
    assert isinstance(sent[0], Pose)
    assert set(sent[1:]) == {"released"}
