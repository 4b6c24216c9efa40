"""Demonstrations whose success may have been a slip of the finger."""

from collections.abc import Iterable
from statistics import median

from robot_rl.core.episode import EpisodeInfo

_LEAST_SECONDS = 1.0
_LEAST_SHARE = 0.25  # of the median length


def usual_steps(infos: Iterable[EpisodeInfo]) -> float:
    """The median length of the successful demos among `infos`; 0 if there is none."""
    return median([info.steps for info in infos if info.purpose == "demo" and info.success] or [0])


def doubt_about(info: EpisodeInfo, usual: float) -> str:
    """A question for the operator, where other demos take `usual` steps; empty if there is none."""
    least = max(_LEAST_SECONDS * info.spec.rate_hz, _LEAST_SHARE * usual)
    if not (info.purpose == "demo" and info.success and info.by_operator and info.steps < least):
        return ""
    return (
        f"Demo {info.index} was marked a success after only {info.steps * info.spec.period:.1f} s. "
        "Was the task really done? If not, discard it, or the policy learns to stop there."
    )
