"""Camera and teleop nodes, and `doctor`, on a cell whose arm and camera are plug-ins."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
from device_bench import Bench
from geometry_msgs.msg import PoseStamped
from helpers import WITH_PLUGINS, unique_namespace
from probe import probing
from rclpy.qos import DurabilityPolicy, QoSProfile
from scripted_hand import GO, attend
from sensor_msgs.msg import CompressedImage, Image, Joy

from robot_rl.core.frames import from_jpeg, to_jpeg
from robot_rl.core.ros_images import to_rgb
from robot_rl.data.episodes import EpisodeStore
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, RELIABLE
from robot_rl.nodes.common.listeners import Latest
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import load_config


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@contextmanager
def only(node, *overrides):
    """One node alone, and a probe beside it."""
    namespace = unique_namespace()
    nodes = Supervisor(Job.create("cell", load_config([*overrides, f"namespace={namespace}"])), [node])
    try:
        with probing(namespace) as probe:
            yield probe
    finally:
        assert "error" not in nodes.stop()[node]


def test_recording_survives_an_unplugged_stick_and_camera(bench, start, tmp_path):
    mouse, store = bench.mouse, EpisodeStore(tmp_path / "demos")
    command = start("record", *bench.cell, "episodes=5", "out=demos", env=mouse.environment)
    with probing(bench.namespace) as probe:

        def until(condition):
            attend(probe, mouse, bench.task, True, condition, 40)

        def push_until_moving():
            until(
                lambda: probe.actor.content.get("phase") == "acting" and probe.controller.content["mode"] == "command"
            )

        probe.expect_phase("needs_stick")
        mouse.click(GO)
        probe.spin_for(0.3)
        assert probe.controller.content["mode"] == "hold"
        assert command.log.count("sent only zeros") == 1

        joy = Latest(probe, Joy, "teleop/joy", JOY)
        push_until_moving()
        mouse.push(np.full(6, 0.5))
        mouse.unplug()
        probe.expect_mode("stopped")
        assert not any(joy.message.axes)
        mouse.plug_in()
        probe.expect(lambda: joy.age < 0.05)

        push_until_moving()
        bench.gate.unlink()
        probe.expect(lambda: "camera/left/image_raw" in probe.actor.content["message"])
        probe.expect(lambda: "The camera eye is lost" in command.log)
        bench.gate.touch()
        until(store.episodes)
        probe.expect_phase("resetting")
        mouse.push(np.zeros(6))
        probe.expect(lambda: probe.controller.content["mode"] == "reset")
        probe.ask("operator/pause")
        probe.expect_mode("hold")
        assert np.abs(probe.position - bench.task.start.position).max() > 0.01  # called off on its way
        probe.expect_phase("paused")  # a resume before the reset has answered would ask for a confirmation
        mouse.click(GO)
        probe.expect_phase("acting")
        mouse.click(0)  # the next demo has not begun, so this is meant for the last
        probe.expect(store.discarded)
        until(store.episodes)
    command.process.send_signal(signal.SIGINT)
    assert command.finish()["episodes"] == 1
    for stored in store.episodes():
        episode = stored.load_with_videos(required=True)
        left, right = (episode.observations[name][:, 0, 0].astype(int) for name in ("left", "right"))
        assert (left[:, [0, 2]] == [200, 0]).all()
        assert (right[:, 1] == left[:, 1]).all()
        assert np.diff(left[:, 1]).all()  # no frame twice
        assert np.abs([from_jpeg(frame)[0, 0, 1] for frame in episode.videos["eye"]] - left[:, 1]).max() < 4


def test_without_its_device_a_command_says_so_before_any_motion(bench, start):
    bench.mouse.unplug()
    command = start("record", *bench.cell, "out=demos", env=bench.mouse.environment)
    assert "No SpaceMouse is connected" in command.finish(status=1)["error"]


def test_another_drivers_images_are_cropped_and_a_repeated_one_is_dropped():
    source = ["camera.sources.eye.kind=topic", "camera.sources.eye.topic=theirs", "camera.names=[eye]"]
    with only("camera_eye", *source, "camera.size=16", "camera.crops.eye.box=[0.5,0,1,1]") as probe:
        frame = np.zeros((32, 32, 3), np.uint8)
        frame[:, 16:, 0] = 200
        message, seen = messages.image_message(frame, probe.header("theirs")), []
        message.encoding = "bgr8"
        publisher = probe.create_publisher(Image, "theirs", RELIABLE)
        probe.create_subscription(Image, "camera/eye/image_raw", seen.append, 10)
        probe.expect(lambda: publisher.get_subscription_count() and probe.count_publishers("camera/eye/image_raw"))
        probe.spin_for(0.5)
        probe.create_timer(0.05, lambda: publisher.publish(message))
        probe.expect(lambda: seen)
        probe.spin_for(0.3)
    assert [each.header.stamp for each in seen] == [message.header.stamp]
    assert (to_rgb(seen[0]) == [0, 0, 200]).all()


def test_yuv_and_jpeg_images_work_and_depth_is_refused_once():
    namespace, topics = unique_namespace(), {"yuv": "yuv", "jpeg": "jpeg/compressed", "depth": "depth"}
    keys = [f"camera.sources.{name}={{kind: topic, topic: {topic}}}" for name, topic in topics.items()]
    config = load_config([*keys, "camera.names=[yuv,jpeg,depth]", "camera.size=16", f"namespace={namespace}"])
    nodes = Supervisor(Job.create("cell", config), [f"camera_{name}" for name in topics])
    red = {"height": 16, "width": 16, "step": 32, "data": bytes([81, 90, 81, 240] * 128)}
    sent = {
        "yuv": Image(encoding="yuv422_yuy2", **red),
        "depth": Image(encoding="16UC1", **red),
        "jpeg": CompressedImage(
            format="rgb8; jpeg compressed bgr8", data=to_jpeg(np.full((16, 16, 3), [255, 0, 0], "B"))
        ),
    }
    try:
        with probing(namespace) as probe:
            publishers = {name: probe.create_publisher(type(sent[name]), topics[name], RELIABLE) for name in topics}
            views = [Latest(probe, Image, f"camera/{name}/image_raw") for name in ("yuv", "jpeg")]

            def publish():
                for name, message in sent.items():
                    message.header = probe.header()
                    publishers[name].publish(message)

            probe.expect(publishers["depth"].get_subscription_count)
            probe.create_timer(0.05, publish)
            probe.expect(
                lambda: all(view.message for view in views) and not publishers["depth"].get_subscription_count()
            )
    finally:
        outcomes = nodes.stop()
    assert all(np.abs(to_rgb(view.message).astype(int) - [255, 0, 0]).max() < 3 for view in views)
    assert "'16UC1' images hold depth" in outcomes["camera_depth"]["error"]


@pytest.mark.parametrize(
    ("teleop", "sent", "expected"),
    [
        ("gamepad", [0, 1, -1, 0, -1, -1], [1, 0, 0, 0, 0, -1]),
        ("spacenav", [0.7, 0, 0, 0, 0, -0.7], [1, 0, 0, 0, 0, -1]),
    ],
)
def test_other_joy_topics_are_mapped(teleop, sent, expected):
    with only("teleop", f"teleop={teleop}", "teleop.topic=theirs") as probe:
        publisher, joy = probe.create_publisher(Joy, "theirs", RELIABLE), Latest(probe, Joy, "teleop/joy", JOY)
        probe.create_timer(0.05, lambda: publisher.publish(messages.joy_message(sent, probe.header(), [0, 1])))
        probe.expect(lambda: joy.message)
        assert (list(joy.message.axes), list(joy.message.buttons)) == (pytest.approx(expected), [0, 1])


def test_doctor_names_each_fault_with_its_fix_and_moves_nothing(bench, start):
    start("cell", *bench.cell, "teleop=none", env=WITH_PLUGINS)
    where = f"namespace={bench.namespace}"
    with probing(bench.namespace) as probe:
        probe.expect_mode("hold")
        before = probe.position
        bench.gate.unlink()
        probe.create_publisher(PoseStamped, "target_pose", RELIABLE)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        probe.create_subscription(PoseStamped, "current_pose", print, latched)
        sticks = probe.create_publisher(Joy, "teleop/joy", RELIABLE)
        probe.create_timer(0.5, lambda: sticks.publish(messages.joy_message(np.zeros(6), messages.header(1e9, "old"))))
        doctor = start("doctor", "task=reach", "teleop=external", "robot.base_frame=world", where)
        probe.expect(lambda: doctor.process.poll() is not None)
        assert probe.position == pytest.approx(before)
    failures = doctor.finish(status=1)["failures"]
    expected = {"task", "controller", "rival publishers", "QoS", "current_pose frame", "camera/left/image_raw rate"}
    assert expected | {f"teleop/joy {what}" for what in ("rate", "gaps", "clock")} <= {f["check"] for f in failures}
    assert all(failure["fix"] for failure in failures)
