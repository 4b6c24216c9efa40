"""What `eval` and `deploy` share."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import (
    BASE_KEYS,
    TRAINING_KEYS,
    check_out_folder,
    refuse_gym_task,
    refuse_unused,
    required,
    with_attendant,
    with_base_key,
)
from robot_rl.core.errors import ConfigError
from robot_rl.drivers.settings import FrankaSettings
from robot_rl.evaluation import tally
from robot_rl.jobs.rewards import check_reward, with_ground_truth
from robot_rl.jobs.runner import run_job
from robot_rl.processes.job import Job
from robot_rl.runs.classifier_copies import find_copies
from robot_rl.runs.policies import NOT_INHERITED, find_policy
from robot_rl.runs.warm_start import plan_run, resolve_base
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config, split_path_pairs
from robot_rl.settings.trust import require_trust

_MAX_POLICIES = 8
_SCORING = ("eval", "accept")
_log = logging.getLogger(__name__)


def run_policies(command: str, arguments: Sequence[str], episodes: int) -> dict[str, Any]:
    """Run each `policy=` on the task and robot that the first was trained on, unless `arguments` say otherwise."""
    pairs, overrides = split_path_pairs(with_base_key(arguments), ["policy", "out", "base"])
    paths, given = dict(pairs), [path for key, path in pairs if key == "policy"]
    overrides, base = resolve_base(overrides)
    if base and not given:
        return _run_trials(_configure_base(command, overrides, episodes), [], [base], paths.get("out"))
    others = [each for each in overrides if not each.startswith("agent.nudge=")]
    refuse_unused(command, others, TRAINING_KEYS)
    required(paths, "policy", "a run folder or a policy file")
    if len(given) > (limit := _MAX_POLICIES if command == "eval" else 1):
        raise ConfigError(f"robot-rl {command} takes at most {limit} policy=, not {len(given)}.")
    policies = [find_policy(path) for path in given]
    if others == list(overrides) and len({policy.config["agent"]["nudge"] for policy in policies}) > 1:
        raise ConfigError("These policies were trained with different agent.nudge. Give the one for all their trials.")
    trained = {**policies[0].config, **NOT_INHERITED, "episodes": episodes}
    config = configure_trials(command, trained, overrides)
    for policy in policies:
        policy.require_trusted_base()
        config.spec.require_same(policy.spec, f"The policy {policy.path}")
        if (own := policy.config["task"]["name"]) != config.task.name:
            _log.warning(
                "The policy %s was trained on the task '%s', not on '%s'. It may drive the tool into things.",
                policy.path, own, config.task.name,
            )  # fmt: skip
    config = config.model_copy(update={"reward": find_copies(config.reward, *policies[0].folders)})
    return _run_trials(config, [policy.path for policy in policies], list(map(str, given)), paths.get("out"))


def _configure_base(command: str, overrides: Sequence[str], episodes: int) -> Config:
    """For a base policy alone, on the cell that `train` would give it."""
    refuse_unused(command, [each for each in overrides if not each.startswith(BASE_KEYS)], TRAINING_KEYS)
    planned = plan_run({}, [f"episodes={episodes}", *overrides]).config.model_dump(mode="json")
    return configure_trials(command, planned, overrides)


def _run_trials(config: Config, policies: Sequence[Path], given: Sequence[str], out: Path | None) -> dict[str, Any]:
    """`given` are the names by which the user knows the policies, or the base that is to run alone."""
    check_reward(config)
    if out:
        check_out_folder(out, config)
    job = Job.create("trials", config, policies=policies, folder=out)
    scores = run_job(job).get("scores", [tally.score([], [])] * len(given))
    named = {"task": config.task.name, "robot": config.robot.kind, **({"out": str(out)} if out else {})}
    for path, score in zip(given, scores, strict=True):
        if config.min_success and score["successes"] / (config.episodes or 1) < config.min_success:
            named["error"] = (
                f"{path} succeeded in {score['successes']} of {config.episodes} trials, "
                f"which is below min_success={config.min_success:g}."
            )
    return {**(tally.compare(given, scores) if len(scores) > 1 else scores[0]), **named}


def configure_trials(command: str, trained: dict[str, Any], overrides: Sequence[str]) -> Config:
    # No agent learns here, and ground truth may replace the reward.
    config = load_config(overrides, trained, runs_code_of=("task", "robot", "camera", "teleop"))
    config = with_attendant(config.without_simulated_operator(), overrides)
    if command in ("deploy", "serve"):
        refuse_gym_task(command, config, "robot-rl eval runs its policies.")
    given = {override.partition("=")[0] for override in overrides}
    if config.robot.kind == trained["robot"]["kind"] == "franka":
        for name, (old, new) in FrankaSettings(**trained["robot"]["franka"]).differences(config.robot.franka).items():
            if name.startswith("tool_") and f"robot.franka.{name}" not in given:
                raise ConfigError(
                    f"robot.franka.{name} was {old} in training and is {new} here, which moves every pose of the "
                    "task. If the tool has changed, give that key on the command line."
                )
    if config.robot.kind == "twin" and "namespace" not in given:
        # The namespace of the training run may hold a real arm, or that run's own twin.
        config = config.model_copy(update={"namespace": None})
    if command in _SCORING and not any(key.partition(".")[0] == "reward" for key in given):
        config = with_ground_truth(config)
    require_trust({"reward": config.reward.model_dump(mode="json")})
    nobody_there = config.teleop.kind == "none" and not config.robot.attended
    if command in _SCORING and config.runs_in_lockstep and nobody_there and "transport" not in given:
        config = config.in_lockstep("none")
    return config
