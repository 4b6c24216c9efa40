"""A set of benchmark results that may be compared, and the estimates that follow from it."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.bench import aggregates
from robot_rl.bench.results import Result, SeedKind
from robot_rl.core.errors import DataError, unknown_choice
from robot_rl.core.settings import flatten
from robot_rl.evaluation import sequential

MEASURES = {"minutes_to_95": "Minutes to 95%", "human_minutes": "Human-minutes", "final_success": "Final success, %"}


@dataclass(frozen=True)
class Number:
    """`at_least` marks a value that more training of the censored runs could raise."""

    value: float
    at_least: bool = False


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. One seed gives none."""

    point: Number
    interval: tuple[Number, Number] | None


@dataclass(frozen=True)
class Comparison:
    """Two agents' minutes to 95%, over the tasks that both ran."""

    first: str
    second: str
    tasks: list[str]
    improvement: Estimate
    verdict: sequential.Verdict


class Study:
    """The results of one kind of seed. Test and tuning seeds never meet in one."""

    def __init__(self, kind: SeedKind, results: Sequence[Result]) -> None:
        self.kind = kind
        own = (each for each in results if each.seed_kind == kind)
        self.results = sorted(own, key=lambda each: (each.task, each.agent, each.seed))
        self.tasks = sorted({each.task for each in self.results})
        self.agents = sorted({each.agent for each in self.results})

    def runs(self, task: str, agent: str) -> list[Result]:
        return [each for each in self.results if (each.task, each.agent) == (task, agent)]

    def agents_on(self, tasks: Sequence[str]) -> list[str]:
        """Those that ran every one of `tasks`."""
        return [agent for agent in self.agents if all(self.runs(task, agent) for task in tasks)]

    @property
    def scopes(self) -> list[tuple[str, list[str]]]:
        """What to aggregate over, by title: each task, and all together if some agent ran them all."""
        together = [("All tasks", self.tasks)] if len(self.tasks) > 1 and self.agents_on(self.tasks) else []
        return [(task, [task]) for task in self.tasks] + together

    def budget(self, tasks: Sequence[str], agents: Sequence[str]) -> float:
        """The time up to which all these runs are known."""
        return min(each.budget_minutes for task in tasks for agent in agents for each in self.runs(task, agent))

    def minutes(self, task: str, agent: str, limit: float = math.inf) -> NDArray:
        """Minutes to 95% by seed; infinite for a run that was not there by its budget, or by `limit`."""
        times = np.array([each.minutes_to_95 if each.reached else math.inf for each in self.runs(task, agent)])
        return np.where(times <= limit, times, math.inf)

    def estimate(self, measure: str, tasks: Sequence[str], agent: str) -> Estimate:
        """The interquartile mean. It is computed again with the censored runs at infinity, to see if they matter."""

        def figures(censored_at_infinity: bool) -> list[float]:
            strata = [
                np.array([_value(each, measure, censored_at_infinity) for each in self.runs(task, agent)])
                for task in tasks
            ]
            mean = aggregates.interquartile_mean
            return [float(mean(strata)), *aggregates.bootstrap(mean, strata).tolist()]

        point, low, high = (Number(a, b > a + 1e-9) for a, b in zip(figures(False), figures(True), strict=True))
        return Estimate(point, (low, high) if self.has_spread(tasks, [agent]) else None)

    def has_spread(self, tasks: Sequence[str], agents: Sequence[str]) -> bool:
        """Whether there are seeds to resample."""
        return all(len(self.runs(task, agent)) > 1 for task in tasks for agent in agents)

    def comparisons(self, design: sequential.Design, against: str | None = None) -> list[Comparison]:
        """Every pair of agents with a task in common, or only each agent and `against`."""
        pairs = list(itertools.combinations(self.agents, 2))
        if against:
            pairs = [(agent, against) for agent in self.agents if agent != against]
        shared = {pair: [task for task in self.tasks if set(pair) <= set(self.agents_on([task]))] for pair in pairs}
        shared = {pair: tasks for pair, tasks in shared.items() if tasks}
        return [self._compare(pair, tasks, design, len(shared)) for pair, tasks in shared.items()]

    def _compare(self, pair: tuple[str, str], tasks: list[str], design: sequential.Design, pairs: int) -> Comparison:
        # Cut at the smaller budget, or the agent that was given longer would win for that alone.
        first, second = ([self.minutes(task, agent, self.budget([task], pair)) for task in tasks] for agent in pair)
        chance = aggregates.probability_lower
        low, high = map(Number, aggregates.bootstrap(chance, first, second, resamples=10_000).tolist())
        interval = (low, high) if self.has_spread(tasks, pair) else None
        improvement = Estimate(Number(float(chance(first, second))), interval)
        return Comparison(*pair, tasks, improvement, sequential.compare(first, second, design, pairs))


def load_studies(folder: Path, against: str | None = None) -> list[Study]:
    """The test seeds' study, then the tuning seeds', as far as `folder` has results for them."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Name the out= of robot-rl bench.")
    results = {path: Result.read(path) for path in sorted(folder.glob("[!.]*.json"))}
    if not results:
        raise DataError(f"{folder} holds no result files. Name the out= of robot-rl bench.")
    _check_comparable(results)
    if against and against not in (agents := {each.agent for each in results.values()}):
        raise unknown_choice("against", against, agents)
    studies = [Study("test", list(results.values())), Study("tuning", list(results.values()))]
    return [study for study in studies if study.results]


def _check_comparable(results: dict[Path, Result]) -> None:
    """The runs of one agent on one task must differ in their seed, and in nothing else."""
    cells: dict[tuple[str, str, str], list[Path]] = {}
    for path, result in results.items():
        cells.setdefault((result.seed_kind, result.task, result.agent), []).append(path)
    for paths in cells.values():
        configs = {path: _settings(results[path]) for path in paths}
        for one, other in itertools.combinations(paths, 2):
            if results[one].seed == results[other].seed:
                raise DataError(f"{one} and {other.name} hold the same task, agent and seed. Remove one.")
            # A key that only one has was added or removed between two releases.
            shared = (configs[one].keys() & configs[other].keys()) - {"seed"}
            if keys := sorted(key for key in shared if configs[one][key] != configs[other][key]):
                raise DataError(f"{one} and {other.name} name one task and agent, but differ in {', '.join(keys)}.")


def _settings(result: Result) -> dict[str, Any]:
    return flatten({**result.config, "until": result.until, "demos": result.demos.get("given")})


def _value(result: Result, measure: str, censored_at_infinity: bool) -> float:
    if measure == "final_success":
        return 100 * result.final.successes / result.final.trials
    return math.inf if censored_at_infinity and not result.reached else getattr(result, measure)
