"""`robot=ros2_control`, in this process, against a stand-in whose joints are where they are told to be."""

import threading
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
from helpers import unique_namespace, wait_for
from own_arms import ur5e_urdf
from probe import probing
from stock_controller import StockController, stock_overrides
from trajectory_msgs.msg import JointTrajectory

from robot_rl.core.errors import ConfigError
from robot_rl.drivers.guard import GuardedArm
from robot_rl.evaluation.findings import Findings
from robot_rl.nodes.common.base import RELIABLE, PolledNode, SystemClock
from robot_rl.nodes.common.listeners import Latest
from robot_rl.nodes.devices.joint_arms import open_joint_arm
from robot_rl.nodes.devices.ros_grippers import TrajectoryGripper
from robot_rl.nodes.tools.joint_checks import judge_joint_arm
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config

JOINTS = [f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")]
START = dict(zip(JOINTS, (0, -1.5, 1.5, -1.57, -1.57, -1.57), strict=True)) | {"finger": 0.3}


class Lab:
    def __init__(self, stack, folder, *overrides, sensor=True, unreported=None, frame="tool0_controller", **options):
        theirs, self._stack, done = unique_namespace(), stack, threading.Event()
        ours = [f"namespace={theirs}/ours", "camera=none", "reward=button", "robot.connect_timeout=20"]
        self.job = Job.create("cell", load_config([*stock_overrides(theirs, sensor), *ours, *overrides]))
        self.probe = probe = stack.enter_context(probing(theirs))
        self.outside = StockController(probe.context, theirs, ur5e_urdf(folder).read_text(), START, **options)
        self.wrench, self.moved = np.array([3.0, 0, 4, 0, 0, 0]), {}  # a sensor's offset

        def publish():
            positions = {name: goal for name, goal in (self.outside.goals | self.moved).items() if name != unreported}
            self.outside.publish(time.time(), positions, self.wrench, frame)

        self.outside.create_timer(0.01, publish)
        probe.executor.add_node(self.outside)
        thread = threading.Thread(target=probe.spin_until, args=(done.is_set, 120))
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)

    def connect(self):
        driver = open_joint_arm(self.job, self.probe.context)
        self.arm = GuardedArm(driver, self.job.config.task.gains, 1.0, True, SystemClock())
        self._stack.callback(self.arm.close)
        return self.run_until(lambda report: not report.wrench.any())

    def run_until(self, done, target=None):
        def tick():
            if target:
                self.arm.set_target(target)
            return report if (report := self.arm.tick()) and done(report) else None

        return wait_for(tick, 20)


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield lambda *overrides, **options: Lab(stack, tmp_path, *overrides, **options)


@pytest.mark.parametrize("interface", [None, "position"], ids=["trajectory", "forward"])
def test_the_tool_follows_gives_way_and_is_left_alone_once_something_else_moves_it(lab, interface):
    lab = lab(interface=interface)
    start = lab.connect().pose
    assert lab.outside.commands == 0
    target = start.moved(np.array([0.01, 0, 0, 0, 0, 0]))
    lab.run_until(lambda report: np.abs(report.pose.offset_to(target)).max() < 5e-4, target)
    assert lab.outside.goals["finger"] == 0.3
    lab.wrench = lab.wrench + np.array([0, 0, -8.5, 0, 0, 0])  # upwards, since the tool points down
    lab.run_until(lambda report: report.pose.position[2] - start.position[2] > 0.003, target)
    lab.moved = {"elbow_joint": lab.outside.goals["elbow_joint"] - 0.3}
    assert "the joint elbow_joint is" in lab.run_until(lambda report: report.fault, target).fault


def test_a_released_arm_goes_where_another_program_sends_it_and_is_then_held_there(lab):
    lab = lab()
    start = lab.connect().pose
    lab.run_until(lambda report: lab.outside.commands, start)
    lab.arm.released, quiet_from = True, time.monotonic() + 1.5  # its last target has timed out by then
    lab.run_until(lambda report: time.monotonic() > quiet_from)
    commands = lab.outside.commands
    lab.outside.goals["elbow_joint"] -= 0.3
    there = lab.run_until(lambda report: np.abs(report.pose.offset_to(start)).max() > 0.1)
    assert (there.fault, lab.outside.commands) == ("", commands)
    goals, lab.arm.released = dict(lab.outside.goals), False
    lab.run_until(lambda report: lab.outside.commands > commands + 5, there.pose)
    assert lab.outside.goals == pytest.approx(goals, abs=0.005)


@pytest.mark.parametrize(
    ("overrides", "options", "said"),
    [
        (["robot.tool_frame=tool_0"], {}, "Did you mean 'tool0'"),
        ([], {"unreported": "elbow_joint"}, "joint_states lacks the joint elbow_joint"),
        ([], {"interface": "velocity"}, "commands the joints' velocity"),
        ([], {"frame": "body_forearm"}, "not fixed to robot.tool_frame"),
        (["task.workspace.high=[1.4,0.05,0.11]"], {}, "out of the arm's reach"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_command(lab, overrides, options, said):
    lab = lab(*overrides, **options)
    with pytest.raises(ConfigError, match=said):
        lab.connect()
    assert lab.outside.commands == 0


def test_doctor_says_what_is_left_without_a_sensor(lab):
    lab, findings = lab(sensor=False), Findings()
    with closing(PolledNode("doctor", lab.job, lab.probe.context)) as node:
        judge_joint_arm(node, findings, cell_runs=False)
    assert [(each.check, each.status) for each in findings.all] == [("force stop", "warning"), ("joints", "ok")]
    assert "a lead of 0.02 rad" in findings.all[0].detail


def test_a_pipers_gripper_gets_a_trajectory_of_its_joint():
    namespace = unique_namespace()
    overrides = ["robot=piper", "camera=none", "reward=button", "robot.gripper.topic=theirs", f"namespace={namespace}"]
    job = Job.create("cell", load_config(overrides))
    with probing(namespace) as probe, closing(TrajectoryGripper(job, probe.context)) as gripper:
        heard = Latest(probe, JointTrajectory, "theirs", RELIABLE)
        probe.expect(lambda: gripper.move(1) and heard.message)
    assert (heard.message.joint_names, list(heard.message.points[0].positions)) == (["joint7"], [0.035])
