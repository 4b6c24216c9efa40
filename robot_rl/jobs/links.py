"""The training loop's view of the learner."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from robot_rl.core.episode import Episode
from robot_rl.data.weights import Weights

if TYPE_CHECKING:
    from robot_rl.learning.learner import Learner


class LearnerLink(Protocol):
    """A learner in another process, or in this one."""

    def send(self, payload_id: str, load: Callable[[], bytes]) -> None:
        """Queue an episode or a note."""

    def offer(self, excerpt: Callable[[], Episode]) -> None:
        """Send the last steps of the episode under way, if the link has time before the next are offered."""

    def catch_up(self, on_update: Callable[[], None]) -> None:
        """In lockstep, make the pending updates. Over ROS the learner needs no turn."""

    def weights(self) -> Weights | None:
        """The newest weights, once any are fit to drive."""

    def status(self) -> dict[str, Any] | None:
        """The learner's status, or None while it is silent."""

    def silence(self) -> float:
        """Seconds since the learner was last heard."""


class LocalLink:
    """A learner that works between episodes, while simulated time stands still."""

    def __init__(self, learner: "Learner") -> None:
        self._learner = learner

    def send(self, payload_id: str, load: Callable[[], bytes]) -> None:
        self._learner.receive(load())

    def offer(self, excerpt: Callable[[], Episode]) -> None:
        """It has no use for one: it learns from the whole episode before the next begins."""

    def catch_up(self, on_update: Callable[[], None]) -> None:
        learner = self._learner
        while True:
            while learner.pending_updates:
                learner.update()
                on_update()
            if not learner.undo_divergence():
                return

    def weights(self) -> Weights | None:
        return self._learner.weights() if self._learner.ready else None

    def status(self) -> dict[str, Any]:
        return self._learner.status()

    def silence(self) -> float:
        return 0.0
