"""A reset's wait for the fingers."""

from robot_rl.control.action import LOOKS_OPEN
from robot_rl.core.errors import RobotError
from robot_rl.core.state import ArmState

_TIMEOUT, _START_SECONDS = 5.0, 2.0  # s in all; s within which any gripper has begun to move
_STILL, _STILL_SECONDS = 0.01, 0.5  # of the stroke; long enough for a gripper that reports at 5 Hz
_OPEN, _WIDEST_PART = 0.9, 0.95  # of the stroke


class Grip:
    """Waits until the fingers rest: a grasp ends at the part's width, which nobody knows."""

    def __init__(self, name: str, kind: str, empty_below: float, arm: ArmState, now: float) -> None:
        """`kind` is `open`, `closed`, or `grasp`, which must not close further than `empty_below`."""
        self._name, self._kind, self._empty_below = name, kind, empty_below
        self.opening = float(kind == "open")
        self._first = self._last = _opening(arm)
        self._started = self._moved_at = now

    def done(self, arm: ArmState, now: float) -> bool:
        """Raises `RobotError` if the fingers are late, or if a grasp finds nothing."""
        opening = _opening(arm)
        if abs(opening - self._last) > _STILL:
            self._last, self._moved_at = opening, now
        at_the_end = abs(opening - self.opening) < _STILL and self._kind != "grasp"
        if at_the_end or (now - self._moved_at > _STILL_SECONDS and self._obeyed(opening, now)):
            if self._kind == "grasp" and opening < self._empty_below:
                raise RobotError(
                    f"The fingers closed on nothing at {self._name}: their opening is {opening:.3f}, "
                    "under task.reset.empty_below. Put the part where the reset takes it from."
                )
            return True
        if now - self._started > _TIMEOUT:
            raise RobotError(
                f"The fingers did not {'open' if self.opening else 'close'} and come to rest within {_TIMEOUT:g} s "
                f"at {self._name}: their opening is {opening:.2f}. Check the gripper, and what is in its way."
            )
        return False

    def _obeyed(self, opening: float, now: float) -> bool:
        """A gripper that has yet to start is at rest too. So is one that reads well under 1 when it is open."""
        had_time = now - self._started > _START_SECONDS
        if self.opening:
            return opening > min(LOOKS_OPEN if had_time else _OPEN, self._first + _STILL)
        return opening < max(_WIDEST_PART if had_time else LOOKS_OPEN, self._first - _STILL)


def hand_is_empty(arm: ArmState, empty_below: float) -> bool:
    """Whether the fingers are open, or closed on nothing."""
    return not empty_below <= _opening(arm) < _WIDEST_PART


def _opening(arm: ArmState) -> float:
    if arm.opening is None:
        raise RobotError("This reset uses a gripper, and the arm reports no opening.")
    return arm.opening
