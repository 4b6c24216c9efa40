"""A frozen base policy, and a learned correction on top of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.policies.base_player import BasePlayer
from robot_rl.control.workspace import Box
from robot_rl.core.episode import BASE_ACTIONS
from robot_rl.core.protocols import Policy
from robot_rl.core.spec import STATE
from robot_rl.core.state import Observation

BASE_ALONE = 0
"""The version of weights that correct nothing, whatever they hold."""


class ResidualPolicy:
    """A `Planner`. The `correction` sees the base's action at the end of its state, and returns the sum.

    With a `hard_part`, the base drives alone until the tool has first entered that box.
    """

    def __init__(self, correction: Policy | None, base: BasePlayer, hard_part: Box | None = None) -> None:
        self._correction, self._base, self._hard_part = correction, base, hard_part
        self._proposed: list[NDArray[np.float32]] = []
        self._corrects = not hard_part

    @property
    def version(self) -> int | None:
        return self._correction.version if self._correction else BASE_ALONE

    @property
    def _in_charge(self) -> Policy | None:
        """The correction, unless the base drives alone."""
        return self._correction if self._corrects and self.version != BASE_ALONE else None

    def act(self, observation: Observation) -> NDArray[np.float32]:
        self._proposed.append(proposed := self._base.act(observation))
        if self._base.is_waiting or not (correction := self._in_charge):
            return proposed
        return correction.act(observation | {STATE: np.concatenate([observation[STATE], proposed])})

    def begin(self) -> None:
        self._proposed, self._corrects = [], not self._hard_part
        self._base.begin()

    def observe(self, info: Mapping[str, Any]) -> None:
        self._base.observe(info)
        if self._hard_part and self._hard_part.depth(info["pose"][:3]) >= 0:
            self._corrects = True

    def interrupt(self) -> None:
        self._base.interrupt()

    def notes(self, steps: int, last: Observation) -> dict[str, NDArray]:
        if len(self._proposed) == steps:  # else a fault cut a step short, which had asked already
            self._proposed.append(self._base.act(last))
        return {BASE_ACTIONS: np.stack(self._proposed)}
