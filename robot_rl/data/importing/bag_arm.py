"""A bag's topics as one arm."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.spec import ArmSpec
from robot_rl.data.importing.arm_state import offsets_to, to_actions, to_poses, to_state
from robot_rl.data.importing.gripper import GripperTrack
from robot_rl.data.importing.recording import ArmTrack
from robot_rl.data.importing.topic_map import TopicMap


def to_arm(
    topics: TopicMap,
    vectors: Mapping[str, NDArray],
    commands: NDArray,
    gripper_targets: NDArray,
    frame_ids: Mapping[str, str],
    joints: tuple[str, ...],
    arm: ArmSpec,
) -> ArmTrack:
    """`gripper_targets` (T,) is the position asked for in each step, or NaN. `joints` are those of `gripper`."""
    poses = to_poses(vectors["pose"], topics.pose)
    state, unknown = to_state(poses, vectors.get("twist"), vectors.get("wrench"), topics)
    grips = None
    if topics.command:
        frames = [frame_ids.get(topic or "") for topic in (topics.pose, topics.command)]
        if all(frames) and frames[0] != frames[1]:
            raise DataError(f"{topics.pose} is in the frame '{frames[0]}', and {topics.command} in '{frames[1]}'")
        axes = to_actions(offsets_to(poses, to_poses(commands, topics.command), topics.command), arm)
    elif commands.shape[1] in (6, 7):
        axes, grips = commands[:, :6], commands[:, 6] if commands.shape[1] == 7 else None
    else:
        raise DataError(f"{topics.action} has {commands.shape[1]} values, and an arm's action has 6 or 7")
    gripper = _gripper(topics, vectors["gripper"], joints) if topics.gripper and arm.gripper else None
    targets = gripper_targets if topics.gripper_command and grips is None else None
    if topics.command_open is not None and (asked := grips if targets is None else targets) is not None:
        grips, targets = topics.to_grips(asked), None
    return ArmTrack(state, axes, poses[0], gripper, grips, targets, unknown, warnings=_doubts(topics, frame_ids, arm))


def _doubts(topics: TopicMap, frame_ids: Mapping[str, str], arm: ArmSpec) -> tuple[str, ...]:
    """Drivers label frames loosely, so a label that contradicts the default is pointed out and not followed."""
    doubts, base = [], frame_ids.get(topics.pose or "")
    for key, topic in (("twist_axes", topics.twist), ("wrench_axes", topics.wrench)):
        if topic and base and frame_ids.get(topic) == base and key not in topics.model_fields_set:
            doubts.append(
                f"{topic} names the base frame '{base}', and is read along the tool's axes. "
                f"Write '{key}: base' or '{key}: tool' in the topic map."
            )
    if topics.gripper and not arm.gripper:
        doubts.append(f"{topics.gripper} is left out, because task.gripper is false.")
    return tuple(doubts)


def _gripper(topics: TopicMap, positions: NDArray, joints: tuple[str, ...]) -> GripperTrack:
    """Fingers that mirror each other are one gripper."""
    if not np.allclose(positions, positions[:, :1], atol=1e-3):
        choice = f"Name one with gripper_joint: {', '.join(joints)}" if joints else "It takes one value"
        raise DataError(f"{topics.gripper}, the map's 'gripper', has {positions.shape[1]} different values. {choice}")
    return GripperTrack(str(topics.gripper), positions[:, 0], topics.stroke, joints[0] if joints else "")
