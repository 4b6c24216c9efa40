"""Notices when a person has reason to take the arm for parked, though nobody has stopped it."""

from collections.abc import Callable

from robot_rl.core.errors import RobotError
from robot_rl.core.protocols import Clock

STALL_SECONDS = 3.0
"""An attended arm that stands still for this long, unasked, waits for a confirmation."""
_LOOK_SECONDS = 0.04  # between looks at the command's process


class InterruptionWatch:
    """Watches for Ctrl-Z and, if `attended`, for a stall of its own process. Call `beat` whenever that runs."""

    def __init__(self, clock: Clock, attended: bool, is_suspended: Callable[[], bool]) -> None:
        self._clock, self._attended, self._is_suspended = clock, attended, is_suspended
        self._beat_at: float | None = None
        self._next_look = -float("inf")
        self._suspended, self._pending = False, ""

    def beat(self) -> None:
        now = self._clock.steady()
        if self._attended and self._beat_at is not None and now - self._beat_at > STALL_SECONDS:
            self._pending = f"the actor stood still for {now - self._beat_at:.0f} s"
        self._beat_at = now
        if now >= self._next_look:
            was, self._suspended, self._next_look = self._suspended, self._is_suspended(), now + _LOOK_SECONDS
            if self._suspended and not was:
                self._pending = "the command was suspended, as by Ctrl-Z"

    def take(self) -> str:
        """The reason for a stop that only a person may end, once; empty if there is none."""
        self.beat()
        reason, self._pending = self._pending, ""
        return reason

    def require_running(self) -> None:
        """Raise `RobotError` while the command is suspended: Ctrl-C would not stop the arm."""
        if self._is_suspended():
            raise RobotError("Cannot resume while the command is suspended. Bring it back with fg.")
