"""`robot-rl node NAME`: one node of a cell, with ROS's own arguments, as `ros2 run` passes them."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, load_ros_config
from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import split_paths


def run(arguments: Sequence[str]) -> dict[str, Any]:
    ros = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    ours, ros_arguments = arguments[:ros], tuple(arguments[ros + 1 :])
    if not ours or "=" in ours[0]:
        raise ConfigError("Name the node first, as in: robot-rl node controller task=reach")
    config = load_ros_config("node", split_paths(ours[1:], ())[1], [*TRAINING_KEYS, "episodes", "rviz"])
    job = Job.create("cell", config, ros_arguments=ros_arguments)
    if ours[0] not in job.nodes:
        raise unknown_choice("node of this cell", ours[0], job.nodes)
    Supervisor(job, [ours[0]]).wait()
    return {"node": ours[0]}
