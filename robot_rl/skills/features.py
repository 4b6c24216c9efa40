"""What the monitor keeps of an observation. It needs no network, so it serves every agent."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import Image, Observation

Features = dict[str, NDArray]
"""`place` (P,) and, stacked over the V views, `edges` (V, 2048) and `colours` (V, 343)."""

_SIDE = 32  # pixels
_DARKEST = 16.0  # added before a logarithm, so that a dark pixel is not all noise
_FULL_EDGE = 0.3  # a step in log brightness beyond which edges count alike
_BINS = np.linspace(-2, 2, 7, dtype=np.float32)
_TURN_UNIT, _STAGE_WEIGHT = 3.0, 30.0  # actions; a gripper's stroke counts as so many actions


def features_of(observation: Observation, spec: Spec) -> Features:
    views = [_shrink(observation[name]) for name in spec.camera_names]
    return {
        "place": _place(observation[STATE], spec),
        "edges": np.array([_edges(view) for view in views], np.uint8).reshape(len(views), 2 * _SIDE**2),
        "colours": np.array([_colours(view) for view in views], np.float32).reshape(len(views), len(_BINS) ** 3),
    }


def outlines(edges: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(..., 2048) to (..., 128): roughly where the edges are."""
    cells = edges.reshape(*edges.shape[:-1], 2 * _SIDE // 4, 4, _SIDE // 4, 4)
    return cells.mean((-3, -1), dtype=np.float32).reshape(*edges.shape[:-1], 2 * (_SIDE // 4) ** 2) / 255


def _place(state: NDArray, spec: Spec) -> NDArray[np.float32]:
    """How far the episode has come, in full actions."""
    parts = [_STAGE_WEIGHT * state[spec.stage_columns]]
    for arm, columns in spec.layout:
        units = np.repeat([arm.action_scale.translation, _TURN_UNIT * arm.action_scale.rotation], 3)
        parts.append(state[columns.pose] / units)
    return np.concatenate(parts).astype(np.float32)


def _shrink(image: Image) -> NDArray[np.float32]:
    return np.asarray(Pillow.fromarray(image).resize((_SIDE, _SIDE), Pillow.Resampling.BOX), np.float32)


def _edges(view: NDArray[np.float32]) -> NDArray:
    """Down and across, from 0 to 255."""
    logs = np.log(view + _DARKEST)
    steps = [np.abs(np.diff(logs, axis=axis, append=logs.take([-1], axis))).max(-1) for axis in (0, 1)]
    return (255 / _FULL_EDGE * np.array(steps)).clip(0, 255)


def _colours(view: NDArray[np.float32]) -> NDArray:
    """The square root of a soft histogram, in which a small part of a colour of its own counts for much."""
    red, green, blue = np.log(view / (view.mean((0, 1)) + _DARKEST / 2) + 0.05).reshape(-1, 3).T
    axes = np.array([red - green, blue - green, (red + green + blue) / 3]).clip(_BINS[0], _BINS[-1])
    first, second, third = np.maximum(0, 1 - np.abs(axes[..., None] - _BINS) / (_BINS[1] - _BINS[0]))
    return np.sqrt(first.T @ (second[:, :, None] * third[:, None]).reshape(_SIDE**2, -1) / _SIDE**2)
