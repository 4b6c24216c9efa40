"""Fast DDS's shared memory, which only a user's own set-up brings. benchmarks/ counts deaf nodes after 300 thaws."""

import os
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from helpers import unique_namespace, wait_for
from machines import Machine, Wire, can_make_machines
from probe import probing

from robot_rl.processes.discovery import discovery_variables
from robot_rl.processes.job import Job
from robot_rl.processes.node_process import NodeProcess
from robot_rl.processes.supervisor import JOB_FILE
from robot_rl.settings.loading import load_config

# With rclpy's own handler, `spin` now and then sleeps through the shutdown that follows SIGTERM.
THEIR_CONTROLLER = """
import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool
rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node("controller")
node.create_subscription(Bool, "target", node.create_publisher(Bool, "state", 1).publish, 1)
rclpy.spin(node)
"""
OUR_NODE = """
from std_msgs.msg import Bool
from robot_rl.nodes.common.base import JobNode, ros_context
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config
with ros_context() as context:
    node, heard = JobNode("ours", Job.create("env", load_config([])), context), []
    node.create_subscription(Bool, "/state", heard.append, 1)
    targets = node.create_publisher(Bool, "/target", 1)
    assert node.spin_until(lambda: heard or targets.publish(Bool()), 20)
    print(open("/proc/self/maps").read())
"""


def test_no_node_listens_on_shared_memory():
    """Peers unlink the port that a thawing process rebuilds. That race is too rare to wait for in a test."""
    with probing(unique_namespace()):
        assert "/dev/shm/fast" not in Path("/proc/self/maps").read_text()


@pytest.mark.skipif(not can_make_machines(), reason="network namespaces take root")
def test_a_static_peer_with_the_defaults_of_ros_is_reached_without_shared_memory(tmp_path):
    with ExitStack() as stack:
        ours, theirs = (stack.enter_context(closing(Machine(tmp_path / name))) for name in ("ours", "theirs"))
        stack.enter_context(closing(Wire(ours, theirs, loss=0, delay=0)))
        clean = ["env", "-u", "FASTRTPS_DEFAULT_PROFILES_FILE", "-u", "ROS_AUTOMATIC_DISCOVERY_RANGE"]
        theirs.start("-c", THEIR_CONTROLLER, program=[*clean, f"ROS_LOG_DIR={tmp_path}", sys.executable])
        maps = ours.run(*clean, f"ROS_STATIC_PEERS={Wire.ADDRESSES[1]}", sys.executable, "-c", OUR_NODE).decode()
    assert "libfastrtps" in maps
    assert "/dev/shm/fast" not in maps


def test_a_killed_node_leaves_no_segment_behind(tmp_path):
    environment = {**os.environ, **discovery_variables({})}
    ours = Path(environment["FASTRTPS_DEFAULT_PROFILES_FILE"]).read_text()
    memory = "<transport_id>memory</transport_id>"
    descriptor = f"<transport_descriptor>{memory}<type>SHM</type></transport_descriptor>"
    theirs = ours.replace("<transport_descriptors>", f"<transport_descriptors>{descriptor}")
    profile = tmp_path / "robot_rl_fleet.xml"  # a name that is taken as it is, so that it stays on loopback
    profile.write_text(theirs.replace("<userTransports>", f"<userTransports>{memory}"))
    job = Job.create("cell", load_config(["teleop=gamepad", f"namespace={unique_namespace()}"]))
    (tmp_path / JOB_FILE).write_text(job.model_dump_json())
    node = NodeProcess("teleop", tmp_path, {**environment, "FASTRTPS_DEFAULT_PROFILES_FILE": str(profile)})
    try:
        listed = tmp_path / "teleop.shm"
        segments = wait_for(lambda: listed.exists() and listed.read_text().split())
        os.kill(node.pid, signal.SIGKILL)
        assert all(map(os.path.exists, segments))
    finally:
        node.finish()
    assert not any(map(os.path.exists, segments))
