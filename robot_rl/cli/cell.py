"""`robot-rl cell`: the arm, cameras, controller and reset, until a signal stops them."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, load_ros_config
from robot_rl.core.errors import ConfigError
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import split_paths


def run(arguments: Sequence[str]) -> dict[str, Any]:
    overrides = split_paths(arguments, ())[1]
    config = load_ros_config("cell", overrides, [*TRAINING_KEYS, "episodes"])
    if config.robot.kind == "cell":
        raise ConfigError("robot-rl cell starts a robot's nodes, so it needs any robot= but cell.")
    job = Job.create("cell", config)
    Supervisor(job).wait()
    return {"task": config.task.name, "namespace": job.namespace}
