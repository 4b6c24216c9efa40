"""May the arm move, and who said so? docs/safety.md has the rules as a table, which a property test reads."""

import logging
import uuid
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ValidationError

from robot_rl.core.errors import RobotError

Cause = Literal["none", "fault", "interruption", "request"]
"""Why the arm is stopped, in rising rank. An actor may end a `fault` by itself; the later two take a person."""

_RANKS = get_args(Cause)
_MAX_REASON = 500  # characters
_log = logging.getLogger(__name__)


class Stop(BaseModel, frozen=True):
    """The latch's whole state."""

    cause: Cause = "none"
    reason: str = ""
    id: str = ""
    """New with each event that takes a person, so that a confirmation ends only the stop that they saw."""

    @property
    def needs_person(self) -> bool:
        return self.cause in ("interruption", "request")


class StopLatch:
    """A stop's rank only rises, until it is released. With a `path` it outlives the process."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self.stop = path, Stop()

    @property
    def engaged(self) -> bool:
        return self.stop.cause != "none"

    def start(self) -> None:
        """Begin without a stop, as a command's first controller does."""
        self._set(Stop())

    def restart(self, real_arm: bool) -> None:
        """Take over from a controller that failed. What cannot be read may have been a person's stop."""
        try:
            self.stop = Stop.model_validate_json(self._path.read_bytes() if self._path else b"")
        except (OSError, ValidationError):
            real_arm = True
        self.engage("it was restarted after a failure", "interruption" if real_arm else "fault")

    def engage(self, reason: str, cause: Cause = "fault") -> None:
        """Latch a stop. A further fault changes nothing, since the first is the likeliest cause of the others."""
        standing = self.stop
        if not self.engaged:
            self._set(Stop(cause=cause, reason=reason[:_MAX_REASON], id=uuid.uuid4().hex))
        elif cause != "fault":
            both = standing.reason if reason in standing.reason else f"{standing.reason}; then {reason}"
            highest = max(standing.cause, cause, key=_RANKS.index)
            self._set(Stop(cause=highest, reason=both[:_MAX_REASON], id=uuid.uuid4().hex))

    def require_release_by_actor(self, confirmed: str) -> None:
        """Raise `RobotError` unless a person has `confirmed` the stop with this id, or nobody need: a mere fault.

        A confirmation of an earlier stop ends no later one, not even a fault, since the arm may be attended.
        """
        if self.engaged and (confirmed or self.stop.needs_person) and confirmed != self.stop.id:
            raise RobotError(f"The controller has stopped: {self.stop.reason}.")

    def release(self) -> None:
        self._set(Stop())

    def _set(self, stop: Stop) -> None:
        self.stop = stop
        if self._path is None:
            return
        # No fsync: the file has to outlive a process, not the machine. One that is cut short reads as a stop.
        try:
            self._path.write_text(stop.model_dump_json(), encoding="utf-8")
        except OSError as error:
            _log.warning("The controller cannot save its state, so a restart will wait for a person: %s", error)
            self._path.unlink(missing_ok=True)
