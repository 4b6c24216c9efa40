"""Going round something that is not to be touched."""

import math
from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import level_offset, lying, seen_from

_TOLERANCE = 0.008
_HALF_LENGTH = 0.025
_BERTH = 0.026  # m from the wall's middle line to the rod's axis. They touch at 0.01.
_HEIGHT = 0.012


class Obstacle(Scene):
    """Bring a 12 mm rod to within 8 mm of a mark, round a wall of 50 by 8 mm that it cannot rise above.

    The wall stands within ±25 by ±8 mm and ±0.3 rad. The mark lies behind it, within ±40 by ±8 mm.
    """

    model = "obstacle"
    tool = "rod"
    watched = ("wall", "mark")
    keep_off = ("wall",)

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        return {
            "wall": lying(rng.uniform(0.475, 0.525), rng.uniform(-0.008, 0.008), 0.0, rng.uniform(-0.3, 0.3)),
            "mark": lying(rng.uniform(0.46, 0.54), rng.uniform(0.056, 0.072), 0.0),
        }

    def succeeded(self, truth: Truth) -> bool:
        return norm((truth.bodies["mark"].position - truth.tool.position)[:2]) < _TOLERANCE

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        wall = truth.bodies["wall"]
        here, mark = (seen_from(wall, pose).position[:2] for pose in (tool, truth.bodies["mark"]))
        offset, away = mark - here, _from_wall(here)
        if side := _side(here, mark):
            offset = 0.03 * _tangent(here, side)
        if norm(away) < _BERTH:
            offset = offset + 3 * (_BERTH - norm(away)) * away / max(norm(away), 1e-6)
        return Move(level_offset(tool, wall.rotation[:2, :2] @ offset, _HEIGHT))

    def distance(self, truth: Truth) -> float:
        here, mark = (seen_from(truth.bodies["wall"], pose).position[:2] for pose in (truth.tool, truth.bodies["mark"]))
        side = _side(here, mark)
        return _detour(here, mark, side) if side else norm(mark - here)


# Points below are (2,), along and across the wall. The mark is on the positive side.
def _from_wall(points: Array) -> Array:
    return points - points.clip((-_HALF_LENGTH, 0), (_HALF_LENGTH, 0))


def _side(here: Array, mark: Array) -> int:
    """The end to go round, as -1 or 1. It is 0 if the straight path is clear."""
    gaps = np.linalg.norm(_from_wall(np.linspace(here, mark, 24)), axis=1)
    if gaps.min() >= min(_BERTH - 0.003, gaps[0], gaps[-1]):
        return 0
    return min((-1, 1), key=lambda side: _detour(here, mark, side))


def _detour(here: Array, mark: Array, side: int) -> float:
    corner = np.array([side * (_HALF_LENGTH + _BERTH), max(here[1], 0.0)])
    return norm(corner - here) + norm(mark - corner)


def _tangent(here: Array, side: int) -> Array:
    """The direction that passes one end of the wall at the berth."""
    x, y = np.array([side * _HALF_LENGTH, 0]) - here
    angle = math.atan2(y, x) - side * math.asin(_BERTH / max(math.hypot(x, y), _BERTH))
    return np.array([math.cos(angle), math.sin(angle)])
