"""A run's measures, from its episodes' headers."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from robot_rl.core.episode import EpisodeInfo
from robot_rl.evaluation import intervals

WINDOW = 20
"""Rates are over this many of the latest episodes."""
OPTIONAL_COUNTS = ("collisions", "within_force_limit")
"""The counts of trials that a score has only if the task has something to keep off, or a force limit."""


def succeeded_alone(info: EpisodeInfo) -> bool:
    return info.success and not info.takeover_steps


def rates(infos: Sequence[EpisodeInfo]) -> dict[str, float]:
    """The shares of recent episodes that succeeded, with help and alone, and of their steps taken over.

    A paused episode is neither a success nor a failure, so it counts only while there is no other.
    """
    recent = _unpaused(infos[-WINDOW:]) or infos[-WINDOW:]
    if not recent:
        return {}
    return {
        "success_rate": fmean(info.success for info in recent),
        "alone_rate": fmean(map(succeeded_alone, recent)),
        "takeover_rate": sum(info.takeover_steps for info in recent) / sum(info.steps for info in recent),
    }


def curves(infos: Sequence[EpisodeInfo], points: int) -> dict[str, list[float]]:
    """`robot_minutes` and the `rates` after at most so many of the episodes, evenly spread, the last among them."""
    infos = _unpaused(infos)
    ends = range(len(infos), 0, -(len(infos) // points + 1))[::-1]
    rows = [
        {"robot_minutes": infos[end - 1].robot_seconds / 60, **rates(infos[max(end - WINDOW, 0) : end])} for end in ends
    ]
    return {name: [round(row[name], 3) for row in rows] for name in (rows[0] if rows else ())}


def _unpaused(infos: Sequence[EpisodeInfo]) -> list[EpisodeInfo]:
    return [info for info in infos if info.ending != "paused"]


def streak(infos: Sequence[EpisodeInfo]) -> int:
    """How many of the latest episodes in a row the policy finished alone. A plain pause is passed over."""
    count = 0
    for info in reversed(infos):
        if succeeded_alone(info):
            count += 1
        elif info.ending != "paused" or info.takeover_steps:
            break
    return count


def human_time(infos: Sequence[EpisodeInfo]) -> dict[str, Any]:
    """The minutes in which the operator was in control, and the robot-minute of the last of them."""
    takeovers = [info.last_takeover_seconds for info in infos if info.last_takeover_seconds is not None]
    return {
        "human_minutes": round(sum(info.human_seconds for info in infos) / 60, 3),
        "last_takeover_minute": round(max(takeovers) / 60, 3) if takeovers else None,
    }


def score(trials: Sequence[EpisodeInfo], seconds: Sequence[float], force_limit: float | None = None) -> dict[str, Any]:
    """The result of trials that lasted `seconds` each. One that needed a takeover is no success.

    Collisions, and trials within `force_limit` (N), are counted over successes and failures alike.
    """
    cycles = [duration for info, duration in zip(trials, seconds, strict=True) if succeeded_alone(info)]
    collided = [info.collided for info in trials if info.collided is not None]
    return {
        "episodes": len(trials),
        "successes": len(cycles),
        "interval": [round(end, 3) for end in intervals.wilson(len(cycles), len(trials))],
        "takeovers": sum(info.takeover_steps > 0 for info in trials),
        "cycle_seconds": round(fmean(cycles), 3) if cycles else None,
        "peak_force": round(max((info.peak_force for info in trials), default=0.0), 2),
        **({"collisions": sum(collided)} if collided else {}),
        **({"within_force_limit": sum(info.peak_force <= force_limit for info in trials)} if force_limit else {}),
    }


def compare(names: Sequence[str], scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Totals over several policies' scores, and each score, with an interval for its lead over the first."""
    counts = [(each["successes"], each["episodes"]) for each in scores]
    rows = [{"policy": name, **each} for name, each in zip(names, scores, strict=True)]
    for row, count in zip(rows[1:], counts[1:], strict=True):
        row["lead_over_first"] = [round(end, 3) for end in intervals.difference(count, counts[0])]
    successes = sum(each["successes"] for each in scores)
    seconds = sum(each["successes"] * (each["cycle_seconds"] or 0) for each in scores)
    counted = [key for key in OPTIONAL_COUNTS if any(key in each for each in scores)]
    return {
        "episodes": sum(each["episodes"] for each in scores),
        "successes": successes,
        "cycle_seconds": round(seconds / successes, 3) if successes else None,
        "peak_force": max(each["peak_force"] for each in scores),
        **{key: sum(each.get(key, 0) for each in scores) for key in counted},
        "policies": rows,
    }
