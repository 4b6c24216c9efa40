"""Plays the chunks of a frozen base policy that works elsewhere, one action at each step."""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import FULLY_OPEN, LOOKS_OPEN, stick_to_action
from robot_rl.core.episode import BASE_ACTIONS, Episode
from robot_rl.core.errors import BasePolicyError
from robot_rl.core.moments import Moment, moment_of, moments_of, tool_in
from robot_rl.core.pose import Pose
from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import Observation

Steer = Callable[[NDArray, NDArray], NDArray]
"""From a base's features, and the noise that it has drawn, to the noise that it is to use."""
_PATIENCE = 0.1  # of a control period: how long a step waits for a base whose last answer was that quick


class AsyncPolicy(Protocol):
    """A base policy that works elsewhere, on one request at a time."""

    latency: float
    """The seconds that its last answer took."""
    history: int
    """How many moments in a row it looks at."""
    absolute: bool
    """Whether it answers with targets, (H, 8): the tool's pose in the base frame, and the opening."""
    steering: tuple[int, int] | None
    """The sizes of its features and its noise, if it is steered."""

    def ask(self, moments: Sequence[Moment], first: bool) -> None:
        """With the last moments, oldest first. `first` marks an episode's first request."""

    def answer(self, seconds: float, steer: Steer | None) -> NDArray[np.float32] | None:
        """The next H actions, (H, A), if they come within so many seconds. It may call `steer` on the way."""


def action_towards(target: NDArray, moment: Moment, spec: Spec) -> NDArray[np.float32]:
    """The action that heads for an (8,) target from where the tool is now, as far as one action goes."""
    (arm, columns), tool = spec.layout[0], tool_in(moment)
    scale = np.repeat([arm.action_scale.translation, arm.action_scale.rotation], 3)
    action = stick_to_action(tool.offset_to(Pose.of(target[:3], target[3:7])) / scale, tool)
    if columns.opening is None:
        return action
    # A press lasts until the fingers have answered it, as the operator's do.
    opening = moment[STATE][columns.opening]
    press = float(opening < FULLY_OPEN) if target[7] > 0.5 else -float(opening > LOOKS_OPEN)
    return np.append(action, np.float32(press))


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
        self.steering = source.steering
        self._info: Mapping[str, Any] = {}
        self._moments: deque[Moment] = deque(maxlen=source.history)
        self.is_waiting = False
        """Whether its last action was a hold, for want of an answer."""

    def begin(self) -> None:
        """Start an episode."""
        self.interrupt()
        self._first = True
        self._moments.clear()

    def observe(self, info: Mapping[str, Any]) -> None:
        """Take the environment's info on the next observation."""
        self._info = info

    def interrupt(self) -> None:
        """Drop what is planned, and what is being planned."""
        self._planned.clear()
        self._outdated = self._asked_at is not None

    def act(self, observation: Observation, steer: Steer | None = None) -> NDArray[np.float32]:
        """(A,). Raises `BasePolicyError` if the base fails or falls silent."""
        return self._act(moment_of(observation, self._info), steer)

    def label(self, episode: Episode) -> Episode:
        """A stored episode, with what the base would have done at each observation."""
        self.begin()
        actions = []
        for step, moment in enumerate(moments_of(episode)):
            actions.append(self._act(moment, None))
            if episode.takeovers[step : step + 1].any():
                self.interrupt()
        return replace(episode, extras=episode.extras | {BASE_ACTIONS: np.stack(actions)})

    def _act(self, moment: Moment, steer: Steer | None) -> NDArray[np.float32]:
        self._moments.extend([moment] * (1 if self._moments else self._source.history))
        self._listen(0.0 if self._real_time else self._timeout, steer)
        if self._asked_at is None and len(self._planned) <= self._lead:
            self._source.ask(self._moments, self._first)
            self._asked_at, self._played, self._first = time.monotonic(), 0, False
            if not (self._planned or self._is_slow):
                self._listen(_PATIENCE * self._spec.period if self._real_time else self._timeout, steer)
        self.is_waiting = not self._planned
        if self.is_waiting:
            return np.zeros(self._spec.action_size, np.float32)
        self._played += 1
        planned = self._planned.popleft()
        return action_towards(planned, moment, self._spec) if self._source.absolute else planned

    @property
    def _is_slow(self) -> bool:
        return self._real_time and self._source.latency > _PATIENCE * self._spec.period

    @property
    def _lead(self) -> int:
        """How many steps ahead to ask. At least half of each answer must still be in the future when it comes."""
        return min(math.ceil(self._source.latency / self._spec.period), self._length // 2) if self._is_slow else 0

    def _listen(self, seconds: float, steer: Steer | None) -> None:
        if self._asked_at is None:
            return
        asked_at, self._asked_at = self._asked_at, None  # a failure is an answer too
        outdated, self._outdated = self._outdated, False
        if (actions := self._source.answer(seconds, None if outdated else steer)) is None:
            self._asked_at, self._outdated = asked_at, outdated
            if time.monotonic() - asked_at >= self._timeout:
                raise BasePolicyError(
                    f"The base policy gave no answer within the {self._timeout:g} s of agent.base.timeout."
                )
        elif not outdated:
            self._planned = deque(actions[self._played :][: self._chunk])
            self._length = len(actions)
