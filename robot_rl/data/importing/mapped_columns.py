"""Reads a recording as a column map says."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.pose import Pose, from_rotvec
from robot_rl.core.spec import STATE, ArmSpec
from robot_rl.data.importing.arm_state import from_euler, in_tool_axes, offsets_to, to_actions, to_poses, to_state
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.gripper import GripperTrack
from robot_rl.data.importing.joint_space import tool_poses
from robot_rl.data.importing.recording import ArmTrack, Recording, to_flags

_METRES = {"m": 1.0, "mm": 1e-3}
_NO_TURN = np.array([0.0, 0.0, 0.0, 1.0])
_LARGEST_ANGLE = 4 * np.pi  # an angle that is not wrapped may pass a full turn


def apply_map(columns: ColumnMap, found: Recording, orientation: NDArray | None) -> Recording:
    """`orientation` is the task's for its tool, which stands in where the map has none."""
    steps = len(found.actions)
    changes: dict[str, Any] = {}
    for key, field in (("reward", "rewards"), ("success", "successes"), ("takeover", "takeovers")):
        if getattr(columns, key):
            values = columns.select(key, found.columns, steps, (1,))[:, 0]
            changes[field] = values if key == "reward" else to_flags(values, getattr(columns, key)[0])
        elif key in columns.model_fields_set:
            changes[field] = None
    if columns.state:
        changes |= {"vectors": {STATE: columns.select("state", found.columns, steps + 1)}, "to_arm": None}
    if columns.describes_arm:
        changes["to_arm"] = partial(_to_arm, columns, found, orientation)
    elif columns.action:
        changes |= {"actions": columns.select("action", found.columns, steps), "to_arm": None}
    mapped = replace(found, **changes)
    return mapped if columns.command_open is None or columns.describes_arm else _with_our_commands(columns, mapped)


def _with_our_commands(columns: ColumnMap, found: Recording) -> Recording:
    """For a map that gives the commands' values alone. The command is then the last of one arm's seven."""
    if (size := found.actions.shape[1]) != 7:
        raise DataError(f"its action has {size} values, not 7, so the map needs 'position' and 'gripper_command'")
    grips, to_arm = columns.to_grips(found.actions[:, 6]), found.to_arm
    return replace(
        found,
        actions=np.column_stack([found.actions[:, :6], grips]),
        to_arm=(lambda arm: replace(to_arm(arm), grips=grips)) if to_arm else None,
    )


def _to_arm(columns: ColumnMap, found: Recording, orientation: NDArray | None, arm: ArmSpec) -> ArmTrack:
    steps, in_base = len(found.actions), columns.pose_frame == "base"
    if columns.joints:
        poses = tool_poses(columns, found, "joints", steps + 1)
    else:
        fixed = np.tile(orientation if in_base and orientation is not None else _NO_TURN, (steps + 1, 1))
        poses = _poses(columns, found, "position", "orientation", fixed)
    twists, wrenches = (_pairs(columns, found, key, steps + 1) for key in ("twist", "wrench"))
    state, unknown = to_state(poses, twists, wrenches, columns)
    gripper = grips = None
    if columns.gripper:
        positions = columns.select("gripper", found.columns, steps + 1, (1,))[:, 0]
        gripper = GripperTrack(columns.gripper[0], positions, columns.stroke)
    if columns.gripper_command:
        grips = columns.to_grips(columns.select("gripper_command", found.columns, steps, (1,))[:, 0])
    axes = to_actions(_offsets(columns, found, poses), arm)
    given = ("columns",) if columns.orientation or columns.joints else ("columns", "orientation")
    return ArmTrack(state, axes, poses[0] if in_base else None, gripper, grips, unknown=unknown, given=given)


def _poses(columns: ColumnMap, found: Recording, position: str, orientation: str, fallback: NDArray) -> list[Pose]:
    """One for each of the quaternions in `fallback`."""
    count, form, quaternions = len(fallback), columns.orientation_as, fallback
    positions = columns.select(position, found.columns, count, (3,)) * _METRES[columns.position_unit]
    if getattr(columns, orientation) and form in ("xyzw", "wxyz"):
        values = columns.select(orientation, found.columns, count, (4,))
        quaternions = values if form == "xyzw" else np.roll(values, -1, axis=1)
    elif getattr(columns, orientation):
        values = columns.select(orientation, found.columns, count, (3,))
        if (largest := np.abs(values).max()) > _LARGEST_ANGLE:
            raise DataError(f"the map's '{orientation}' reaches {largest:g}, which cannot be in radians")
        quaternions = np.array([from_euler(row) if form == "euler" else from_rotvec(row) for row in values])
    return to_poses(np.hstack([positions, quaternions]), f"the map's '{position}' and '{orientation}'")


def _pairs(columns: ColumnMap, found: Recording, key: str, count: int) -> NDArray | None:
    """(count, 6). Three values are the linear half."""
    if not getattr(columns, key):
        return None
    values = columns.select(key, found.columns, count, (3, 6))
    return np.pad(values, ((0, 0), (0, 6 - values.shape[1])))


def _offsets(columns: ColumnMap, found: Recording, poses: list[Pose]) -> NDArray:
    """(T, 6): the motion that each step asked for, in m and rad along the tool's axes."""
    actions = _pairs(columns, found, "action", len(found.actions))
    if columns.target_joints:
        targets = tool_poses(columns, found, "target_joints", len(found.actions))
        return offsets_to(poses, targets, "the map's 'target_joints'")
    if actions is None:
        unturned = np.array([pose.quaternion for pose in poses[:-1]])
        targets = _poses(columns, found, "target_position", "target_orientation", unturned)
        return offsets_to(poses, targets, "the map's 'target_position'")
    if columns.rotation_scale is None and actions[:, 3:].any():
        raise DataError("the map's 'action' turns the tool, so it needs 'rotation_scale'")
    assert columns.action_axes  # checked with the map
    scales = np.repeat([columns.translation_scale or 0.0, columns.rotation_scale or 0.0], 3)
    return in_tool_axes(poses, actions * scales, columns.action_axes)
