"""A recording's numbers in the layout of an arm's task."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Unknown
from robot_rl.core.errors import DataError
from robot_rl.core.spec import Spec
from robot_rl.data.importing.gripper import PRESS, GripperScale, GripperTrack
from robot_rl.data.importing.recording import ArmTrack, Recording

_LARGEST_DELTA = 3.0  # turning a full action into other axes lengthens it, but not by this much
_PARTLY = 0.15  # of the stroke, from either end
_MAP_IT = "Say what its numbers mean with columns=FILE.yaml, or leave task= out to import it as it is"


@dataclass
class Numbers:
    """A state (T + 1, n) and actions (T, m), with what the file did not say about them."""

    state: NDArray
    actions: NDArray
    start_pose: list[float] = field(default_factory=list)
    unknown: set[Unknown] = field(default_factory=set)
    given: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def one_arm(found: Recording, spec: Spec, scale: GripperScale) -> Numbers:
    """For a recording whose format or map says what its numbers mean."""
    arm, *others = spec.arms.values()
    if others or spec.two_way or arm.wrench:
        raise DataError("its format gives one arm that follows poses one way, and the task is not of that kind")
    assert found.to_arm
    track = found.to_arm(arm)
    state, actions, warnings = track.state, track.axes, list(track.warnings)
    if arm.gripper:
        if track.gripper is None:
            raise DataError("it lacks the gripper's opening, and task.gripper is true")
        grips = _grips(track, track.gripper, scale)
        openings = scale.openings(track.gripper, grips)
        _require_our_commands(grips, openings, "Give command_close and command_open in a map")
        state, actions = np.column_stack([state, openings]), np.column_stack([actions, grips])
        if track.gripper_targets is not None:
            asked = scale.stroke_of(track.gripper).opening(track.gripper_targets)
            if ((asked > _PARTLY) & (asked < 1 - _PARTLY)).any():
                warnings.append(
                    "The task's gripper only opens or closes, so a command between the two is taken as the nearer. "
                    "command_close and command_open in the topic map can name the two that were meant."
                )
    elif _commands_gripper(track):
        raise DataError("it moves a gripper, and task.gripper is false")
    elif track.gripper and np.ptp(track.gripper.positions) > _PARTLY * np.abs(track.gripper.positions).max():
        warnings.append(f"{track.gripper.source} moves, and is left out because task.gripper is false.")
    unknown: set[Unknown] = {*track.unknown} if track.start else {*track.unknown, "start_pose"}
    return Numbers(state, actions, track.start.as_list() if track.start else [], unknown, list(track.given), warnings)


def same_layout(state: NDArray, actions: NDArray, spec: Spec, scale: GripperScale) -> Numbers:
    """The format does not say what its numbers mean, so only the task's own layout can be taken."""
    if (state.shape[1], actions.shape[1]) != (spec.state_size, spec.action_size):
        raise DataError(
            f"its state has {state.shape[1]} values and its action {actions.shape[1]}, and the task's have "
            f"{spec.state_size} and {spec.action_size}. {_MAP_IT}"
        )
    if (largest := np.abs(actions[:, spec.axis_columns]).max()) > _LARGEST_DELTA:
        raise DataError(f"its actions reach {largest:g}, and the task's are steps from -1 to 1. {_MAP_IT}")
    state = state.copy()
    for _, columns in spec.layout:
        if columns.opening is None:
            continue
        grips = actions[:, columns.grip]
        track = GripperTrack(f"value {columns.opening} of the state", state[:, columns.opening])
        state[:, columns.opening] = openings = scale.openings(track, grips)
        _require_our_commands(grips, openings, _MAP_IT, largest=1.001)
    return Numbers(state, actions, unknown={"start_pose"}, given=["layout"])


def within_reach(actions: NDArray, spec: Spec) -> tuple[NDArray, int]:
    """The actions from -1 to 1, and how many were longer. They are scaled, so that a motion keeps its direction."""
    actions, axes = actions.copy(), spec.axis_columns
    halves = actions[:, axes].reshape(len(actions), -1, 3)
    excess = np.maximum(1.0, np.abs(halves).max(axis=2, keepdims=True))
    actions[:, axes] = (halves / excess).reshape(len(actions), -1)
    return actions.clip(-1, 1), int((excess > 1.001).any(axis=(1, 2)).sum())


def _grips(track: ArmTrack, gripper: GripperTrack, scale: GripperScale) -> NDArray:
    if track.gripper_targets is not None:
        asked = scale.stroke_of(gripper).opening(track.gripper_targets)
        return np.select([asked > 0.5, asked <= 0.5], [1.0, -1.0], default=0.0)
    if track.grips is None:
        raise DataError("it lacks the gripper's commands, and task.gripper is true")
    return track.grips


def _require_our_commands(grips: NDArray, openings: NDArray, next_step: str, largest: float = 1.5) -> None:
    """Others write 0 for close, with 1 or 2 for open, and we would read that 0 as a hold."""
    closes_unasked = False
    if grips.min() >= 0 and grips.max() > PRESS:
        since_told_to_open = openings[np.argmax(grips > PRESS) :]
        closes_unasked = (np.maximum.accumulate(since_told_to_open) - since_told_to_open).max() > PRESS
    if closes_unasked or np.abs(grips).max() > largest:
        raise DataError(
            f"its gripper commands run from {grips.min():g} to {grips.max():g}, "
            f"and the task's are -1 to close, 0 to hold and 1 to open. {next_step}"
        )


def _commands_gripper(track: ArmTrack) -> bool:
    if track.gripper_targets is not None:
        return not np.isnan(track.gripper_targets).all()
    return track.grips is not None and bool(np.abs(track.grips).max() > PRESS)
