"""A gripper's positions in any unit and direction, as openings from 0 (closed) to 1 (open)."""

import logging
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError

PRESS = 0.5
"""A command below its negative closes, and one above it opens."""
_OVERSHOOT = 0.15  # of the stroke; a Robotiq's counts go on to 255
_CLEAR_MOVE = 0.3  # of the stroke
_SETTLE_STEPS = 3
_NEXT_STEP = "Give gripper_closed and gripper_open, in a bag's topics= map or else in a columns= map"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stroke:
    """What a gripper reads when closed, and when open."""

    closed: float
    open: float
    name: str = "the stroke that was given"

    def opening(self, positions: NDArray) -> NDArray:
        return (positions - self.closed) / (self.open - self.closed)


_FRACTION = Stroke(0, 1, "a fraction of the stroke")
_WIDTH = Stroke(0, 0.08, "a Franka Hand's width in metres")
_COUNTS = Stroke(227, 3, "a Robotiq's counts")
_JOINTS = {
    r"(fr3|panda|fer)\w*_finger_joint[12]": Stroke(0, 0.04, "a Franka Hand's finger in metres"),
    r"\w*robotiq_85_left_knuckle_joint": Stroke(0.79, 0, "a Robotiq 2F-85's knuckle in radians"),
}


@dataclass(frozen=True, eq=False)
class GripperTrack:
    """One episode of a gripper, in its file's unit."""

    source: str
    """The column or topic, for messages."""
    positions: NDArray
    """(T + 1,)."""
    stroke: Stroke | None = None
    joint: str | None = None
    """For a bag: the joint's name, or "" if it has none. A bag's number may be an angle that grows as it closes."""


class GripperScale:
    """Converts the episodes of one file or dataset. A stroke that is not given is recognised in the first."""

    def __init__(self, given: Stroke | None = None) -> None:
        self._given = given
        self._recognised: Stroke | None = None

    def stroke_of(self, track: GripperTrack) -> Stroke:
        if given := self._given or track.stroke:
            return given
        if not self._recognised:
            self._recognised = stroke = _recognise(track)
            if stroke is not _FRACTION:
                _log.warning(
                    "%s is read as %s: %g closed, %g open.", track.source, stroke.name, stroke.closed, stroke.open
                )
        return self._recognised

    def openings(self, track: GripperTrack, grips: NDArray) -> NDArray:
        """(T + 1,). Raises `DataError` if they leave the stroke, or move against the commands `grips` (T,)."""
        stroke = self.stroke_of(track)
        openings = stroke.opening(track.positions)
        read_as = f"{stroke.name} ({stroke.closed:g} closed, {stroke.open:g} open)"
        if openings.min() < -_OVERSHOOT or openings.max() > 1 + _OVERSHOOT:
            raise DataError(f"{_span(track)}, which does not fit {read_as}. {_NEXT_STEP}")
        responses = _responses(openings, grips)
        if sum(responses) < -_CLEAR_MOVE and max(responses) < _CLEAR_MOVE:
            raise DataError(
                f"read as {read_as}, {track.source} closes when told to open, or opens when told to close. "
                f"Either it or its command is reversed. {_NEXT_STEP}; or command_close and command_open"
            )
        return openings.clip(0, 1)


def _recognise(track: GripperTrack) -> Stroke:
    for pattern, stroke in _JOINTS.items():
        if re.fullmatch(pattern, track.joint or ""):
            return stroke
    positions, high = track.positions, track.positions.max()
    if (0.1 if track.joint is None else 0.9) <= high <= 1 + _OVERSHOOT:
        return _FRACTION
    if 0.07 <= high < 0.1:
        return _WIDTH
    if 1 < high <= 255 and (positions % 1 == 0).all() and (positions.min() <= 10 or high >= 150):
        return _COUNTS
    raise DataError(f"{_span(track)}, which does not show its unit. {_NEXT_STEP}")


def _span(track: GripperTrack) -> str:
    return f"the gripper in {track.source} runs from {track.positions.min():g} to {track.positions.max():g}"


def _responses(openings: NDArray, grips: NDArray) -> list[float]:
    """For each command that stood long enough to take effect, how far the gripper moved the way that it asked."""
    pressed = np.flatnonzero(np.abs(grips) > PRESS)
    starts = pressed[np.diff(np.sign(grips[pressed]), prepend=0) != 0]
    return [
        float(np.sign(grips[start]) * (openings[end] - openings[start]))
        for start, end in zip(starts, [*starts[1:], len(grips)], strict=False)
        if end - start >= _SETTLE_STEPS
    ]
