"""Moving a thing that the tool cannot hold."""

import math
from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import level_offset, lying

_TOLERANCE = 0.01
_TOUCHING = 0.021  # m between the rod's axis and the puck's
_ORBIT = 0.03  # m from the puck's axis, at which the expert goes round it
_HEIGHT = 0.006
_MAT = np.array([0.07, 0.07])  # m, half sizes: beyond it the rod could not get behind the puck
_MIDDLE = np.array([0.5, 0.0])


class Push(Scene):
    """Push a 30 mm puck to within 10 mm of a mark, with a 12 mm rod. A puck whose middle leaves the mat is a failure.

    The puck lies within ±30 by ±10 mm and the mark within ±35 by ±12 mm, 60 mm further on.
    """

    model = "push"
    tool = "rod"
    watched = ("puck", "mark")

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        return {
            "puck": lying(rng.uniform(0.47, 0.53), rng.uniform(-0.038, -0.018), 0.0),
            "mark": lying(rng.uniform(0.465, 0.535), rng.uniform(0.02, 0.044), 0.0),
        }

    def succeeded(self, truth: Truth) -> bool:
        return norm(_to_mark(truth)) < _TOLERANCE

    def has_failed(self, truth: Truth) -> bool:
        return bool((np.abs(truth.bodies["puck"].position[:2] - _MIDDLE) > _MAT).any())

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        outward, radius, angle = _around_puck(truth, tool)
        # Well behind the puck it presses on, and from further round it keeps its distance.
        wanted = np.interp(abs(angle), (0.15, 0.7), (_TOUCHING - 0.01, _ORBIT))
        sideways = np.array([-outward[1], outward[0]]) * np.clip(1.3 * _TOUCHING * angle, -0.015, 0.015)
        return Move(level_offset(tool, outward * (wanted - radius) + sideways, _HEIGHT))

    def distance(self, truth: Truth) -> float:
        _, radius, angle = _around_puck(truth, truth.tool)
        return norm(_to_mark(truth)) + abs(radius - _TOUCHING) + _TOUCHING * abs(angle)


def _to_mark(truth: Truth) -> Array:
    return (truth.bodies["mark"].position - truth.bodies["puck"].position)[:2]


def _around_puck(truth: Truth, tool: Pose) -> tuple[Array, float, float]:
    """The (2,) direction and the distance from the puck to the tool, and the angle left to go round until behind it."""
    (x, y), (back_x, back_y) = (tool.position - truth.bodies["puck"].position)[:2], -_to_mark(truth)
    radius = max(math.hypot(x, y), 1e-6)
    return np.array([x, y]) / radius, radius, math.atan2(x * back_y - y * back_x, x * back_x + y * back_y)
