"""`robot-rl doctor`: check a running cell, without moving it."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import load_ros_config
from robot_rl.processes.job import Job
from robot_rl.settings.loading import split_paths


def run(arguments: Sequence[str]) -> dict[str, Any]:
    overrides = split_paths(arguments, ())[1]
    # Until the cell has told its own config, only what says where to find it matters.
    locating = [override for override in overrides if not override.startswith("camera")]
    config = load_ros_config("doctor", ["robot=cell", "camera=none", *locating], ["stop", "log", "episodes"])
    from robot_rl.nodes.client.session import open_session
    from robot_rl.nodes.tools.doctor import examine

    with open_session(Job.create("cell", config)) as session:
        return examine(session, overrides).summary()
