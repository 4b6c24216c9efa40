"""`robot-rl tune`: tune a LeRobot flow or diffusion policy's own weights, on twins."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import BASE_KEYS, TRAINING_KEYS, refuse_unused, required
from robot_rl.core.errors import ConfigError
from robot_rl.jobs.flow_tuning import FlowTuning
from robot_rl.jobs.rewards import check_reward
from robot_rl.runs.base_policy.checkpoint import Checkpoint, find_checkpoint
from robot_rl.settings.loading import load_config, split_paths

_DEFAULT_MINUTES = 60.0
_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    started = time.monotonic()
    paths, overrides = split_paths(arguments, ["base", "out"])
    others = [each for each in overrides if not each.startswith((*BASE_KEYS, "stop.robot_minutes="))]
    refuse_unused("tune", others, [*TRAINING_KEYS, "teleop", "transport", "episodes"])
    base, out = required(paths, "base", "a LeRobot checkpoint's folder"), required(paths, "out", "a new folder")
    if not (folder := find_checkpoint(base)):
        raise ConfigError(f"base={base} is no LeRobot checkpoint's folder.")
    checkpoint = Checkpoint.read(folder)
    checkpoint.require_flow("robot-rl tune")
    if out.exists() or out.is_relative_to(folder):
        raise ConfigError(f"out={out} must not exist yet, nor lie within the checkpoint.")
    # The rollouts of a group must share their whole start.
    config = load_config(["agent=residual", *overrides, "task.reset.scene=true"])
    if config.task.gym or config.task.two_way or not config.runs_in_lockstep:
        raise ConfigError(
            "robot-rl tune needs the twin alone, and a task that runs one way. On an arm, use train base=."
        )
    check_reward(config)
    out.parent.mkdir(parents=True, exist_ok=True)
    with FlowTuning(config.in_lockstep("none"), checkpoint) as tuning:
        result = tuning.run(config.stop.robot_minutes or _DEFAULT_MINUTES, out)
    if result["last"]["successes"] <= result["first"]["successes"]:
        _log.warning("The last rollouts did no better than the first. Compare the two with robot-rl eval base=.")
    return result | {"out": str(out), "wall_seconds": round(time.monotonic() - started, 1)}
