"""Checks on a user's scene, so that a mistake in it gives one message that says where it is."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from robot_rl.core.errors import ConfigError
from robot_rl.core.plugins import describe_failure
from robot_rl.core.pose import Pose, norm
from robot_rl.core.scene import Move, Scene, Truth

_MAX_SHOWN = 200  # characters of a wrong value
_MAX_MEMORY = 10_000  # characters of JSON


def checked(scene: Scene) -> Scene:
    """The same scene. If it is not a packaged one, its methods now raise `ConfigError` for any mistake."""
    if type(scene).__module__.startswith("robot_rl."):
        return scene
    for name, right, wanted in (
        ("model", isinstance(scene.model, str | Path), "a name or a path"),
        ("tool", isinstance(scene.tool, str | Path), "a name or a path"),
        ("watched", _are_names(scene.watched), "a list of names"),
        ("keep_off", _are_names(scene.keep_off), "a list of names"),
        ("second_base", scene.second_base is None or _is_pose(scene.second_base), "a Pose, or None"),
    ):
        if not right:
            raise ConfigError(f"{type(scene).__name__}.{name} is {_shown(getattr(scene, name))}. It must be {wanted}.")
    for name, objection in _OBJECTIONS.items():
        vars(scene).setdefault(name, _guarded(f"{type(scene).__name__}.{name}", getattr(scene, name), objection))
    return scene


def _guarded(name: str, method: Callable[..., Any], objection: Callable[[Any, Any], str]) -> Callable[..., Any]:
    def call(*arguments: Any, **named: Any) -> Any:
        given = next(iter((*arguments, *named.values())), None)
        try:
            result = method(*arguments, **named)
        except ConfigError:
            raise
        except Exception as error:  # the user's code may raise anything
            hint = ""
            if isinstance(error, KeyError) and isinstance(given, Truth):
                hint = f" truth.bodies holds only what `watched` names: {', '.join(given.bodies) or 'nothing'}."
            raise ConfigError(f"{name} raised {describe_failure(error)}.{hint}") from error
        if reason := objection(result, given):
            raise ConfigError(f"{name} returned {_shown(result)}. {reason}.")
        return result

    return call


def _against_layout(layout: Any, rng: Any) -> str:
    if isinstance(layout, Mapping) and all(
        isinstance(name, str) and (_is_pose(place) or _is_number(place)) for name, place in layout.items()
    ):
        return ""
    return "It must map bodies' names to a finite Pose.of(xyz, unit quaternion), and joints' names to numbers"


def _against_verdict(verdict: Any, truth: Truth) -> str:
    return "" if isinstance(verdict, bool | np.bool_) else "It must return True or False"


def _against_move(move: Any, truth: Truth) -> str:
    if not isinstance(move, Move):
        return "It must return a robot_rl.Move"
    if not isinstance(move.stroke, Sequence | np.ndarray) or not all(_is_array(x, 6) for x in (move.way, *move.stroke)):
        return "Its `way`, and each step of a stroke, must be a NumPy array of six finite numbers"
    if move.grip not in ("", "close", "open"):
        return "Its grip must be 'close', 'open' or empty"
    if move.grip and not truth.openings:
        return "The scene's tool has no fingers to grip with: give it tool = 'hand', and the task gripper: true"
    return ""


def _against_distance(distance: Any, truth: Truth) -> str:
    return "" if _is_number(distance) else "It must return one finite number"


def _against_memory(memory: Any, truth: Truth) -> str:
    try:
        # Through ROS the operator gets it as JSON, and must see what it sees in lockstep.
        if isinstance(memory, dict) and json.loads(text := json.dumps(memory, allow_nan=False)) == memory:
            return "" if len(text) <= _MAX_MEMORY else f"It may take at most {_MAX_MEMORY} characters as JSON"
    except (TypeError, ValueError):
        pass
    return "It must return a dict with text keys, of Python's own finite numbers, bools, text, lists and such dicts"


def _against_colours(colours: Any, truth: Truth) -> str:
    if isinstance(colours, Mapping) and all(isinstance(name, str) and _is_rgba(each) for name, each in colours.items()):
        return ""
    return "It must map geoms' names to four numbers from 0 to 1: red, green, blue and opacity"


_OBJECTIONS: dict[str, Callable[[Any, Any], str]] = {
    "place": _against_layout,
    "succeeded": _against_verdict,
    "expert": _against_move,
    "distance": _against_distance,
    "update_memory": _against_memory,
    "has_failed": _against_verdict,
    "colours": _against_colours,
}


def _are_names(names: Any) -> bool:
    return isinstance(names, tuple | list) and all(isinstance(each, str) for each in names)


def _is_rgba(colour: Any) -> bool:
    four = isinstance(colour, Sequence | np.ndarray) and np.shape(colour) == (4,)
    return four and all(_is_number(share) and 0 <= share <= 1 for share in colour)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _is_array(value: Any, size: int) -> bool:
    return isinstance(value, np.ndarray) and value.shape == (size,) and all(map(_is_number, value.tolist()))


def _is_pose(pose: Any) -> bool:
    whole = isinstance(pose, Pose) and _is_array(pose.position, 3) and _is_array(pose.quaternion, 4)
    return whole and abs(norm(pose.quaternion) - 1) < 1e-2


def _shown(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."
