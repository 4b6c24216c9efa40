"""What gym-hil's pick task needs: a state of unit scale, and a scripted expert."""

import numpy as np
from numpy.typing import NDArray

_HOME = np.array([0.0, 0.195, 0.0, -2.43, 0.0, 2.62, 0.785])  # rad
_TABLE = np.array([0.4, 0.0, 0.1])  # m: the middle of the space in which the task plays
_ANGLE, _SPEED, _PLACE, _OFFSET = 0.5, 1.0, 0.1, 0.05  # rad, rad/s, m, m
_CLOSED = 255.0
_STEP = 0.025  # m, at an action of 1
_OPEN, _CLOSE = 0.0, 2.0


def state(observation: dict[str, NDArray]) -> NDArray:
    """Joints, their speeds, the gripper's command, the tool, the cube, and the offset from the tool to the cube."""
    arm, cube = observation["agent_pos"], observation["environment_state"]
    tool = arm[15:]
    return np.concatenate(
        [
            (arm[:7] - _HOME) / _ANGLE,
            arm[7:14] / _SPEED,
            [2 * arm[14] / _CLOSED - 1],
            (tool - _TABLE) / _PLACE,
            (cube - _TABLE) / _PLACE,
            (cube - tool) / _OFFSET,
        ]
    )


def expert(observation: dict[str, NDArray]) -> NDArray:
    """Come down on the cube, close and lift. It has no memory, so a policy can copy it from the same state."""
    arm, cube = observation["agent_pos"], observation["environment_state"]
    offset = cube - arm[15:]
    if arm[14] > _CLOSED / 2 and np.linalg.norm(offset) < 0.03:
        return np.array([0.0, 0.0, 1.0, _CLOSE])
    there = np.linalg.norm(offset) < 0.01
    offset[2] += min(0.06, 2 * max(0.0, float(np.linalg.norm(offset[:2])) - 0.01))  # stay clear until above it
    # The arm lags behind its target, so asking for the whole offset would overshoot.
    return np.append((0.4 * offset / _STEP).clip(-1, 1), _CLOSE if there else _OPEN)
