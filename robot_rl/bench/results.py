"""The result file of one benchmark run. docs/reference.md lists its keys."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from robot_rl.core.errors import DataError
from robot_rl.core.settings import Settings
from robot_rl.data import container

FORMAT_VERSION = 1
FIRST_TUNING_SEED = 100
TARGET_PERCENT = 95
IN_A_ROW = 3

SeedKind = Literal["test", "tuning"]
Until = Literal["reached", "budget"]


def seed_kind(seed: int) -> SeedKind:
    return "tuning" if seed >= FIRST_TUNING_SEED else "test"


def fatal_failures(trials: int) -> int:
    """The failure that puts the target out of reach: the sixth, in 100 trials."""
    return trials * (100 - TARGET_PERCENT) // 100 + 1


class Snapshot(Settings):
    """A policy's score. `trials` falls short of the full count where scoring gave up."""

    robot_seconds: float = Field(ge=0)
    updates: int = Field(ge=0)
    successes: int = Field(ge=0)
    trials: int = Field(gt=0)

    @property
    def passed(self) -> bool:
        # One that gave up has too many failures for its own count of trials as well.
        return 100 * self.successes >= TARGET_PERCENT * self.trials


def first_reliable(snapshots: Sequence[Snapshot]) -> Snapshot | None:
    """The first of three in a row that meet the target."""
    for index in range(len(snapshots) - IN_A_ROW + 1):
        if all(each.passed for each in snapshots[index : index + IN_A_ROW]):
            return snapshots[index]
    return None


class FinalScore(Settings):
    """The last snapshot's full score, on starts that had no say in when the run ended."""

    successes: int = Field(ge=0)
    trials: int = Field(gt=0)
    cycle_seconds: float | None
    peak_force: float
    collisions: int | None = None
    """The trials in which a tool touched something in `Scene.keep_off`. None where nothing is."""
    within_force_limit: int | None = Field(None, ge=0)
    """The trials whose peak force was at most `task.force_limit`. None without one."""
    successes_at_last_step: int | None = Field(None, ge=0)
    """Of a Gymnasium task: the same starts run to their full length, and judged by the last step alone."""

    def __str__(self) -> str:
        counts = {"touched an obstacle": self.collisions, "kept to the force limit": self.within_force_limit}
        said = [f"{count} {what}" for what, count in counts.items() if count is not None]
        return ", ".join([f"{self.successes} of {self.trials}", *said])


class Episodes(Settings):
    """The training episodes, by column."""

    robot_seconds: list[float]
    steps: list[int]
    takeover_steps: list[int]
    successes: str = Field(pattern="^[01]*$")


class Result(Settings):
    """Where `reached` is false, the measures "to 95" are those at the end of the budget."""

    format_version: int = FORMAT_VERSION
    task: str
    agent: str
    seed: int = Field(ge=0)
    seed_kind: SeedKind
    until: Until
    reached: bool
    minutes_to_95: float = Field(ge=0)
    human_minutes: float = Field(ge=0)
    last_takeover_minute: float | None
    final: FinalScore
    budget_minutes: float = Field(gt=0)
    robot_minutes: float = Field(ge=0)
    updates: int
    cpu_seconds: dict[str, float]
    demos: dict[str, Any]
    snapshots: list[Snapshot] = Field(min_length=1)
    episodes: Episodes
    run_folder: str
    commit: str | None
    earlier_commits: list[str | None]
    """One for each start that was interrupted."""
    versions: dict[str, str]
    config: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Result":
        with container.reading(path):
            tree = json.loads(container.read_bytes(path))
            if not isinstance(tree, dict) or not {"format_version", "minutes_to_95"} <= tree.keys():
                raise DataError("it is not a result of robot-rl bench")
            if tree["format_version"] > FORMAT_VERSION:
                raise DataError(f"its format is version {tree['format_version']}, newer than {FORMAT_VERSION}")
            result = cls.model_validate(tree)
            if result.seed_kind != seed_kind(result.seed):
                raise DataError(f"seed {result.seed} is not a {result.seed_kind} seed")
            return result

    def write(self, path: Path) -> None:
        """One line for each key, which keeps the file small and its diffs readable."""
        tree = self.model_dump(mode="json")
        lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in tree.items()]
        container.write_atomically(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
