"""`robot-rl guide`: a page that leads from nothing to an exported skill, step by step."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, load_ros_config, required
from robot_rl.console.address import Address
from robot_rl.console.guide import guide_routes
from robot_rl.console.server import Server
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError
from robot_rl.jobs.guide import Guide
from robot_rl.runs.locks import lock_folder
from robot_rl.settings.loading import split_paths

_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    paths, overrides = split_paths(arguments, ["out"])
    out = required(paths, "out", "the folder for the task, the demos, the run and the skill")
    config = load_ros_config("guide", overrides, [])
    if out.is_file():
        raise ConfigError(f"out={out} is a file, not a folder.")
    out = out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out  # as one would type it
    training = [key for key in overrides if key.partition("=")[0].partition(".")[0] in TRAINING_KEYS]
    others = [key for key in overrides if key not in training and not key.startswith("console.port=")]
    lock_folder(out, "guiding in")
    address = Address.open(config.console.port)
    with closing(Guide(out, others, training, port=config.console.port and config.console.port % 65535 + 1)) as guide:
        server = Server(address, {"name": out.name, "job": "guide", "robot": config.robot.kind}, guide_routes(guide))
        _log.info("Console: %s\nCtrl-C ends it.", address.url)

        def work() -> bool:
            guide.poll()
            return not signals.stop_requested()

        asyncio.run(server.run(work))
    return {"out": str(out), "done": [step["name"] for step in guide.describe() if step["done"]]}
