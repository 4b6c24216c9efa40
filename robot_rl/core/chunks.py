"""Plays a policy's chunks of actions, one at each step."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.state import Observation


class ChunkedPolicy(ABC):
    """A `Planner` that plans again when its last chunk is used up. Most chunks hold one action."""

    def __init__(self) -> None:
        self._planned: deque[NDArray[np.float32]] = deque()

    @abstractmethod
    def plan(self, observation: Observation) -> NDArray[np.float32]:
        """The next H actions, (H, A)."""

    def act(self, observation: Observation) -> NDArray[np.float32]:
        """An action of shape (A,)."""
        if not self._planned:
            self._planned.extend(self.plan(observation))
        return self._planned.popleft()

    def begin(self) -> None:
        self.interrupt()

    def observe(self, info: Mapping[str, Any]) -> None:  # noqa: B027
        """The observation is all that it needs."""

    def interrupt(self) -> None:
        self._planned.clear()

    def notes(self, steps: int, last: Observation) -> dict[str, NDArray]:
        return {}
