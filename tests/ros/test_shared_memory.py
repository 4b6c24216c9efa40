"""Fast DDS's shared memory, which only a user's own set-up brings. benchmarks/ counts deaf nodes after 300 thaws."""

import os
import signal
from pathlib import Path

from helpers import unique_namespace, wait_for
from probe import probing

from robot_rl.processes.discovery import discovery_variables
from robot_rl.processes.job import Job
from robot_rl.processes.node_process import NodeProcess
from robot_rl.processes.supervisor import JOB_FILE
from robot_rl.settings.loading import load_config


def test_no_node_listens_on_shared_memory():
    """Peers unlink the port that a thawing process rebuilds. That race is too rare to wait for in a test."""
    with probing(unique_namespace()):
        assert "/dev/shm/fast" not in Path("/proc/self/maps").read_text()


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
