"""A frozen base policy, and a learned correction on top of it."""

import math
import time
from collections import deque
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import BASE_ACTIONS, Episode
from robot_rl.core.errors import RobotRLError
from robot_rl.core.protocols import Policy
from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import Observation

_PATIENCE = 0.1  # of a control period: how long a step waits for a base whose last answer was that quick


class AsyncPolicy(Protocol):
    """A base policy that works elsewhere, on one request at a time."""

    latency: float
    """The seconds that its last answer took."""

    def ask(self, observation: Observation, first: bool) -> None:
        """`first` marks an episode's first request."""

    def answer(self, seconds: float) -> NDArray[np.float32] | None:
        """The next H actions, (H, A), if they come within so many seconds."""


class BasePlayer:
    """Gives one of the base's actions at each step.

    In `real_time` it asks for the next chunk while the last still plays, and gives zeros, which hold the arm, when it
    has run out. Otherwise the world waits for the base.
    """

    def __init__(self, source: AsyncPolicy, spec: Spec, chunk: int, timeout: float, real_time: bool) -> None:
        """It plays at most `chunk` actions of an answer, and gives up on one after `timeout` seconds."""
        self._source, self._spec, self._chunk, self._timeout = source, spec, chunk, timeout
        self._real_time = real_time
        self._planned: deque[NDArray[np.float32]] = deque()
        self._asked_at: float | None = None
        self._length = self._played = 0
        self._first, self._outdated = True, False

    def begin(self) -> None:
        """Start an episode."""
        self.interrupt()
        self._first = True

    def interrupt(self) -> None:
        """Drop what is planned, and what is being planned."""
        self._planned.clear()
        self._outdated = self._asked_at is not None

    def act(self, observation: Observation) -> NDArray[np.float32]:
        """(A,). Raises `RobotRLError` if the base fails or falls silent."""
        self._listen(0.0 if self._real_time else self._timeout)
        if self._asked_at is None and len(self._planned) <= self._lead:
            self._source.ask(observation, self._first)
            self._asked_at, self._played, self._first = time.monotonic(), 0, False
            if not (self._planned or self._is_slow):
                self._listen(_PATIENCE * self._spec.period if self._real_time else self._timeout)
        if not self._planned:
            return np.zeros(self._spec.action_size, np.float32)
        self._played += 1
        return self._planned.popleft()

    def label(self, episode: Episode) -> Episode:
        """A stored episode, with what the base would have done at each observation."""
        self.begin()
        actions = []
        for step in range(episode.info.steps + 1):
            actions.append(self.act({name: array[step] for name, array in episode.observations.items()}))
            if episode.takeovers[step : step + 1].any():
                self.interrupt()
        return replace(episode, extras=episode.extras | {BASE_ACTIONS: np.stack(actions)})

    @property
    def _is_slow(self) -> bool:
        return self._real_time and self._source.latency > _PATIENCE * self._spec.period

    @property
    def _lead(self) -> int:
        """How many steps ahead to ask. At least half of each answer must still be in the future when it comes."""
        return min(math.ceil(self._source.latency / self._spec.period), self._length // 2) if self._is_slow else 0

    def _listen(self, seconds: float) -> None:
        if self._asked_at is None:
            return
        actions, waited = self._source.answer(seconds), time.monotonic() - self._asked_at
        if actions is None:
            if waited >= self._timeout:
                raise RobotRLError(
                    f"The base policy gave no answer within the {self._timeout:g} s of agent.base.timeout."
                )
            return
        if not self._outdated:
            self._planned = deque(actions[self._played :][: self._chunk])
            self._length = len(actions)
        self._asked_at, self._outdated = None, False


class ResidualPolicy:
    """A `Planner`. The `correction` sees the base's action at the end of its state, and returns the sum."""

    def __init__(self, correction: Policy, base: BasePlayer) -> None:
        self._correction, self._base = correction, base
        self._proposed: list[NDArray[np.float32]] = []

    @property
    def version(self) -> int | None:
        return self._correction.version

    def act(self, observation: Observation) -> NDArray[np.float32]:
        self._proposed.append(self._base.act(observation))
        return self._correction.act(observation | {STATE: np.concatenate([observation[STATE], self._proposed[-1]])})

    def begin(self) -> None:
        self._proposed = []
        self._base.begin()

    def interrupt(self) -> None:
        self._base.interrupt()

    def notes(self, steps: int, last: Observation) -> dict[str, NDArray]:
        if len(self._proposed) == steps:  # else a fault cut a step short, which had asked already
            self._proposed.append(self._base.act(last))
        return {BASE_ACTIONS: np.stack(self._proposed)}
