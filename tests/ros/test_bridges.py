"""The bridges and the ROS grippers, in this process, against stand-ins that behave as the makers' sources do."""

import sys
import threading
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import unique_namespace, wait_for
from outside_controller import EMERGENCY_STOP, NORMAL, PROTECTIVE_STOP, Crisp, FziOnUr, bridged
from probe import probing
from std_msgs.msg import UInt8

from robot_rl import Pose
from robot_rl.control.motion_checks import MOVED_IN_STOP
from robot_rl.core.errors import ConfigError, DeviceError, RobotError
from robot_rl.core.pose import from_rotvec, norm
from robot_rl.core.state import ArmState
from robot_rl.drivers.guard import GuardedArm, GuardedGripper
from robot_rl.evaluation.findings import Findings
from robot_rl.jobs.build import build_controller
from robot_rl.nodes.common.base import PolledNode, SystemClock
from robot_rl.nodes.devices import ros_grippers
from robot_rl.nodes.devices.bridge import Bridge
from robot_rl.nodes.devices.ur_bridge import UrBridge
from robot_rl.nodes.tools.bridge_checks import BridgeChecks
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config

TURNED_TCP = Pose.of([0, 0, 0.2], from_rotvec(np.array([0, 0, np.pi / 2])))


class Lab:
    """A stand-in that runs in a thread, and our side of it."""

    def __init__(self, stack, kind, *overrides, absent=False, **options):
        theirs, self._stack, done = unique_namespace(), stack, threading.Event()
        robot, moved = bridged(kind, theirs)
        self.job = Job.create("cell", load_config([*moved, f"namespace={theirs}/ours", *overrides]))
        probe = stack.enter_context(probing(theirs))
        self.context = probe.context
        self.outside = None if absent else {"crisp": Crisp, "ur": FziOnUr}[kind](probe, robot, **options)
        thread = threading.Thread(target=probe.spin_until, args=(done.is_set, 120))
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)

    def connect(self):
        config = self.job.config
        driver = (UrBridge if config.robot.kind == "ur" else Bridge)(PolledNode("bridge", self.job, self.context))
        self.arm = GuardedArm(driver, config.task.gains, config.robot.target_timeout, config.robot.tare, SystemClock())
        self._stack.callback(self.arm.close)
        return wait_for(self.arm.tick, 10)

    def run(self, ticks, target=None):
        """Returns the last report."""
        report = None
        for _ in range(ticks):
            if target:
                self.arm.set_target(target)
            report = self.arm.tick() or report
            time.sleep(0.02)
        return report

    def wait_for_fault(self):
        return wait_for(lambda: (self.run(1) and False) or self.arm.fault, 10)

    def doctor(self, seconds=10):
        findings = Findings()
        with closing(PolledNode("doctor", self.job, self.context)) as node:
            checks = BridgeChecks(node)
            node.spin_until(lambda: not checks.missing(), seconds)
            node.spin_for(0.2)
            checks.judge(findings)
        return {each.check: f"{each.detail}. {each.fix}" for each in findings.all if each.status != "ok"}


@pytest.fixture
def lab():
    with ExitStack() as stack:
        yield lambda *arguments, **options: Lab(stack, *arguments, **options)


@pytest.fixture
def safety_modes(monkeypatch):
    """As with the UR's own message package, whose SafetyMode is one byte too."""
    monkeypatch.setattr(UInt8, "mode", property(lambda message: message.data), raising=False)
    monkeypatch.setitem(sys.modules, "ur_dashboard_msgs.msg", SimpleNamespace(SafetyMode=UInt8))


def test_a_stiffness_that_crisp_would_cut_is_refused_before_any_target(lab):
    lab = lab("crisp")
    cause = r"stiffness 2000 is above .*translational of 900, and rotation_stiffness 75 is above .*rotational of 60"
    with pytest.raises(ConfigError, match=cause):
        lab.connect()
    assert lab.outside.arm.target is None
    assert "translational of 900" in lab.doctor()["stiffness"]


def test_a_crisp_without_caps_takes_any_stiffness(lab):
    lab = lab("crisp", caps=())
    lab.connect()
    wait_for(lambda: lab.outside.value("task.k_pos_z") == 2000, 10)


def test_crisps_missing_wrench_is_explained(lab):
    lab = lab("crisp", "robot.connect_timeout=2", publishes_wrench=False)
    with pytest.raises(DeviceError, match="spawn franka_robot_state_broadcaster"):
        lab.connect()


def test_a_controller_that_is_not_found_may_be_on_another_computer(lab):
    lab = lab("ur", "robot.connect_timeout=0.2", absent=True)
    with pytest.raises(DeviceError, match="another computer, export ROS_STATIC_PEERS"):
        lab.connect()
    assert "another computer" in lab.doctor(0)["outside controller"]


def test_a_grip_that_the_hand_adapter_ignores_is_repeated(lab):
    lab = lab("crisp")
    hand = lab.outside.hand
    with closing(ros_grippers.TopicGripper(lab.job, lab.context)) as driver:
        gripper = GuardedGripper(driver)

        def expect(condition):
            wait_for(lambda: condition(gripper.tick()), 10)

        gripper.set_target(0)
        expect(lambda _: hand.moves)
        gripper.set_target(1)  # while the fingers are still wide open
        hand.width = 0.9
        expect(lambda opening: opening == 0.9)
        time.sleep(0.1)
        hand.width = 0.5
        expect(lambda _: hand.moves == ["close", "open"])


def test_fzi_never_gets_more_than_its_own_stiffness_and_gets_that_back(lab):
    stiff = lab("ur", "task.reset.gains.stiffness=2000", "task.reset.gains.rotation_stiffness=20")
    with pytest.raises(ConfigError, match=r"In task\.reset\.gains, stiffness 2000 is above .* of 500"):
        stiff.connect()
    with ExitStack() as stack:
        soft = Lab(stack, "ur", "task.gains.stiffness=300")
        soft.connect()
        wait_for(lambda: soft.outside.value("stiffness.trans_y") == 300, 10)
        soft.arm.set_gains(soft.job.config.task.gains.model_copy(update={"stiffness": 2000.0}))
        assert "stiffness 2000 is above" in soft.arm.fault
    assert soft.outside.value("stiffness.trans_y") == soft.outside.stiffest == 500


def test_the_tare_zeroes_a_urs_own_sensor_and_the_arm_stays(lab):
    lab = lab("ur", offset=[12, 0, 0])
    assert "12.0 N, to which the arm yields by 24 mm" in lab.doctor()["sensor offset"]
    wait_for(lambda: lab.outside.arm.pose.position[0] - lab.outside.target.position[0] > 0.0235, 10)
    before = lab.outside.arm.pose
    lab.connect()
    assert not lab.outside.offset.any()
    assert norm(lab.run(25).pose.position - before.position) < 0.002

    lab.outside.offset[1] = 4
    assert lab.run(5).wrench[1] == pytest.approx(4)
    lab.arm.tare()
    wait_for(lambda: lab.run(1) and not lab.outside.offset.any(), 10)
    assert lab.run(5).wrench == pytest.approx(np.zeros(6), abs=1e-9)

    lab.outside.can_zero = False
    lab.arm.tare()
    assert "did not zero the force sensor" in lab.wait_for_fault()


def test_a_force_beyond_the_clip_does_not_drag_a_hold_and_a_far_target_is_still_reached(lab):
    lab = lab("ur", "robot.tare=false")
    hold = lab.connect().pose
    lab.outside.offset[0] = 12  # the spring's clip is 5 N
    assert norm(lab.run(40, hold).pose.position - hold.position) < 0.0245
    assert norm(lab.outside.target.position - hold.position) < 1e-6

    lab.outside.offset[0], far = 0, hold.moved(np.array([0, 0.04, 0, 0, 0, 0]))
    lab.run(1, far)
    time.sleep(0.05)
    assert lab.outside.target.position[1] - hold.position[1] <= 0.0101
    wait_for(lambda: (report := lab.run(5, far)) and norm(report.pose.position - far.position) < 0.001, 10)


def test_a_ur_whose_sensor_drifts_in_a_stop_stays_near_its_hold_and_the_motion_is_a_fault(lab, monkeypatch):
    monkeypatch.setattr("robot_rl.control.motion_checks._SETTLE_SECONDS", 0.0)
    lab = lab("ur", "robot.tare=false")
    hold = lab.connect().pose
    controller = build_controller(lab.job.config.around(hold, 0.1, 0.3, 1.0), SystemClock())
    controller.stop("asked for", "request")
    first_stop = controller.stop_id
    for tick in range(50):
        lab.outside.offset[0] = 12 if tick > 5 else 0
        if report := lab.run(1, controller.target):
            controller.update(ArmState(report.pose, report.twist, report.wrench))
            last = report
    assert last.wrench[0] == pytest.approx(12)
    assert norm(last.pose.position - hold.position) < 0.0245
    assert controller.stop_id != first_stop
    assert MOVED_IN_STOP in controller.stop_reason


def test_a_urs_wrench_is_moved_from_the_pendants_tcp_to_the_tool_and_its_joints_are_found(lab):
    lab = lab("ur", "robot.tare=false", tcp=TURNED_TCP)
    assert "200 mm and 90 degrees" in lab.doctor()["TCP"]
    lab.connect()
    lab.outside.force[0] = 1
    report = lab.run(25)
    assert report.wrench == pytest.approx([1, 0, 0, 0, 0, 0], abs=0.002)
    assert report.joint_positions == pytest.approx(np.arange(6) / 10)  # although the gripper's are always the newest


def test_a_protective_stop_is_named_and_cleared_where_the_arm_then_is(lab, safety_modes):
    lab = lab("ur", "robot.attended=false", "robot.tare=false")
    lab.run(3, lab.connect().pose)
    lab.arm.recover()
    assert not lab.outside.calls
    lab.outside.set_state(PROTECTIVE_STOP)
    assert "protective stop" in lab.wait_for_fault()
    time.sleep(0.25)
    moved = lab.outside.arm.pose = lab.outside.arm.pose.moved(np.array([0.1, 0, 0, 0, 0, 0]))  # by hand
    lab.arm.recover()
    assert lab.outside.calls == ["unlock_protective_stop", "play"]
    assert norm(lab.run(15).pose.position - moved.position) < 1e-6
    assert not lab.arm.fault


@pytest.mark.parametrize(
    ("mode", "attended", "cause"), [(EMERGENCY_STOP, True, "emergency stop"), (NORMAL, False, "is not running")]
)
def test_a_persons_stop_at_the_ur_is_not_undone(lab, safety_modes, monkeypatch, mode, attended, cause):
    monkeypatch.setattr("robot_rl.nodes.devices.ur_bridge._RESTART_SECONDS", 0.1)
    lab = lab("ur", f"robot.attended={attended}", "robot.tare=false")
    lab.connect()
    lab.outside.set_state(mode)
    lab.wait_for_fault()
    lab.run(5)
    with pytest.raises(RobotError, match=f"{cause}.*on the pendant"):
        lab.arm.recover()
    assert not lab.outside.calls


def test_without_the_urs_messages_a_stop_shows_in_its_program(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "ur_dashboard_msgs.msg", None)
    lab = lab("ur")
    lab.connect()
    lab.outside.set_state(PROTECTIVE_STOP)
    assert "not running, as after a protective stop" in lab.wait_for_fault()
    lab.arm.recover()
    assert lab.outside.running


def test_a_robotiq_gets_the_force_and_the_speed_and_is_heard_among_the_arms_joints(lab, monkeypatch):
    """control_msgs has no wheel, so its action is left out here. test_robotiq.py has the real one."""
    goals, accepted = [], SimpleNamespace(done=lambda: True, result=lambda: SimpleNamespace(accepted=True))
    client = SimpleNamespace(
        wait_for_server=lambda _: True,
        send_goal_async=lambda goal: goals.append(goal) or accepted,
        destroy=lambda: None,
    )
    action = SimpleNamespace(ParallelGripperCommand=SimpleNamespace(Goal=SimpleNamespace))
    monkeypatch.setitem(sys.modules, "control_msgs.action", action)
    monkeypatch.setattr(ros_grippers, "ActionClient", lambda *_: client)
    lab = lab("ur", "robot.gripper.force=40", "robot.gripper.speed=0.05")
    with closing(ros_grippers.RobotiqGripper(lab.job, lab.context)) as gripper:
        gripper.move(0)
        wait_for(lambda: gripper.read() == 0, 10)
    command = goals[0].command
    assert [list(values) for values in (command.position, command.velocity, command.effort)] == [[0.79], [0.05], [40]]
