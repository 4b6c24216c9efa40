"""Starting from old data, from a policy or from the twin. All of it is `peg_insert` in lockstep."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from commands import ROOT, RUNS, robot_rl
from tasks import LOCKSTEP, score

from robot_rl.runtime.run_folder import RunFolder

MISMATCHED = "robot=twin_mismatched"
AIM = 95


def train(folder: Path, seed: int, minutes: float, *overrides: str) -> dict[str, Any]:
    budget = [f"stop.robot_minutes={minutes}", f"seed={seed}", f"run_dir={folder}"]
    return robot_rl("train", *overrides, *LOCKSTEP, *budget)


def climb(name: str, seed: int, stops: Sequence[float], *overrides: str, until: int = AIM) -> dict[str, Any]:
    """Score the policy on the test starts at each of these robot-minutes, until it has `until` successes."""
    folder, scores = RUNS / f"{name}-{seed}", {}
    for minutes in stops:
        result = train(folder, seed, minutes, *overrides)
        scores[minutes] = score(folder, seed, 100)["successes"]
        if scores[minutes] >= until:
            break
    demo_seconds = max((stored.info.robot_seconds for stored in RunFolder(ROOT / folder).demos.episodes()), default=0)
    return {**result, "demo_minutes": round(demo_seconds / 60, 2), "successes_by_minute": scores}


BENCHMARKS = {
    "mismatched_scratch": lambda seed: climb("mismatched_scratch", seed, (1, 2, 3, 5), MISMATCHED),
}
