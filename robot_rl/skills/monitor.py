"""Notices that a skill is failing, by scores whose limits come from its own training episodes."""

import math
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.pose import norm
from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import Observation, Placement, pose_in
from robot_rl.evaluation.camera_faults import is_dark
from robot_rl.skills.features import Features, features_of
from robot_rl.skills.novelty import Novelty
from robot_rl.skills.outcome import Outcome, Reason

_MOVE = (0.002, 0.05, 0.05)  # m, rad and share of a gripper's stroke: less is standing still
_SUSTAINED = 3  # steps for which a frame must be odd, so that a passing shadow is no fault
_REPEATS = 6  # of one frame: fewer are dropped frames


class Check(NamedTuple):
    """Its limit is `margin` times the peak of the sound episodes, but at least `floor`. Without any it is `default`."""

    reason: Reason
    message: str
    margin: float
    floor: float
    default: float = math.inf


CHECKS = {
    "dark": Check("camera", "The view {} is dark.", 1.5, 0.5, 0.5),
    "frozen": Check("camera", "The view {} stays the same while the arm moves.", 2.0, 2.0, 8.0),
    "swapped": Check("camera", "The views {} look swapped.", 1.2, 1.2),
    "moved": Check("camera", "The camera of the view {} has moved, or is covered.", 1.25, 0.25),
    "colours": Check("unfamiliar", "The view {} is unlike training: a part may be missing, or another.", 2.2, 0.03),
    "still": Check("no_progress", "The tool has stood still for longer than in training.", 1.2, 0.95, 3.0),
}
"""In the order in which they are believed, since a fault that the first few name upsets the later ones too."""


@dataclass(frozen=True, eq=False)
class Monitor:
    """With only a `spec` it is uncalibrated, and notices just a dark or frozen view and a long standstill."""

    spec: Spec
    bank: Features = field(default_factory=dict)
    peaks: dict[str, float] = field(default_factory=dict)
    """Each score's highest value in a sound episode."""
    starts: list[list[Placement]] = field(default_factory=list)
    """Of those episodes, for each arm."""
    usual_steps: int | None = None

    @cached_property
    def novelty(self) -> Novelty | None:
        return Novelty(self.bank, self.spec.camera_names) if self.bank else None

    def limit(self, score: str) -> float:
        check = CHECKS[score.partition("/")[0]]
        return max(check.floor, check.margin * self.peaks[score]) if score in self.peaks else check.default


class Watch:
    """Follows one attempt, observation by observation. `tolerance` is a factor on the limits, and None lifts them."""

    def __init__(
        self, monitor: Monitor, tolerance: float | None = 1.0, usable: NDArray[np.bool_] | None = None
    ) -> None:
        """`usable` says which frames of the monitor's bank count."""
        self._monitor, self._spec, self._tolerance, self._usable = monitor, monitor.spec, tolerance, usable
        self.attended = False
        """Whether the operator has intervened. They then judge scene and progress, and this only the cameras."""
        self._recent: deque[dict[str, float]] = deque(maxlen=_SUSTAINED)
        self._frames: dict[str, tuple[NDArray, NDArray, int]] = {}
        self._places: list[NDArray] = []

    def alarm(self, observation: Observation) -> Outcome | None:
        if self._tolerance is None:
            return None
        scores = self.scores(observation)
        for name, check in CHECKS.items():
            if self.attended and check.reason != "camera":
                continue
            for score, value in scores.items():
                kind, _, subject = score.partition("/")
                if kind == name and value > self._tolerance * self._monitor.limit(score):
                    return Outcome(check.reason, check.message.format(subject))
        return None

    def scores(self, observation: Observation) -> dict[str, float]:
        """By `check/subject`. Call it, or `alarm`, once for each observation."""
        views, novelty, state = self._spec.camera_names, self._monitor.novelty, observation[STATE]
        latest = {f"dark/{view}": math.inf if is_dark(observation[view][None]) else 0.0 for view in views}
        if novelty:
            latest |= novelty.scores(features_of(observation, self._spec), self._usable)
        self._recent.append(latest)
        sustained = {score: min(each[score] for each in self._recent) for score in latest}
        frozen = {f"frozen/{view}": self._moves_unseen(view, observation[view], state) for view in views}
        return sustained | frozen | {"still": self._seconds_still(state)}

    def _moves_unseen(self, view: str, frame: NDArray, state: NDArray) -> float:
        """How far the tool that moved least has gone since this view last changed, in `_MOVE`."""
        last, then, repeats = self._frames.get(view, (frame[:0], state, 0))
        if not np.array_equal(frame, last):
            self._frames[view] = (frame, state, 0)
            return 0.0
        self._frames[view] = (last, then, repeats + 1)
        return min(self._moves(then, state)) if repeats + 1 >= _REPEATS else 0.0

    def _seconds_still(self, state: NDArray) -> float:
        """For how long everything has been where it is now."""
        self._places.append(state)
        stages = self._spec.stage_columns
        for steps, then in enumerate(reversed(self._places)):
            if max(self._moves(then, state)) > 1 or (np.abs(then[stages] - state[stages]) > _MOVE[2]).any():
                return (steps - 1) * self._spec.period
        return (len(self._places) - 1) * self._spec.period

    def _moves(self, then: NDArray, now: NDArray) -> list[float]:
        offsets = [pose_in(then[arm.pose]).offset_to(pose_in(now[arm.pose])) for _, arm in self._spec.layout]
        return [max(norm(offset[:3]) / _MOVE[0], norm(offset[3:]) / _MOVE[1]) for offset in offsets]
