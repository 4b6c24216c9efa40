"""What a skill's monitor makes of recorded trials, as they were and with a camera's faults put in."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from robot_rl.core.episode import Episode
from robot_rl.core.spec import Spec
from robot_rl.core.state import Observation
from robot_rl.skills.calibration import observation_at
from robot_rl.skills.monitor import Monitor, Watch
from robot_rl.skills.outcome import Outcome

Fault = Callable[[Observation, Observation], Observation]
"""From an observation, and the last one before the fault, to what the policy would get."""
CATCH_SECONDS = 1.0
_SHIFT = 0.08  # of a view's side: about 5 degrees of a usual lens
_COVER = (150, 110, 90)  # a hand's colour, which unlike black is not simply dark


@dataclass(frozen=True)
class Alarm:
    outcome: Outcome
    seconds: float
    """From the episode's start."""


def first_alarm(monitor: Monitor, episode: Episode, fault: Fault | None = None) -> Alarm | None:
    """Had the monitor been watching. With a `fault` from the start, it gets `CATCH_SECONDS`."""
    watch, first, period = Watch(monitor), observation_at(episode, 0), monitor.spec.period
    steps = min(episode.info.steps, 1 + round(CATCH_SECONDS / period)) if fault else episode.info.steps
    for step in range(steps):
        seen = observation_at(episode, step)
        watch.attended |= bool(step and episode.takeovers[step - 1])
        if outcome := watch.alarm(fault(seen, first) if fault else seen):
            return Alarm(outcome, round(step * period, 2))
    return None


def camera_faults(spec: Spec, trial: int) -> Iterator[tuple[str, Fault]]:
    """Each trial takes the next view, and the next direction."""
    if not (views := spec.camera_names):
        return
    view = views[trial % len(views)]
    yield "covered", lambda seen, first: seen | {view: np.full_like(seen[view], _COVER)}
    yield "frozen", lambda seen, first: seen | {view: first[view]}
    yield "moved", lambda seen, first: seen | {view: _shifted(seen[view], trial // len(views))}
    if pairs := list(itertools.combinations(views, 2)):
        one, other = pairs[trial % len(pairs)]
        yield "swapped", lambda seen, first: seen | {one: seen[other], other: seen[one]}


def caught_faults(monitor: Monitor, episodes: Sequence[Episode]) -> dict[str, int]:
    """In how many of the episodes each fault raises an alarm in time."""
    caught: dict[str, int] = {}
    for trial, episode in enumerate(episodes):
        for name, fault in camera_faults(monitor.spec, trial):
            caught[name] = caught.get(name, 0) + (first_alarm(monitor, episode, fault) is not None)
    return caught


def _shifted(image: np.ndarray, direction: int) -> np.ndarray:
    axis, side = direction % 2, image.shape[direction % 2]
    places = np.arange(side) + max(1, round(_SHIFT * side)) * (1 if direction % 4 < 2 else -1)
    return image.take(places.clip(0, side - 1), axis)
