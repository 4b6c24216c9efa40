"""From sticks to actions, and from actions to target poses."""

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.pose import Array, Pose
from robot_rl.core.spec import ActionScale, ArmSpec, Columns
from robot_rl.core.state import Command

_GRIPPER_THRESHOLD = 0.5
FULLY_OPEN = 0.95
"""A gripper at less is closed, be it on a wide part, or on its way."""
LOOKS_OPEN = 0.75
"""Some grippers read far less than 1 when open. One above this is taken for open, until more is known."""
_OPEN_MARGIN = 0.05


def action_to_target(action: NDArray, pose: Pose, scale: ActionScale) -> Pose:
    """The base-frame target for a (6,) action in the tool axes of the measured `pose`."""
    offset = action.astype(np.float64) * np.repeat([scale.translation, scale.rotation], 3)
    return pose.moved(pose.to_parent_axes(offset))


def action_to_command(action: NDArray, arm: ArmSpec, columns: Columns, pose: Pose, start: Pose) -> Command:
    """One arm's part of a whole action, with its tool at `pose` in an episode that began at `start`."""
    opening = None if columns.grip is None else action_to_gripper(action[columns.grip])
    if arm.wrench:
        return Command(start, opening, action[columns.axes] * np.array([*arm.wrench.force, *arm.wrench.torque]))
    return Command(action_to_target(action[columns.axes], pose, arm.action_scale), opening)


def stick_to_action(axes: Array, pose: Pose) -> NDArray[np.float32]:
    """The action that moves the tool as a stick's (6,) base-frame `axes` ask."""
    halves = pose.to_own_axes(axes).reshape(2, 3)
    # Scale rather than clip, so that a full diagonal push keeps its direction.
    halves /= np.maximum(1.0, np.abs(halves).max(axis=1, keepdims=True))
    return halves.ravel().astype(np.float32)


def action_to_gripper(value: float) -> float | None:
    """The opening that an action's gripper value asks for: 0 closes, 1 opens, and None leaves it alone."""
    return None if abs(value) <= _GRIPPER_THRESHOLD else float(value > 0)


def press_to_action(press: str, opening: float) -> float:
    """The gripper value for a button. A gripper that holds a wide part is not fully open, so it opens."""
    if press == "gripper":
        press = "close" if opening > FULLY_OPEN else "open"
    return {"close": -1.0, "open": 1.0, "": 0.0}[press]


class GripperToggle:
    """One button for both ways. It reverses the last command, since no reading tells open from a wide part."""

    def __init__(self) -> None:
        self._commanded: float | None = None
        self._opening = self._widest = 0.0

    def forget(self) -> None:
        """Something else, such as a reset, may have moved the fingers."""
        self._commanded = None

    def note_command(self, opening: float | None) -> None:
        if opening is not None:
            self._commanded = opening

    def note_reading(self, opening: float) -> None:
        self._opening = opening
        if self._commanded == 1:
            self._widest = max(self._widest, opening)

    def action(self, press: str) -> float:
        """The gripper value for a press of `close`, `open` or `gripper`, or for none."""
        if self._commanded is not None:
            return press_to_action(press, self._commanded)
        open_above = self._widest - _OPEN_MARGIN if self._widest > _GRIPPER_THRESHOLD else LOOKS_OPEN
        return press_to_action(press, float(self._opening > open_above))
