"""Geometry that the scenes' experts share."""

import numpy as np

from robot_rl.core.pose import Array, Pose, from_rotvec, invert, multiply

TOOL_DOWN = np.array([1.0, 0.0, 0.0, 0.0])


def lying(x: float, y: float, z: float, yaw: float = 0.0) -> Pose:
    """A level pose, turned about the vertical."""
    return Pose.of([x, y, z], from_rotvec(np.array([0.0, 0.0, yaw])))


def above(placed: Pose, height: float) -> Pose:
    """The tool pointing down at a level thing, turned as that is."""
    return Pose(placed.position + np.array([0, 0, height]), multiply(placed.quaternion, TOOL_DOWN))


def compose(parent: Pose, child: Pose) -> Pose:
    """A pose that is given inside `parent`, in the frame that `parent` is given in."""
    return Pose(parent.position + parent.rotation @ child.position, multiply(parent.quaternion, child.quaternion))


def seen_from(parent: Pose, other: Pose) -> Pose:
    """The inverse of `compose`."""
    position = (other.position - parent.position) @ parent.rotation
    return Pose(position, multiply(invert(parent.quaternion), other.quaternion))


def level_offset(tool: Pose, across: Array, height: float) -> Array:
    """The (6,) offset that goes (2,) metres `across` the table, and keeps the tool pointing down at `height`."""
    return tool.offset_to(Pose.of([*(tool.position[:2] + across), height], TOOL_DOWN))
