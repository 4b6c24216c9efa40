"""Gives a recording of a Gymnasium environment the state and actions that training in it would have had."""

import logging
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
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
_ROUNDING, _OTHER_UNITS = 1e-3, 10.0  # of the bounds. Scripts overshoot them by a few times, by design.
_log = logging.getLogger(__name__)


class Translator:
    """The environment is the task's, and is never stepped. Two methods of its own may help, both on its observations.

    `action_from_recording(observation, action)` converts a recorded action. `restore(state)` gives the observation at a
    recorded state, and whether that is a success.
    """

    def __init__(self, settings: GymSettings) -> None:
        self._settings = settings
        env = make(settings)
        weakref.finalize(self, env.close)
        self._space = env.observation_space
        to_state = load_callable("task.gym.state", settings.state) if settings.state else None
        self._observations = ObservationMap(self._space, settings.id, to_state, settings.observe)
        self._actions = ActionMap(env.action_space, settings.id)
        self._convert_action = _method(env, "action_from_recording")
        self.restore = _method(env, "restore")

    def __call__(self, found: Recording, views: Mapping[str, NDArray]) -> tuple[NDArray, NDArray]:
        settings, size = self._settings, found.actions.shape[1]
        if found.environment not in (None, settings.id):
            raise DataError(f"it is of {found.environment}, and task.gym.id is {settings.id}")
        if settings.action_repeat != 1:
            raise DataError(f"its steps are the environment's, and task.gym.action_repeat is {settings.action_repeat}")
        if size != self._actions.size:
            raise DataError(f"its action has {size} values, and that of {settings.id} has {self._actions.size}")
        values = {**found.vectors, **views}
        observations = [self._rebuild(self._space, (), values, step) for step in range(len(found.actions) + 1)]
        states = np.array([self._observations.convert(observation)[STATE] for observation in observations])
        actions = map(self._convert_action, observations, found.actions) if self._convert_action else found.actions
        return states, self._within_bounds(np.array([self._actions.scale(action) for action in actions]))

    def _within_bounds(self, actions: NDArray) -> NDArray:
        """Clip as the environment did. Actions that are mostly beyond its bounds are in other units."""
        beyond = int((np.abs(actions) > 1 + _ROUNDING).any(axis=1).sum())
        found = f"{beyond} of {len(actions)} actions lie beyond the bounds of {self._settings.id}"
        if np.median(np.abs(actions).max(axis=1)) > _OTHER_UNITS:
            raise DataError(f"{found}, by up to {np.abs(actions).max():.3g} times. Are they in its units?")
        if beyond:
            _log.warning("%s in one episode, and were clipped.", found)
        return actions.clip(-1, 1).astype(np.float32)

    def _rebuild(self, space: spaces.Space, path: tuple[str, ...], values: Mapping[str, NDArray], step: int) -> Any:
        """The observation as the environment gave it, with None for what the policy does not see."""
        if isinstance(space, spaces.Dict):
            return {key: self._rebuild(inner, (*path, key), values, step) for key, inner in space.items()}
        if isinstance(space, spaces.Tuple):
            return tuple(self._rebuild(inner, (*path, str(place)), values, step) for place, inner in enumerate(space))
        if not self._observations.reads(path):
            return None
        name, shape = "_".join(path) or ("image" if self._observations.cameras else STATE), space.shape or ()
        found = values.get(name, values.get(_LEROBOT_NAMES.get(name, "")))
        if found is None or found[step].size != np.prod(shape):
            has = ", ".join(f"'{key}' {array.shape[1:]}" for key, array in values.items())
            raise DataError(f"{self._settings.id} observes '{name}' {shape}, and it has {has}")
        return found[step].reshape(shape).astype(space.dtype)[()]


def _method(env: gymnasium.Env, name: str) -> Callable[..., Any] | None:
    return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else None
