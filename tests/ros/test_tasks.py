"""Two arms, grippers, wrenches and tasks that run both ways, through real ROS nodes."""

import os
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pytest
from fake_hid import Mouse
from geometry_msgs.msg import PoseStamped, WrenchStamped
from helpers import PATIENT, unique_namespace
from probe import probing
from sensor_msgs.msg import Joy

from robot_rl.core.errors import ConfigError, RobotError, RobotRLError
from robot_rl.core.pose import Pose
from robot_rl.core.state import Command
from robot_rl.nodes.client.robot import RosRobot
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, RELIABLE
from robot_rl.nodes.common.listeners import Latest
from robot_rl.nodes.common.truth import TruthListener
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.cell_fit import require_fit
from robot_rl.settings.loading import load_config


@pytest.fixture
def cell():
    """Starts a cell's nodes, or some of them, and returns a probe beside them."""
    with ExitStack() as stack:

        def cell(*overrides, nodes=None):
            config = load_config(["camera=none", *PATIENT, *overrides, f"namespace={unique_namespace()}"])
            stack.callback(Supervisor(Job.create("cell", config), nodes).stop)
            probe = stack.enter_context(probing(config.namespace))
            probe.config, probe.job = config, Job.create("env", config)
            return probe

        yield cell


def test_a_stop_of_the_second_arm_stops_the_first_and_only_its_own_resume_frees_both(cell):
    probe = cell("task=handover", "teleop=none", "reward=button")
    robot = RosRobot(probe)
    robot.connect()
    with probing(f"{probe.job.namespace}/second") as second:
        second.ask("controller/stop")
        probe.expect(lambda: robot.needs_person)
        with pytest.raises(RobotError, match="second/controller has stopped"):
            robot.read()
        probe.expect_mode("stopped")
        second.ask("controller/resume")
    probe.expect(lambda: not robot.needs_person)
    robot.recover()
    probe.expect_mode("hold")

    commands = probe.create_publisher(WrenchStamped, "command/wrench", RELIABLE)
    probe.create_timer(0.05, lambda: commands.publish(messages.wrench_message(np.ones(6), probe.header("tool"))))
    probe.expect(lambda: "task.wrench is not set" in probe.controller.content["last_rejection"])


def test_a_wrench_in_the_tools_frame_moves_the_arm_until_a_hold(cell):
    probe = cell("task=flip", nodes=["controller", "twin"])
    poses = probe.create_publisher(PoseStamped, "command/pose", RELIABLE)
    wrenches = probe.create_publisher(WrenchStamped, "command/wrench", RELIABLE)
    target, frame, home = Latest(probe, WrenchStamped, "target_wrench"), "base", probe.config.task.start

    def push():
        wrenches.publish(messages.wrench_message(np.eye(6)[2] * 30, probe.header(frame)))
        poses.publish(messages.pose_message(home, probe.header()))

    timer = probe.create_timer(0.05, push)
    probe.expect(lambda: "wrench: its frame is 'base'" in probe.controller.content.get("last_rejection", ""))
    frame = "tool"
    probe.expect(lambda: (probe.position - home.position) @ home.rotation[:, 2] > 0.02 and target.message)
    timer.cancel()
    probe.ask("controller/hold")
    held = probe.clock.stamp()
    probe.expect(lambda: messages.stamp_of(target.message) > held)
    assert not messages.to_wrench(target.message).any()


def test_two_spacemice_take_an_arm_each(cell, tmp_path):
    mice = [Mouse(tmp_path / "hid", f"hidraw{index}.wireless") for index in range(2)]
    with pytest.raises(ConfigError, match=r"teleop\.devices=2"):
        cell("task=handover", "teleop=spacemouse")
    with mock.patch.dict(os.environ, mice[0].environment):
        probe = cell("task=handover", "teleop=spacemouse", "teleop.devices=2", nodes=["teleop"])
    sticks = [Latest(probe, Joy, topic, JOY) for topic in ("teleop/joy", "second/teleop/joy")]
    probe.create_timer(0.02, lambda: [mouse.push(axes) for mouse, axes in zip(mice, np.eye(6), strict=False)])
    probe.expect(lambda: all(stick.message and any(stick.message.axes) for stick in sticks))
    assert [np.flatnonzero(stick.message.axes).tolist() for stick in sticks] == [[0], [1]]


def test_two_arms_may_have_a_cell_each():
    asked = load_config(["task=handover", "robot=cell"])
    first, second = asked.arms
    second = second.model_copy(update={"camera": load_config(["camera=none"]).camera})
    require_fit(first, asked, 0)
    require_fit(second, asked, 1)
    with pytest.raises(RobotRLError, match=r"second arm's cell.*task\.workspace\.low"):
        require_fit(first, asked, 1)
    with pytest.raises(RobotRLError, match=r"task\.second_arm\.reset\.timeout"):
        require_fit(load_config(["task=handover", "task.second_arm.reset.timeout=3"]), asked, 1)


def test_the_twins_contacts_reach_the_actor_and_a_reset_through_its_room_clears_them(cell):
    probe = cell("task=obstacle", "camera.names=[]", "teleop=none")
    robot, truth = RosRobot(probe), TruthListener(probe)
    robot.connect()
    probe.expect(lambda: not truth.missing())
    wall = Pose.of([*truth.truth().bodies["wall"].position[:2], 0.012], probe.config.task.start.quaternion)
    assert not robot.read().collided
    for _ in range(100):
        robot.command(Command(wall))
        if collided := robot.read().collided:
            break
    assert collided
    robot.reset(1)
    assert robot.read().collided is False
