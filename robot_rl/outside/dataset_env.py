"""The spaces of a dataset that has no simulator. They give its numbers their scale, as any environment's do."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from robot_rl.core.errors import ConfigError
from robot_rl.core.spec import STATE

ID = "robot_rl/Dataset-v0"
_Range = Sequence[Sequence[float]]


class DatasetEnv(gymnasium.Env):
    """`state` and `action` are each [lows, highs], in the dataset's units. `views` are [height, width] by name."""

    def __init__(self, state: _Range, action: _Range, views: Mapping[str, Sequence[int]]) -> None:
        self.state_space, self.action_space = (spaces.Box(*np.array(ends, np.float32)) for ends in (state, action))
        self._views = {name: np.zeros((*size, 3), np.uint8) for name, size in views.items()}
        boxes: dict[str, spaces.Space] = {
            name: spaces.Box(0, 255, view.shape, np.uint8) for name, view in self._views.items()
        }
        self.observation_space = spaces.Dict({STATE: self.state_space, **boxes})

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        """Only to show the sizes."""
        return {STATE: self.state_space.low, **self._views}, {}

    def step(self, action: Any) -> Any:
        raise ConfigError(
            "This task is a dataset that was imported as it is, so there is nothing to act in. robot-rl export packs "
            "its policy. To train or to score it on a robot or a simulator, import the data with task=."
        )


gymnasium.register(ID, f"{__name__}:{DatasetEnv.__name__}")
