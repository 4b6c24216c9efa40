"""`robot-rl learn`: the learner alone, for the cells of a fleet, until a signal stops it."""

import time
from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import check_fleet, refuse_unused
from robot_rl.core.errors import ConfigError
from robot_rl.jobs.run_setup import open_run
from robot_rl.jobs.runner import run_job
from robot_rl.processes.discovery import check_ros
from robot_rl.processes.job import Job
from robot_rl.runs.warm_start import plan_run
from robot_rl.settings.loading import split_paths

_CELLS_KEYS = ("stop", "log", "console", "namespace", "episodes", "eval_episodes")


def run(arguments: Sequence[str]) -> dict[str, Any]:
    started = time.monotonic()
    paths, overrides = split_paths(arguments, ["run_dir", "init"])
    refuse_unused("learn", overrides, _CELLS_KEYS, "Give it to each cell's robot-rl train.")
    plan = plan_run(paths, overrides, ["robot=cell"])
    config = plan.config
    if not config.fleet.key_file:
        raise ConfigError("fleet.key_file= is missing: the key that the learner shares with its cells.")
    check_fleet(config)
    check_ros()

    # Only the cells judge success, so their classifiers need not be on this machine.
    with open_run(paths.get("run_dir"), config, keeps_copies=False) as opened:
        opened.copy_in(plan.weights)
        folder = opened.folder
        job = Job(kind="learn", config=config, namespace=f"/{config.fleet.name}", folder=folder.path, run_id=opened.id)
        summary = {"updates": folder.saved_updates(), "cells": {}, **run_job(job, opened.lock)}
        for key in ("episodes", "robot_minutes"):
            summary[key] = round(sum(cell[key] for cell in summary["cells"].values()), 3)
        return opened.finish(summary, started)
