"""How a call of a skill ends."""

from dataclasses import dataclass
from typing import Literal, get_args

Reason = Literal[
    "success", "busy", "released", "halted", "outside_start", "camera", "unfamiliar", "no_progress", "timeout",
    "failed", "cancelled", "stopped",
]  # fmt: skip
"""docs/deploy.md says what each means."""
REASONS: tuple[Reason, ...] = get_args(Reason)


@dataclass(frozen=True)
class Outcome:
    """`reason` is one of a fixed set of words, for programs. `message` is for people."""

    reason: Reason
    message: str = ""

    @property
    def success(self) -> bool:
        return self.reason == "success"

    def __str__(self) -> str:
        """As a Trigger's reply has it."""
        return f"{self.reason}: {self.message}" if self.message else self.reason


def parse_outcome(reply: str) -> Outcome:
    """The inverse of `str`."""
    word, _, message = reply.partition(": ")
    return Outcome(REASONS[REASONS.index(word)], message)
