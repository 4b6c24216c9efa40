"""Poses, twists and wrenches in a file's frames as our state, and target poses as our actions."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Unknown
from robot_rl.core.errors import DataError
from robot_rl.core.pose import Pose, from_rotvec, multiply
from robot_rl.core.settings import Settings
from robot_rl.core.spec import ArmSpec
from robot_rl.data.importing.gripper import Stroke

Axes = Literal["tool", "base"]
FARTHEST_TOOL = 10.0  # m from the base; beyond any arm
_FARTHEST_TARGET = 0.25  # m; the controller takes one further away for a mistake too


class ArmKeys(Settings):
    """The keys that a topic map and a column map share."""

    twist_axes: Axes = "tool"
    wrench_axes: Axes = "tool"
    wrench_sign: Literal[1, -1] = 1
    gripper_closed: float = 0.0
    gripper_open: float | None = None
    command_close: float | None = None
    command_open: float | None = None

    @property
    def stroke(self) -> Stroke | None:
        return None if self.gripper_open is None else Stroke(self.gripper_closed, self.gripper_open)

    def check_gripper(self) -> None:
        if self.gripper_open is None and "gripper_closed" in self.model_fields_set:
            raise ValueError("'gripper_closed' needs 'gripper_open'")
        if self.gripper_open == self.gripper_closed:
            raise ValueError("'gripper_open' and 'gripper_closed' must differ")
        if (self.command_close is None) != (self.command_open is None):
            raise ValueError("'command_close' and 'command_open' go together")
        if self.command_close is not None and self.command_close == self.command_open:
            raise ValueError("'command_close' and 'command_open' must differ")

    def to_grips(self, commands: NDArray) -> NDArray:
        """(T,): -1 at `command_close` and 1 at `command_open`. A value midway holds, and so does NaN, for none."""
        assert self.command_close is not None
        assert self.command_open is not None
        close, opened = self.command_close, self.command_open
        grips = np.nan_to_num(2 * (commands - close) / (opened - close) - 1)
        if np.abs(grips).max() > 1.5:
            raise DataError(
                f"its gripper commands run from {np.nanmin(commands):g} to {np.nanmax(commands):g}, "
                f"beyond its command_close of {close:g} and command_open of {opened:g}"
            )
        return grips.clip(-1, 1)


def from_euler(angles: NDArray) -> NDArray:
    """The quaternion of turns about the fixed x, y and z axes, in that order."""
    return reduce(multiply, [from_rotvec(turn) for turn in np.diag(angles)[::-1]])


def to_poses(values: NDArray, source: str | None) -> list[Pose]:
    """`values` (N, 7) are positions in metres and quaternions."""
    if np.abs(np.linalg.norm(values[:, 3:], axis=1) - 1).max() > 1e-2:
        raise DataError(f"{source} has an orientation that is no unit quaternion")
    if (farthest := np.abs(values[:, :3]).max()) > FARTHEST_TOOL:
        raise DataError(f"{source} has a position of {farthest:g}, which cannot be in metres")
    return [Pose(row[:3], row[3:]).normalised() for row in values]


def in_tool_axes(poses: Sequence[Pose], pairs: NDArray, axes: Axes) -> NDArray:
    """`pairs` (N, 6) are given along `axes`, at the first N poses."""
    if axes == "tool":
        return pairs
    return np.array([pose.to_own_axes(pair) for pose, pair in zip(poses, pairs, strict=False)])


def to_state(
    poses: Sequence[Pose], twists: NDArray | None, wrenches: NDArray | None, keys: ArmKeys
) -> tuple[NDArray, tuple[Unknown, ...]]:
    """(T + 1, 18), and which of its parts are zeros for want of values."""
    start, zeros = poses[0], np.zeros((len(poses), 6))
    parts = [
        np.array([start.to_own_axes(start.offset_to(pose)) for pose in poses]),
        zeros if twists is None else in_tool_axes(poses, twists, keys.twist_axes),
        zeros if wrenches is None else in_tool_axes(poses, keys.wrench_sign * wrenches, keys.wrench_axes),
    ]
    given: dict[Unknown, NDArray | None] = {"twist": twists, "wrench": wrenches}
    return np.hstack(parts), tuple(name for name, values in given.items() if values is None)


def offsets_to(poses: Sequence[Pose], targets: Sequence[Pose], source: str | None) -> NDArray:
    """(T, 6): from each pose to its target, in m and rad along the tool's axes."""
    offsets = np.array([pose.to_own_axes(pose.offset_to(to)) for pose, to in zip(poses, targets, strict=False)])
    if (farthest := np.linalg.norm(offsets[:, :3], axis=1).max()) > _FARTHEST_TARGET:
        raise DataError(f"a target of {source} is {farthest:.2f} m from the tool. Are they of one tool, in one frame?")
    return offsets


def to_actions(offsets: NDArray, arm: ArmSpec) -> NDArray:
    """The inverse of `action_to_target`."""
    return offsets / np.repeat([arm.action_scale.translation, arm.action_scale.rotation], 3)
