"""`robot-rl conform`: test an arm against what the rest of the stack expects of it."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, load_ros_config, with_attendant
from robot_rl.processes.job import Job
from robot_rl.settings.loading import split_paths


def run(arguments: Sequence[str]) -> dict[str, Any]:
    overrides = ["task=reach_pose", "camera=none", *split_paths(arguments, ())[1]]
    config = with_attendant(load_ros_config("conform", overrides, [*TRAINING_KEYS, "episodes"]), overrides)
    from robot_rl.nodes.client.session import open_session
    from robot_rl.nodes.tools.conformance import Conformance

    with open_session(Job.create("probe", config)) as session:
        return Conformance(session).run().summary()
