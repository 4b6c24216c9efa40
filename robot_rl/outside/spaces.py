"""Translates between an environment's spaces and our state, cameras and actions."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.spec import STATE, CameraSpec
from robot_rl.core.state import Observation
from robot_rl.outside.settings import split_selection

_Path = tuple[str | int, ...]
_NO_BOUND = 1e6  # environments also write "unbounded" as the largest float
_VECTORS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def image_space(size: int) -> spaces.Box:
    return spaces.Box(0, 255, (size, size, 3), np.uint8)


def _bounded(box: spaces.Box) -> NDArray[np.bool_]:
    return np.maximum(np.abs(box.low.astype(np.float64)), np.abs(box.high.astype(np.float64))).ravel() < _NO_BOUND


def _centre_and_reach(box: spaces.Box) -> tuple[NDArray, NDArray]:
    """What maps each entry's bounds to -1 and 1. An entry without both keeps its own scale."""
    bounded = _bounded(box)
    low, high = np.where(bounded, box.low.ravel(), -1.0), np.where(bounded, box.high.ravel(), 1.0)
    return (high + low) / 2, (high - low) / 2


class ActionMap:
    """A bounded Box of any shape, as a flat vector from -1 to 1."""

    def __init__(self, space: spaces.Space, name: str) -> None:
        if not isinstance(space, spaces.Box) or not np.issubdtype(space.dtype, np.floating):
            raise ConfigError(f"{name} has the action space {space}. Only a Box of floats can be learned.")
        if not _bounded(space).all():
            raise ConfigError(f"{name} has unbounded actions: {space}. Bound them with one of task.gym.wrappers.")
        self._space = space
        self._centre, self._reach = _centre_and_reach(space)
        self.size = len(self._centre)

    def to_env(self, action: NDArray[np.float32]) -> NDArray:
        space = self._space
        scaled = (self._centre + self._reach * action).reshape(space.shape).astype(space.dtype)
        return scaled.clip(space.low, space.high)

    def from_env(self, action: Any) -> NDArray[np.float32]:
        return self.scale(action).clip(-1, 1).astype(np.float32)

    def scale(self, action: Any) -> NDArray[np.float64]:
        """An action of the environment's in our units, not clipped."""
        flat = np.asarray(action, np.float64).ravel()
        if flat.size != self.size or not np.isfinite(flat).all():
            raise ValueError(f"an action is {self.size} finite numbers, not {action}")
        return (flat - self._centre) / np.where(self._reach > 0, self._reach, 1)


class ObservationMap:
    """Images become cameras. The rest is joined into `state`, unless `to_state` makes that.

    With `observe`, only what it selects is read.
    """

    def __init__(
        self,
        space: spaces.Space,
        name: str,
        to_state: Callable[[Any], Any] | None,
        observe: Sequence[str] | None = None,
    ) -> None:
        self._to_state = to_state
        self._images: dict[str, _Path] = {}
        self._vectors: list[tuple[_Path, spaces.Space, NDArray, NDArray, NDArray]] = []
        self.cameras: dict[str, CameraSpec] = {}
        selected = _select(dict(_leaves(space)), observe, name)
        self._selected = set(map(_dotted, selected))
        for path, (leaf, entries) in selected.items():
            shape = leaf.shape or ()
            if isinstance(leaf, spaces.Box) and leaf.dtype == np.uint8 and len(shape) == 3 and shape[2] == 3:
                camera = re.sub(r"\W", "_", "_".join(map(str, path))) or "image"
                if entries:
                    raise ConfigError(f"task.gym.observe selects entries of the image '{camera}'. Name it alone.")
                if camera in (STATE, *self._images):
                    raise ConfigError(f"{name} has an image called '{camera}', and that name is taken.")
                self._images[camera], self.cameras[camera] = path, CameraSpec(height=shape[0], width=shape[1])
            elif not to_state:
                if not isinstance(leaf, _VECTORS) or len(shape) > 2:
                    raise ConfigError(
                        f"{name} observes {leaf}, which is neither a vector nor a uint8 image of height x width x 3. "
                        "Convert it with task.gym.wrappers or task.gym.state."
                    )
                flat = spaces.flatten_space(leaf)
                assert isinstance(flat, spaces.Box)  # as for all of _VECTORS
                centre, reach = _centre_and_reach(flat)
                columns = _columns(entries or [slice(None)], len(centre), f"'{_dotted(path)}' of {name}")
                self._vectors.append((path, leaf, centre, np.where(reach > 0, reach, 1), columns))
        if len({camera.shape for camera in self.cameras.values()}) > 1:
            sizes = ", ".join(f"{key} {camera.shape}" for key, camera in self.cameras.items())
            raise ConfigError(f"{name} has images of several sizes: {sizes}. Resize them with task.gym.wrappers.")

    def reads(self, path: _Path) -> bool:
        """Whether `convert` may need this part of an observation."""
        return bool(self._to_state) or _dotted(path) in self._selected

    def convert(self, observation: Any) -> Observation:
        """Everything is copied, since an environment may write its next observation over this one."""
        if self._to_state:
            parts = [np.ravel(self._to_state(observation))]
        else:
            parts = [
                ((spaces.flatten(leaf, reduce(getitem, path, observation)) - centre) / reach)[columns]
                for path, leaf, centre, reach, columns in self._vectors
            ]
        # With images alone the state is one zero, because a network's input cannot be empty.
        state = np.concatenate(parts or [np.zeros(1)]).astype(np.float32)
        images = {name: np.array(reduce(getitem, path, observation), np.uint8) for name, path in self._images.items()}
        return {STATE: state, **images}


def _select(
    leaves: dict[_Path, spaces.Space], observe: Sequence[str] | None, name: str
) -> dict[_Path, tuple[spaces.Space, list[slice]]]:
    """The leaves that `observe` names, in the space's order, each with its selected entries if it has any."""
    entries: dict[_Path, list[slice]] = {}
    for key, part in map(split_selection, observe) if observe else [("", None)]:
        named = [path for path in leaves if not key or f"{_dotted(path)}.".startswith(f"{key}.")]
        if not named:
            raise unknown_choice(f"key of {name}'s observation in task.gym.observe", key, map(_dotted, leaves))
        for path in named:
            entries.setdefault(path, []).extend([part] if part else [])
    return {path: (leaf, entries[path]) for path, leaf in leaves.items() if path in entries}


def _columns(entries: Sequence[slice], size: int, vector: str) -> NDArray:
    if any((part.start or 0) >= size or (part.stop or 0) > size for part in entries):
        raise ConfigError(f"task.gym.observe goes beyond the {size} entries in {vector}.")
    return np.unique(np.concatenate([np.arange(size)[part] for part in entries]))


def _dotted(path: _Path) -> str:
    return ".".join(map(str, path))


def _leaves(space: spaces.Space, path: _Path = ()) -> Iterator[tuple[_Path, spaces.Space]]:
    if isinstance(space, spaces.Dict):
        for key in sorted(space.spaces):
            yield from _leaves(space[key], (*path, key))
    elif isinstance(space, spaces.Tuple):
        for place, inner in enumerate(space.spaces):
            yield from _leaves(inner, (*path, place))
    else:
        yield path, space
