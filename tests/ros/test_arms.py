"""The conformance suite on a plug-in and through a bridge, and how arms come to a hold."""

import math
import signal
from contextlib import ExitStack

import pytest
from geometry_msgs.msg import PoseStamped, WrenchStamped
from helpers import PATIENT, POINT_ARM, WITH_PLUGINS, Command, unique_namespace
from hold_trials import HoldRig
from outside_controller import Crisp, FziOnUr, bridged
from probe import probing
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE
from robot_rl.nodes.common.listeners import Latest


@pytest.fixture(scope="module")
def conformed(tmp_path_factory):
    """Two arms at once, since `conform` mostly waits. Returns the ended commands, and the UR."""
    folder, theirs = tmp_path_factory.mktemp("conform"), unique_namespace()
    robot, on_ur = bridged("ur", theirs)
    arms = {
        "wrong": [*POINT_ARM, "robot.options.twist_axes=base", f"namespace={unique_namespace()}"],
        "ur": [*on_ur, f"namespace={theirs}/ours"],
    }
    with probing(theirs) as probe, ExitStack() as stack:
        ur, commands = FziOnUr(probe, robot), {}
        for name, overrides in arms.items():
            commands[name] = Command(folder, "conform", *overrides, "robot.attended=false", env=WITH_PLUGINS)
            stack.callback(commands[name].stop)
        probe.expect(lambda: all(command.process.poll() is not None for command in commands.values()))
    return commands, ur


def test_a_twist_in_base_axes_fails_and_a_wrench_that_is_always_zero_is_named(conformed):
    result = conformed[0]["wrong"].finish(status=1)
    failures, (warning,) = result["failures"], result["warnings"]
    assert [failure["check"] for failure in failures] == ["twist of y", "twist of z", "twist of a turn about z"]
    assert "the force stop cannot trip" in warning["detail"]


def test_conform_moves_no_further_after_ctrl_z_and_fg(start):
    namespace = unique_namespace()
    command = start("conform", *POINT_ARM, "robot.attended=false", f"namespace={namespace}", env=WITH_PLUGINS)
    with probing(namespace) as probe:
        targets = Latest(probe, PoseStamped, "target_pose")
        probe.expect(lambda: targets.message)
        command.process.send_signal(signal.SIGSTOP)
        probe.spin_for(0.4)
        held = probe.position
        command.process.send_signal(signal.SIGCONT)
        probe.expect(lambda: command.process.poll() is not None)
        assert probe.position == pytest.approx(held, abs=1e-3)
    assert "suspended, as by Ctrl-Z" in command.finish(status=1)["error"]


def test_a_controller_without_guards_conforms_through_its_bridge_at_its_own_stiffness(conformed):
    commands, ur = conformed
    assert not commands["ur"].finish()["failures"]
    assert ur.stiffest == 500


def test_the_bridge_turns_the_wrench_sorts_the_joints_and_works_the_gripper(start):
    theirs = unique_namespace()
    robot, overrides = bridged("crisp", theirs)
    with probing(theirs) as other, probing(f"{theirs}/ours") as probe:
        outside = Crisp(other, robot, caps=(2000, 100))
        start(
            "cell",
            *overrides,
            *PATIENT,
            "task.gripper=true",
            "robot.tare=false",
            f"namespace={theirs}/ours",
            f"robot.bridge.recover=[/{theirs}/unlock]",
        )
        wrench, joints = Latest(probe, WrenchStamped, "wrench"), Latest(probe, JointState, "joint_states")
        hand, grips = Latest(probe, JointState, "gripper/joint_states"), []

        def expect(condition):
            probe.expect(lambda: other.spin_for(0.02) or probe.take_newest() or condition())

        outside.force[2], outside.hand.width = -3, 0.9
        expect(lambda: wrench.message and hand.message and probe.controller.content.get("mode") in ("hold", "stopped"))
        assert messages.to_wrench(wrench.message)[2] == -3
        assert list(hand.message.position) == [0.9]
        expect(lambda: joints.message and joints.message.name)
        assert list(joints.message.position) == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6])

        publisher = probe.create_publisher(Float64MultiArray, "command/gripper", RELIABLE)
        probe.create_subscription(Float64MultiArray, "target_gripper", grips.append, 10)
        probe.create_timer(0.05, lambda: publisher.publish(messages.values_message([0])))
        expect(lambda: len(grips) >= 5 and outside.hand.moves)
        assert outside.hand.moves == ["close"]
        unlocked = []
        other.offer("unlock", lambda: unlocked.append(True))
        outside.set_parameters([Parameter("task.k_pos_x", value=1.0)])  # as after a restart
        recover = probe.create_client(Trigger, "arm/recover")
        expect(recover.service_is_ready)
        recover.call_async(Trigger.Request())
        expect(lambda: unlocked and outside.get_parameter("task.k_pos_x").value == 2000)
        resume = probe.create_client(Trigger, "controller/resume")
        probe.create_timer(0.1, lambda: outside.joints["fr3_joint3"] > 0 and resume.call_async(Trigger.Request()))
        expect(lambda: probe.controller.content["mode"] == "hold" and probe.pose.age < 0.05)
        outside.joints["fr3_joint3"] = math.nan
        expect(lambda: "position of fr3_joint3" in probe.controller.content["reason"])


def test_the_arm_comes_to_a_hold_when_a_node_freezes_or_dies_and_a_dead_arm_latches_a_stop(tmp_path):
    """Left alone the tool would go 6 cm in the second that a trial watches. benchmarks/ has the times."""
    with HoldRig(tmp_path) as rig:
        for victim in ("camera_eye", "teleop", "controller", "actor"):
            assert rig.trial(victim, signal.SIGSTOP, during_reset=victim == "actor")["metres"] < 0.035, victim
        assert rig.trial("actor", signal.SIGKILL)["metres"] < 0.035
        assert rig.kill_arm()
