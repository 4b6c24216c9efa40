"""A frozen flow or diffusion policy, whose input noise a learned one chooses."""

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.policies.base_player import BasePlayer
from robot_rl.acting.policies.residual import ResidualPolicy
from robot_rl.control.workspace import Box
from robot_rl.core.episode import PLANNED_AT, STEERING_FEATURES, STEERING_NOISE
from robot_rl.core.protocols import Policy
from robot_rl.core.spec import STATE
from robot_rl.core.state import Observation

_BOUND = 1.5  # the noise at an action of 1, in standard deviations


class SteeredPolicy(ResidualPolicy):
    """Its `correction` sees the base's features as its state, and answers with noise. The base's actions stand."""

    def __init__(self, correction: Policy | None, base: BasePlayer, hard_part: Box | None = None) -> None:
        super().__init__(correction, base, hard_part)
        self._decisions: list[tuple[int, NDArray, NDArray]] = []

    def act(self, observation: Observation) -> NDArray[np.float32]:
        self._proposed.append(self._base.act(observation, self._steer))
        return self._proposed[-1]

    def begin(self) -> None:
        super().begin()
        self._decisions = []

    def notes(self, steps: int, last: Observation) -> dict[str, NDArray]:
        columns = map(np.array, zip(*self._decisions, strict=True))
        return dict(zip((PLANNED_AT, STEERING_FEATURES, STEERING_NOISE), columns, strict=False))

    def _steer(self, features: NDArray, drawn: NDArray) -> NDArray:
        noise = _BOUND * correction.act({STATE: features}) if (correction := self._in_charge) else drawn
        self._decisions.append((len(self._proposed), features, (noise / _BOUND).clip(-1, 1)))
        return noise


def improved(correction: Policy | None, base: BasePlayer, hard_part: Box | None) -> ResidualPolicy:
    """Of the kind that `base` was opened for."""
    return (SteeredPolicy if base.steering else ResidualPolicy)(correction, base, hard_part)
