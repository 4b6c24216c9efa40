"""Gives a recording of an outside environment the state and actions that training in it would have had."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data.importing.recording import Recording
from robot_rl.outside.loading import load_callable, make
from robot_rl.outside.settings import GymSettings
from robot_rl.outside.spaces import ActionMap, ObservationMap

_LEROBOT_NAMES = {"agent_pos": STATE}


class Translator:
    """The environment is the task's, and is made only to ask for its spaces."""

    def __init__(self, settings: GymSettings) -> None:
        self._settings = settings
        with closing(make(settings)) as env:
            self._space, action_space = env.observation_space, env.action_space
        to_state = load_callable("task.gym.state", settings.state) if settings.state else None
        self._observations = ObservationMap(self._space, settings.id, to_state)
        self._actions = ActionMap(action_space, settings.id)

    def __call__(self, found: Recording, views: Mapping[str, NDArray]) -> tuple[NDArray, NDArray]:
        settings, size = self._settings, found.actions.shape[1]
        if found.environment not in (None, settings.id):
            raise DataError(f"it is of {found.environment}, and task.gym.id is {settings.id}")
        if settings.action_repeat != 1:
            raise DataError(f"its steps are the environment's, and task.gym.action_repeat is {settings.action_repeat}")
        if size != self._actions.size:
            raise DataError(f"its action has {size} values, and that of {settings.id} has {self._actions.size}")
        values = {**found.vectors, **views}
        observations = (self._rebuild(self._space, (), values, step) for step in range(len(found.actions) + 1))
        states = np.array([self._observations.convert(observation)[STATE] for observation in observations])
        return states, np.array([self._actions.from_env(action) for action in found.actions])

    def _rebuild(self, space: spaces.Space, path: tuple[str, ...], values: Mapping[str, NDArray], step: int) -> Any:
        """The observation as the environment gave it."""
        if isinstance(space, spaces.Dict):
            return {key: self._rebuild(inner, (*path, key), values, step) for key, inner in space.items()}
        if isinstance(space, spaces.Tuple):
            return tuple(self._rebuild(inner, (*path, str(place)), values, step) for place, inner in enumerate(space))
        name, shape = "_".join(path) or ("image" if self._observations.cameras else STATE), space.shape or ()
        found = values.get(name, values.get(_LEROBOT_NAMES.get(name, "")))
        if found is None or found[step].size != np.prod(shape):
            has = ", ".join(f"'{key}' {array.shape[1:]}" for key, array in values.items())
            raise DataError(f"{self._settings.id} observes '{name}' {shape}, and it has {has}")
        return found[step].reshape(shape).astype(space.dtype)[()]
