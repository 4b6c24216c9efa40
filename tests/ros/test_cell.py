"""`robot-rl cell`, driven over its topics."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from gymnasium.utils.env_checker import check_env
from helpers import PATIENT, Command, alive, unique_namespace
from probe import probing
from sensor_msgs.msg import CameraInfo, JointState, Joy

import robot_rl
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.pose import Pose
from robot_rl.data.episodes import EpisodeStore
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE
from robot_rl.nodes.common.listeners import Latest

NAMESPACE = unique_namespace()
CELL = ["task=reach", "camera.size=16", f"namespace={NAMESPACE}", *PATIENT]
DOWN = (1, 0, 0, 0)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("cell"), "cell", *CELL)
    yield command
    command.stop()
    assert command.finish()["task"] == "reach"
    assert not any(map(alive, command.nodes.values()))


@pytest.fixture
def probe(cell):
    with probing(NAMESPACE) as probe:
        probe.expect(lambda: probe.pose.message and probe.controller.content.get("mode") in ("hold", "stopped"))
        probe.ask("controller/resume")
        probe.ask("reset")
        yield probe


def stick(probe):
    """A teleop device that reports whatever the returned array holds."""
    axes, publisher = np.zeros(6), probe.create_publisher(Joy, "teleop/joy", RELIABLE)
    timer = probe.create_timer(0.02, lambda: publisher.publish(messages.joy_message(axes, probe.header("my_device"))))
    return axes, timer


def test_a_users_node_moves_the_arm_within_the_limits_and_it_holds_afterwards(probe):
    commands, frame = probe.create_publisher(PoseStamped, "command/pose", RELIABLE), "world"
    outside = Pose.of([0.5, 0.2, 0.06], DOWN)
    timer = probe.create_timer(0.05, lambda: commands.publish(messages.pose_message(outside, probe.header(frame))))
    probe.expect(lambda: "frame is 'world'" in probe.controller.content["last_rejection"])
    assert abs(probe.position[1]) < 0.01
    frame = "base"
    probe.expect(lambda: probe.position[1] > 0.045)
    probe.spin_for(0.5)
    timer.cancel()
    probe.expect_mode("hold")
    assert probe.position[1] < 0.052


def test_a_stop_refuses_resets_until_the_resume(probe):
    probe.ask("controller/stop")
    with pytest.raises(RobotError, match="controller/stop was called"):
        probe.ask("reset")
    probe.ask("controller/resume")
    probe.ask("reset")


def test_teleop_input_aborts_a_reset(probe):
    # From the start itself, a reset can be over before the stick's next report.
    commands, away = probe.create_publisher(PoseStamped, "command/pose", RELIABLE), Pose.of([0.5, 0.05, 0.06], DOWN)
    timer = probe.create_timer(0.05, lambda: commands.publish(messages.pose_message(away, probe.header())))
    probe.expect(lambda: probe.position[1] > 0.04)
    timer.cancel()
    stick(probe)[0][2] = 0.5
    probe.spin_for(1.0)
    with pytest.raises(RobotError, match="aborted the reset"):
        probe.ask("reset")


def test_a_frozen_arm_latches_a_stop(cell, probe):
    os.kill(cell.nodes["twin"], signal.SIGSTOP)
    try:
        probe.expect_mode("stopped")
    finally:
        os.kill(cell.nodes["twin"], signal.SIGCONT)
    thawed = probe.clock.stamp()
    probe.expect(lambda: messages.stamp_of(probe.pose.message) > thawed + 0.3)
    assert "no arm state" in probe.controller.content["reason"]


def test_a_second_publisher_of_targets_latches_a_stop(probe):
    rival = probe.create_publisher(PoseStamped, "target_pose", RELIABLE)
    probe.expect(lambda: "second publisher" in probe.controller.content["reason"])
    probe.destroy_publisher(rival)
    probe.spin_for(0.5)


def test_the_cell_offers_joints_camera_info_and_diagnostics(probe):
    joints, camera = Latest(probe, JointState, "joint_states"), Latest(probe, CameraInfo, "camera/wrist_1/camera_info")
    reporting, nodes = set(), {f"/{NAMESPACE}/{name}" for name in ("twin", "controller", "reset")}
    probe.create_subscription(DiagnosticArray, "/diagnostics", lambda array: reporting.add(array.status[0].name), 10)
    probe.expect(lambda: joints.message and camera.message and reporting >= nodes)
    assert len(joints.message.position) == 7
    assert camera.message.k[0] == pytest.approx(8 / np.tan(np.radians(29)))


def test_the_nodes_listen_on_loopback_only(cell, probe):
    sockets = {os.readlink(link) for link in Path(f"/proc/{cell.nodes['controller']}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    assert {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets} == {"0100007F"}


def test_the_environment_over_topics_passes_the_gymnasium_checker(probe):
    with robot_rl.make_env(*CELL, "robot=cell", "teleop=none") as env:
        check_env(env)
        pictures = [env.reset(seed=seed)[0]["wrist_1"].astype(float) for seed in (0, 1, 0)]
    assert np.abs(pictures[0] - pictures[2]).mean() < np.abs(pictures[0] - pictures[1]).mean() / 2


def test_a_cell_of_another_spec_is_refused(cell):
    with pytest.raises(RobotRLError, match=r"stiffness is 2000\.0 there and 900\.0 here"):
        robot_rl.make_env(*CELL, "robot=cell", "teleop=none", "task.gains.stiffness=900")


def test_an_actor_says_what_it_waits_for(cell, start):
    alone = start("record", *CELL, "robot=cell", "out=a", "robot.connect_timeout=1", "namespace=nobody_here")
    no_device = start("record", *CELL, "robot=cell", "out=b", "robot.connect_timeout=4")
    assert "current_pose" in alone.finish(status=1)["error"]
    assert "waiting for teleop/joy in" in no_device.finish(status=1)["error"]


def test_an_operator_records_on_a_running_cell_through_the_services(probe, start, tmp_path):
    axes, device = stick(probe)
    recording = start("record", *CELL, "robot=cell", "out=demos", "episodes=2")
    store = EpisodeStore(tmp_path / "demos")

    def attempt(ending):
        probe.expect_phase("acting")
        axes[2] = 0.3
        probe.spin_for(0.6)
        ending()
        probe.expect(lambda: probe.actor.content["phase"] != "acting")
        axes[2] = 0

    probe.expect_phase("needs_start")
    second = start("record", *CELL, "robot=cell", "out=other")
    probe.expect(lambda: second.process.poll() is not None)
    assert "Another actor" in second.finish(status=1)["error"]
    probe.ask("operator/start")
    for request in ("failure", "discard", "pause"):
        attempt(lambda request=request: probe.ask(f"operator/{request}"))
    probe.expect_phase("paused")
    probe.ask("operator/resume")

    attempt(device.cancel)  # unplugged while pushed
    probe.expect_phase("needs_confirm")
    assert probe.controller.content["mode"] == "stopped"
    assert "teleop/joy" in probe.actor.content["message"]
    device.reset()
    probe.spin_for(0.3)
    probe.ask("operator/confirm")
    assert not store.episodes()

    attempt(lambda: probe.ask("operator/success"))
    probe.expect(store.episodes)
    attempt(lambda: probe.ask("operator/success"))
    assert recording.finish()["episodes"] == 2
    for stored in store.episodes():
        assert stored.info.operators == ["my_device"]
        assert stored.load().actions[0] == pytest.approx([0, 0, -0.3, 0, 0, 0], abs=0.02)
