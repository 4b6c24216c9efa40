"""Where the tool may be: a box, a range of turns, and boxes to keep out of."""

import itertools
import math
import operator
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field, model_validator

from robot_rl.core.pose import Array, Pose, from_rotvec, multiply, norm, turn_in_own_axes
from robot_rl.core.settings import Quaternion, Settings, Vector3
from robot_rl.core.units import Plausible, Position, Unit

MIN_SIDE = 0.005  # m: joint friction alone leaves the arm 2 mm off
_AXIS_SUBSETS = np.array(list(itertools.product((1.0, 0.0), repeat=3)))[:-1]


class Box(Settings):
    """Two corners in the base frame, in m."""

    low: Position
    """The lower corner of the box for the tool point."""
    high: Position
    """The upper corner, at least 5 mm further on each axis."""

    @model_validator(mode="after")
    def _check_sides(self) -> "Box":
        if min(np.subtract(self.high, self.low)) < MIN_SIDE - 1e-9:
            raise ValueError(f"high must exceed low by at least {MIN_SIDE} m on every axis")
        return self

    def depth(self, point: Array | Vector3) -> float:
        """The distance to the nearest face. It is negative outside."""
        at = point.tolist() if isinstance(point, np.ndarray) else point
        return float(min(*map(operator.sub, at, self.low), *map(operator.sub, self.high, at)))

    def blocks(self, start: Array, step: Array) -> bool:
        """Whether a straight step passes through the box or, if it starts inside, fails to lead out."""
        if (depth := self.depth(start)) > 0:
            return self.depth(start + step) <= depth
        enters, leaves = 0.0, 1.0
        for at, by, low, high in zip(start.tolist(), step.tolist(), self.low, self.high, strict=True):
            if by:
                first, last = sorted(((low - at) / by, (high - at) / by))
                enters, leaves = max(enters, first), min(leaves, last)
            elif not low < at < high:
                return False
        return enters <= leaves and leaves > 0


class Workspace(Box):
    """The box for the tool point, less `keep_out`, and the turn allowed about each axis of `orientation` (rad)."""

    orientation: Quaternion = (1.0, 0.0, 0.0, 0.0)
    """The tool's orientation at a start. The default points down."""
    max_rotation: Annotated[Vector3, Unit("rad"), Plausible(0, 3.15)] = (0.03, 0.03, 0.5)
    """The turn allowed about each of its axes."""
    keep_out: tuple[Box, ...] = Field((), max_length=16)
    """Up to 16 boxes, each `{low, high}`."""

    @model_validator(mode="after")
    def _check(self) -> "Workspace":
        if min(self.max_rotation) < 0 or math.hypot(*self.max_rotation) >= math.pi:
            raise ValueError("max_rotation must not be negative, and its length must be under pi rad")
        return self

    def _implausible(self) -> Iterator[tuple[str, str]]:
        if sorted(self.max_rotation)[1] > math.pi / 2:
            yield "max_rotation", "it is in rad, not degrees, and only one axis may turn by more than 1.57"

    def around(self, pose: Pose, metres: float, radians: float) -> "Workspace":
        """A workspace centred on `pose`, with the same boxes to keep out of."""
        return Workspace(
            low=tuple(pose.position - metres),
            high=tuple(pose.position + metres),
            orientation=tuple(pose.quaternion),
            max_rotation=(radians, radians, radians),
            keep_out=self.keep_out,
        )

    @cached_property
    def centre(self) -> Array:
        """`orientation`, at exactly unit length."""
        return np.array(self.orientation) / math.hypot(*self.orientation)

    def coordinates(self, pose: Pose) -> Array:
        """Position, then rotation vector from the centre: (6,), in which the workspace is a box.

        Unlike Euler angles these have no seam inside the workspace, wherever its centre points.
        """
        return np.array((*pose.position.tolist(), *turn_in_own_axes(self.centre, pose.quaternion)))

    def pose(self, coordinates: Array) -> Pose:
        """The inverse of `coordinates`."""
        return Pose(coordinates[:3], multiply(self.centre, from_rotvec(coordinates[3:])))

    def clamp(self, coordinates: Array) -> Array:
        """The nearest coordinates inside."""
        low, high = _bounds(self.low, self.high, self.max_rotation)
        return np.minimum(np.maximum(coordinates, low), high)

    def excess(self, pose: Pose) -> tuple[float, float]:
        """How far `pose` lies outside, in m and in rad."""
        coordinates = self.coordinates(pose)
        outside = (coordinates - self.clamp(coordinates)).tolist()
        return math.hypot(*outside[:3]), math.hypot(*outside[3:])

    def intrusion(self, point: Array | Vector3) -> float:
        """How deep `point` lies in a keep-out box, in m; 0 if it is in none."""
        return max([0.0, *(box.depth(point) for box in self.keep_out)])

    def free_step(self, start: Array, step: Array) -> Array:
        """The longest part of a (3,) step that no keep-out box blocks. The tool slides along their faces."""
        if not self.keep_out:
            return step
        for part in sorted(step * _AXIS_SUBSETS, key=norm, reverse=True):
            if not any(box.blocks(start, part) for box in self.keep_out):
                return part
        return np.zeros(3)


@lru_cache(maxsize=16)
def _bounds(low: Vector3, high: Vector3, max_rotation: Vector3) -> tuple[Array, Array]:
    return np.concatenate([low, np.negative(max_rotation)]), np.concatenate([high, max_rotation])
