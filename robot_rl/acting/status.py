"""What `actor/status` shows. The actor writes `ActorStatus`, its job writes `JobProgress`, and all others only read."""

from dataclasses import dataclass, field
from typing import Literal

from robot_rl.core.episode import EpisodeInfo

Phase = Literal[
    "starting", "needs_stick", "needs_start", "needs_confirm", "needs_verdict", "paused", "resetting", "acting",
    "between", "held", "finished",
]  # fmt: skip


@dataclass
class Attempt:
    """The episode under way, or else the last one."""

    index: int | None = None
    demonstrating: bool = False
    steps: int = 0
    reward: float = 0.0
    operator: str = ""
    """The teleop source that made the last step; empty if the policy did."""
    ending: str | None = None
    """As in an episode, or `discard`. None until it ends."""

    advice: str = ""
    """The coach's, for the operator."""
    intent: tuple[float, ...] = ()
    """The policy's last action, also if the operator replaced it."""

    def note_step(self, reward: float, operator: str) -> None:
        self.steps, self.reward, self.operator = self.steps + 1, self.reward + float(reward), operator


@dataclass
class ActorStatus:
    """Where the actor is in its loop."""

    phase: Phase = "starting"
    message: str = ""
    """What it waits for."""
    start_seed: int = 0
    awaits_push: bool = False
    """A demo has not begun yet, so a discard is still meant for the one before."""
    records_demos: bool = False
    attempt: Attempt = field(default_factory=Attempt)

    @property
    def takes_verdict(self) -> bool:
        """Whether a verdict is meant for the episode under way, and not for the last one."""
        return self.phase in ("acting", "needs_verdict") and not self.awaits_push


@dataclass
class JobProgress:
    """How far the training, the recording or the trials have come."""

    text: str = ""
    warnings: list[str] = field(default_factory=list)
    history: list[EpisodeInfo] = field(default_factory=list)
    """The episodes that the curves are of. The actor appends each, and the job may take some out again."""
