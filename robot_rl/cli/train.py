"""`robot-rl train`: learn a task, or resume learning it."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import check_environment, check_fleet, refuse_unused, with_attendant, with_base_key
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError
from robot_rl.core.signals import Quit
from robot_rl.evaluation.hard_part import find_hard_part
from robot_rl.evaluation.metrics import check_wandb
from robot_rl.jobs.given_demos import given_demos
from robot_rl.jobs.report import report
from robot_rl.jobs.rewards import check_reward
from robot_rl.jobs.run_setup import open_run
from robot_rl.jobs.runner import run_job
from robot_rl.processes.discovery import check_ros
from robot_rl.processes.job import Job
from robot_rl.runs.base_policy.process import open_base
from robot_rl.runs.given_episodes import blank_draft, check_extras
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_episodes, find_old
from robot_rl.runs.warm_start import plan_run
from robot_rl.settings.config import Config
from robot_rl.settings.loading import split_path_pairs

_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    with ExitStack() as imported:
        return _train(arguments, imported)


def _train(arguments: Sequence[str], imported: ExitStack) -> dict[str, Any]:
    started = time.monotonic()
    arguments = with_base_key(arguments)
    pairs, overrides = split_path_pairs(arguments, ("run_dir", "demos", "init", "data", "base", "hard_part"))
    refuse_unused("train", overrides, ["episodes"], "Did you mean demo_episodes, eval_episodes or stop.robot_minutes?")
    paths = dict(pairs)
    if "hard_part" in paths:
        overrides += _hard_part_in(paths["hard_part"])
    plan = plan_run(paths, overrides, ["agent=iql"] if "data" in paths and not _has_policy(paths, overrides) else [])
    config = with_attendant(plan.config, overrides)
    check_reward(config)
    demos = imported.enter_context(given_demos(paths["demos"], config)) if "demos" in paths else []
    old = find_old([path for key, path in pairs if key == "data"], config)
    if plan.weights and paths["init"].is_dir() and not any(each.lstrip("+").startswith("data=") for each in arguments):
        old = find_old([paths["init"]], config, required=False)
    has_warm_start = plan.resumes or plan.weights or config.agent.base.policy or demos or old
    wants_demos = bool(config.agent.demo_share and config.demo_episodes and not has_warm_start)
    check_fleet(config)
    if config.fleet.key_file and not config.runs_in_lockstep:
        wants_demos = False  # another cell may have brought them
    if wants_demos and not config.runs_in_lockstep:
        raise ConfigError("demos= is missing. Record some with robot-rl record, or set demo_episodes=0.")
    _check_method(config, "init" in paths, bool(plan.resumes or demos or old or wants_demos))
    check_extras(demos + old, config)
    check_environment(config, demonstrate=wants_demos)
    if config.agent.steers and (demos or old):
        raise ConfigError("agent=dsrl learns from the noise behind each action, which demos= and data= do not have.")
    if demos and not config.agent.demo_share:
        _log.warning("agent.demo_share is 0, so the demos are not learned from.")
    check_wandb(config.log.wandb)
    if config.transport == "ros":
        check_ros()
    # It fails now, if it must, before any folder is made.
    tries_base = config.agent.base.policy and (demos or old or not plan.resumes)
    base = open_base(config.agent.base, config, False, config.agent.steers) if tries_base else None
    if base and base.steering:
        network = config.agent.network.model_copy(update={"steering": base.steering})
        config = config.model_copy(update={"agent": config.agent.model_copy(update={"network": network})})

    with open_run(paths.get("run_dir"), config) as opened:
        folder, config = opened.folder, opened.config
        with suppress(Quit):
            opened.copy_in(plan.weights, demos, old, base)
        imported.close()
        del base  # the actor starts its own
        if wants_demos:
            _record_demos(folder, config)
        # What holds if the nodes are stopped before they can say otherwise.
        result = {"stopped_by": "signal", "updates": folder.saved_updates()}
        if not signals.stop_requested():
            result |= run_job(Job.create("train", config, folder=folder.path, run_id=opened.id), opened.lock)
        if result["stopped_by"] == "gave_up":
            result["error"] = f"The policy is not reliable after stop.give_up_minutes={config.stop.give_up_minutes:g}."
        summary = opened.finish(report(folder, config) | result, started)
    score = summary.get("eval")
    if score and "mean_return" in score:
        _log.info("The policy's mean return over %d trials is %g.", score["episodes"], score["mean_return"])
    elif score:
        _log.info("The policy alone succeeded in %d of %d trials.", score["successes"], score["episodes"])
    return summary


def _hard_part_in(path: Path) -> list[str]:
    box = find_hard_part((stored.load() for stored in find_episodes(path)), str(path))
    _log.info("The hard part is from %s to %s m. Before it, the base drives alone.", list(box.low), list(box.high))
    return [f"agent.base.hard_part.{corner}={list(value)}" for corner, value in box]


def _has_policy(paths: dict[str, Any], overrides: Sequence[str]) -> bool:
    return "init" in paths or any(override.startswith("agent.base.policy=") for override in overrides)


def _check_method(config: Config, has_init: bool, has_episodes: bool) -> None:
    agent = config.agent
    if (agent.improves_base or agent.base.hard_part) and not agent.base.policy:
        raise ConfigError("base= is missing: the policy that this agent improves.")
    if agent.base.hard_part and config.task.gym:
        raise ConfigError("agent.base.hard_part is a place for an arm's tool, which a Gymnasium environment has not.")
    if agent.method == "rl100" and not has_episodes:
        raise ConfigError("agent=rl100 begins by cloning, so it needs demos= or data=.")
    if config.fleet.key_file and has_init:
        raise ConfigError("A fleet's weights are its learner's. Give init= to robot-rl learn.")
    if agent.network.privileged or agent.curriculum:
        if config.task.gym or config.transport != "local":
            raise ConfigError(
                "agent.network.privileged and agent.curriculum use the twin's ground truth. "
                "They need one of its tasks, and transport=local."
            )
        if agent.curriculum and config.task.two_way:
            raise ConfigError("agent.curriculum cannot lead a task that runs both ways. Set it to false.")


def _record_demos(folder: RunFolder, config: Config) -> None:
    """By the simulated operator, in lockstep."""
    who = "scripted expert" if config.task.gym else "simulated operator"
    _log.info("The %s records %d demonstrations.", who, config.demo_episodes)
    recording = config.in_lockstep("simulated").model_copy(update={"episodes": config.demo_episodes})
    draft = blank_draft(folder.demos)
    run_job(Job.create("record", recording, folder=draft.folder))
    if not signals.stop_requested():
        draft.folder.rename(folder.demos.folder)
