"""`robot-rl bench`: train and score every task, agent and seed, one after another or on Ray."""

import importlib.util
import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast, get_args

from robot_rl.bench.cluster import LOCAL, check_address, connected
from robot_rl.bench.demos import with_given_demos
from robot_rl.bench.locks import try_lock
from robot_rl.bench.plan import BenchRun, Outcome, plan
from robot_rl.bench.results import Result, Until
from robot_rl.cli.arguments import check_environment, refuse_unused, required
from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, RobotRLError, unknown_choice
from robot_rl.core.signals import Quit
from robot_rl.evaluation.metrics import check_wandb
from robot_rl.settings.loading import split_paths

_OWN_KEYS = {
    "tasks": "peg_insert",
    "agents": "default",
    "seeds": "[0,1,2]",
    "steps": "null",
    "until": "reached",
    "ray": "off",
}
_MAX_STEPS = 10_000_000
_log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> dict[str, Any]:
    started = time.monotonic()
    runs, root, cluster = _read(arguments)
    # Every result and task is checked before the first run, which may take hours.
    waiting = [each for each in runs if not each.is_finished()]
    for each in {each.task: each for each in waiting}.values():
        check_environment(each.config, demonstrate=each.config.demo_episodes > 0 and not each.demos)
    trained, failures, stopped_by = 0, [], "done"
    try:
        for each, outcome in _on_ray(waiting, root, cluster) if cluster and waiting else _in_turn(waiting, root):
            if isinstance(outcome, Result):
                trained += 1
                _announce(each, outcome)
            elif outcome is None:
                _log.info("Skipping %s, which another process has taken.", each.name)
            else:  # one seed that diverges must not cost the night's other runs
                _log.error("%s failed: %s", each.name, outcome)
                failures.append(f"{each.name}: {outcome}")
    except Quit:
        stopped_by = "signal"
    summary = {
        "runs": len(runs),
        "trained": trained,
        "unfinished": [each.name for each in runs if not each.result_path.exists()],
        "stopped_by": stopped_by,
        "out": str(runs[0].out),
        "wall_seconds": round(time.monotonic() - started, 1),
    }
    return summary | ({"error": " ".join(failures)} if failures else {})


def _in_turn(runs: Sequence[BenchRun], root: Path) -> Iterator[tuple[BenchRun, Outcome]]:
    for each in runs:
        if signals.stop_requested():
            raise Quit
        try:
            yield each, _attempt(each, root)
        except ConfigError:
            raise
        except RobotRLError as error:
            yield each, error


def _attempt(each: BenchRun, root: Path) -> Result | None:
    with try_lock(each.result_path) as held:
        if not held or each.is_finished():
            return None
        from robot_rl.bench.run import carry_out  # loads torch

        return carry_out(each, root, signals.stop_requested)


def _on_ray(runs: Sequence[BenchRun], root: Path, cluster: str) -> Iterator[tuple[BenchRun, Outcome]]:
    if importlib.util.find_spec("ray") is None:
        raise RobotRLError(f"ray={cluster} needs Ray. Install robot_rl with its extra 'ray'.")
    with connected(cluster):
        from robot_rl.bench.sweep import Sweep  # Ray reads its settings when it is imported

        yield from Sweep(root, may_grow=cluster != LOCAL).carry_out(runs)


def _announce(each: BenchRun, result: Result) -> None:
    minutes = f"{'' if result.reached else '> '}{result.minutes_to_95:g}"
    _log.info("%s: %s minutes to 95%%; at the end %s.", each.name, minutes, result.final)


def _read(arguments: Sequence[str]) -> tuple[list[BenchRun], Path, str | None]:
    """The runs, the folder for their run folders, and the Ray cluster if there is one."""
    own, others = dict(_OWN_KEYS), []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if equals and key in own:
            own[key] = value
        elif key in ("task", "agent", "seed"):
            raise ConfigError(f"robot-rl bench takes a list: write {key}s=[{value}].")
        else:
            others.append(argument)
    # The own keys are listed here only so that a misspelt one is recognised.
    paths, overrides = split_paths(others, ("out", "run_dir", "demos", *own))
    if stray := sorted(paths.keys() & own.keys()):
        raise ConfigError(f"Write {stray[0]}= without a plus sign.")
    overrides = [each for each in overrides if each != "transport=local"]
    refuse_unused("bench", overrides, ["transport", "namespace", "episodes"], "It always trains in lockstep.")
    out, root = (
        required(paths, "out", "the folder for the results"),
        paths.get("run_dir", Path("runs/bench").absolute()),
    )
    for key, path in (("out", out), ("run_dir", root)):
        if path.is_file():
            raise ConfigError(f"{key}={path} is a file, not a folder.")
    if root.resolve().is_relative_to(out.resolve()):
        raise ConfigError(f"run_dir={root} lies in out={out}, which is for the small result files alone.")
    if own["until"] not in get_args(Until):
        raise unknown_choice("until", own["until"], get_args(Until))
    cluster = None if own["ray"] == "off" else check_address(own["ray"])
    tasks, agents, seeds = (_items(key, own[key]) for key in ("tasks", "agents", "seeds"))
    steps = None if own["steps"] == "null" else _steps(own["steps"], overrides)
    runs = plan(tasks, agents, list(map(_seed, seeds)), overrides, cast(Until, own["until"]), out, steps)
    check_wandb(runs[0].config.log.wandb)
    if "demos" in paths:
        if len(tasks) > 1:
            raise ConfigError("demos= are of one task, and tasks= names several. Give each a command of its own.")
        runs = with_given_demos(runs, paths["demos"], root)
    return runs, root, cluster


def _items(key: str, text: str) -> list[str]:
    """Split here, because Hydra's grammar would mangle paths."""
    items = [item.strip().strip("'\"") for item in text.removeprefix("[").removesuffix("]").split(",")]
    if not all(items):
        raise ConfigError(f"{key}={text} has an empty item. Write a list as {key}=[a,b].")
    if twice := [item for item in items if items.count(item) > 1]:
        raise ConfigError(f"{key}= lists '{twice[0]}' twice.")
    return items


def _steps(text: str, overrides: Sequence[str]) -> int:
    if not (text.isdecimal() and len(text) <= 10 and 0 < int(text) <= _MAX_STEPS):
        raise ConfigError(f"steps={text} is refused: it should be a whole number from 1 to {_MAX_STEPS}.")
    if any(each.lstrip("+").startswith("stop.robot_minutes=") for each in overrides):
        raise ConfigError("steps= and stop.robot_minutes= are both budgets. Give one.")
    return int(text)


def _seed(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 10 and int(text) < 1 << 32):
        raise ConfigError(f"seeds= holds '{text}'. A seed is a whole number from 0 to {(1 << 32) - 1}.")
    return int(text)
