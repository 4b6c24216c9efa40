"""`robot-rl offline`: learn from stored episodes alone. No robot moves."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import refuse_unused, required
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError
from robot_rl.data import container
from robot_rl.data.link import transfer
from robot_rl.jobs.learners import build_learner
from robot_rl.jobs.links import LocalLink
from robot_rl.jobs.report import report
from robot_rl.jobs.rewards import check_reward
from robot_rl.jobs.run_setup import open_run
from robot_rl.processes.terminal import ProgressLine
from robot_rl.runs.dataset_task import dataset_defaults
from robot_rl.runs.given_episodes import check_extras
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_episodes, find_old
from robot_rl.runs.warm_start import Plan, plan_run
from robot_rl.settings.config import Config
from robot_rl.settings.loading import split_path_pairs

_ROBOTS_KEYS = ("stop", "log", "console", "fleet", "namespace", "episodes", "demo_episodes", "transport")


def run(arguments: Sequence[str]) -> dict[str, Any]:
    started = time.monotonic()
    pairs, overrides = split_path_pairs(arguments, ("data", "init", "run_dir"))
    refuse_unused("offline", overrides, _ROBOTS_KEYS, "Give it to the robot-rl train that goes on from here.")
    paths, data = dict(pairs), [path for key, path in pairs if key == "data"]
    plan = _plan(paths, data, overrides)
    config = plan.config
    if not plan.resumes:
        required(paths, "data", "a run, or a folder of recorded or imported episodes")
    if config.agent.improves_base or not config.agent.pretrain_updates:
        raise ConfigError(
            "robot-rl offline needs an agent with pretrain_updates and no base, such as iql, cal_ql or bc."
        )
    check_reward(config)
    old = find_old(data, config)
    check_extras(old, config)
    if "run_dir" in paths and ((folder := RunFolder(paths["run_dir"])).demos.paths() or folder.episodes.paths()):
        raise ConfigError(f"{folder.path} has trained on a robot. Give it as data=, and choose a new run_dir.")

    with open_run(paths.get("run_dir"), config) as opened:
        opened.copy_in(plan.weights, old=old)
        updates = _learn(opened.folder, opened.config)
        measures = report(opened.folder, opened.config.model_copy(update={"transport": "local"}))
        return opened.finish(measures | {"updates": updates}, started)


def _plan(paths: Mapping[str, Path], data: Sequence[Path], overrides: Sequence[str]) -> Plan:
    """Episodes that were imported as they are make a task of their own, unless the run has one already."""
    resumes = "run_dir" in paths and RunFolder(paths["run_dir"]).stored_config()
    has_task = resumes or "init" in paths or any(override.startswith("task=") for override in overrides)
    episodes = [] if has_task else [stored for path in data for stored in find_episodes(path)]
    if not (episodes and all(stored.info.lacks("task") for stored in episodes)):
        return plan_run(paths, overrides, ["agent=iql"])
    with tempfile.TemporaryDirectory() as scratch:
        return plan_run(paths, overrides, ["agent=iql", *dataset_defaults(episodes, Path(scratch))])


def _learn(folder: RunFolder, config: Config) -> int:
    """Returns the count of updates. A signal saves a checkpoint, and raises `Quit`."""
    learner = build_learner(config, folder.learner)
    link = LocalLink(learner)
    progress = ProgressLine(lambda: f"{learner.updates} updates, {learner.pending_updates} to go")
    for stored in folder.prior.episodes():
        link.send(stored.id, stored.path.read_bytes)
    for episode_id in folder.prior.discarded():
        link.send(*transfer.note(discard=episode_id))
    link.send(*transfer.note(demos=0))

    def tick() -> None:
        progress.refresh()
        signals.check_quit()

    try:
        link.catch_up(tick)
    finally:
        progress.finish()
        learner.save()
    if not learner.updates:
        raise ConfigError("This agent clones demonstrations and takeovers, and the data has none. Try agent=iql.")
    blob = learner.weights().pack(config=config.model_dump(mode="json"), robot_seconds=0.0)
    container.write_atomically(folder.policy, blob)
    return learner.updates
