"""The runs that a benchmark consists of, and what tells one from another."""

import contextlib
import hashlib
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from robot_rl.bench.results import Result, Until
from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.settings import flatten
from robot_rl.jobs.rewards import with_ground_truth
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config, to_path, validate

Outcome = Result | RobotRLError | None
"""How a run ended. None if another process has taken it."""
FINISHED = "result.json"
"""The copy of the result that marks a run's folder as finished."""
_DEFAULTS = ("stop.robot_minutes=12", "log.snapshot_seconds=30", "agent.threads=1")
_SNAPSHOTS = 10  # in a budget of steps


@dataclass(frozen=True)
class BenchRun:
    """One task, agent and seed, and where its result goes."""

    task: str
    agent: str
    config: Config
    until: Until
    out: Path
    demos: str | None = None
    """The hash of the demos that the user gave. Without any, they are recorded."""

    @property
    def name(self) -> str:
        return f"{self.task}-{self.agent}-{self.config.seed}"

    @property
    def needs_episodes(self) -> bool:
        """Whether they can change a measure. On a Gymnasium task nobody takes over, so they only serve to learn."""
        agent = self.config.agent
        return not self.config.task.gym or bool(agent.updates_per_step) or agent.method == "rl100"

    @property
    def result_path(self) -> Path:
        return self.out / f"{self.name}.json"

    def folders(self, root: Path) -> Iterator[Path]:
        """The names for its run folder, without end. Another config or another `out` has others."""
        parts = [self.config.model_dump(mode="json"), self.until, str(self.out.resolve())]
        stem = f"{self.name}-{digest(*parts, self.demos) if self.demos else digest(*parts)}"
        return (root / (stem if count == 1 else f"{stem}-{count}") for count in itertools.count(1))

    def is_finished(self) -> bool:
        """Whether its result is there. Raises `ConfigError` if that was made in another way."""
        if not self.result_path.exists():
            return False
        result = Result.read(self.result_path)
        stored = result.config
        with contextlib.suppress(ConfigError):  # a key added since then counts at its default
            stored = portable(validate(stored).model_dump(mode="json"))
        before = flatten({**stored, "until": result.until, "demos": result.demos.get("given")})
        now = flatten({**portable(self.config.model_dump(mode="json")), "until": self.until, "demos": self.demos})
        if keys := [key for key in sorted(before.keys() | now.keys()) if before.get(key) != now.get(key)]:
            changes = "; ".join(f"{key}: {before.get(key)} -> {now.get(key)}" for key in keys)
            raise ConfigError(
                f"{self.result_path} was made with another config ({changes}). Delete it, or choose another out=."
            )
        return True


def plan(
    tasks: Sequence[str],
    agents: Sequence[str],
    seeds: Sequence[int],
    overrides: Sequence[str],
    until: Until,
    out: Path,
    steps: int | None = None,
) -> list[BenchRun]:
    """Seed by seed, so that a benchmark that is cut short has treated all agents alike. `steps` is a budget."""
    configs = {
        (task, agent): _load([f"task={task}", f"agent={agent}", *_DEFAULTS], overrides, steps)
        for task in tasks
        for agent in agents
    }
    runs = [
        BenchRun(_label(task), _label(agent), config.model_copy(update={"seed": seed}), until, out)
        for seed in seeds
        for (task, agent), config in configs.items()
    ]
    names = [run.name for run in runs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ConfigError(f"Two runs would both be named '{twice[0]}'. A file is named by its stem, so rename one.")
    return runs


def portable(tree: Any) -> Any:
    """A config's values, with each absolute path cut to its last part."""
    if isinstance(tree, dict):
        return {key: portable(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return list(map(portable, tree))
    return PurePath(tree).name if isinstance(tree, str) and tree.startswith("/") else tree


def digest(*parts: Any) -> str:
    """A short name for JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def _load(defaults: Sequence[str], overrides: Sequence[str], steps: int | None) -> Config:
    overrides = [*overrides, "transport=local"]
    config = load_config([*defaults, *overrides])
    if steps:
        config = load_config([*defaults, *_budget_of(steps, config), *overrides])
    if config.task.gym and config.task.gym.dense:
        raise ConfigError(f"robot-rl bench counts successes, and task={config.task.name} has no task.gym.success.")
    if config.stop.robot_minutes is None:
        raise ConfigError("robot-rl bench needs a budget, so stop.robot_minutes cannot be null.")
    if not config.eval_episodes:
        raise ConfigError("robot-rl bench scores snapshots, so eval_episodes cannot be 0.")
    if (agent := config.agent).improves_base or agent.network.privileged or agent.curriculum:
        raise ConfigError("robot-rl bench gives all agents the same start: no base, privileged critics or curriculum.")
    if "classifier" in with_ground_truth(config).reward_sources:
        raise ConfigError(
            f"robot-rl bench never scores by a learned reward, and task={config.task.name} has no ground truth."
        )
    return config


def _budget_of(steps: int, config: Config) -> list[str]:
    """The keys that give a run this many steps."""
    if not config.task.gym:
        raise ConfigError(
            f"steps= is for Gymnasium tasks. Resets of task={config.task.name} take time too: give stop.robot_minutes."
        )
    seconds = steps / config.task.rate_hz
    return [f"stop.robot_minutes={seconds / 60}", f"log.snapshot_seconds={max(1.0, seconds / _SNAPSHOTS)}"]


def _label(choice: str) -> str:
    return to_path(choice).stem if re.search(r"\.ya?ml$", choice, re.IGNORECASE) else choice
