"""`robot-rl record`: record demonstrations until a folder holds enough."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import (
    TRAINING_KEYS,
    check_environment,
    check_out_folder,
    refuse_unused,
    required,
    with_attendant,
)
from robot_rl.core.errors import ConfigError
from robot_rl.jobs.rewards import check_reward
from robot_rl.jobs.runner import run_job
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config, split_paths


def run(arguments: Sequence[str]) -> dict[str, Any]:
    paths, overrides = split_paths(arguments, ["out"])
    refuse_unused("record", overrides, TRAINING_KEYS)
    config = with_attendant(load_config(["episodes=20", *overrides]), overrides)
    out = required(paths, "out", "the folder to record into")
    if config.teleop.kind == "none":
        raise ConfigError("Nobody can demonstrate with teleop=none. Use teleop=spacemouse, for example.")
    check_environment(config, demonstrate=True)
    check_reward(config)
    check_out_folder(out, config)
    return {**run_job(Job.create("record", config, folder=out)), "out": str(out)}
