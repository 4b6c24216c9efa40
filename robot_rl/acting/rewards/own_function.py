"""A user's own function as a source of reward."""

import traceback
from dataclasses import dataclass

import numpy as np

from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.plugins import find
from robot_rl.core.pose import Array, Pose
from robot_rl.core.state import Image, Reading


@dataclass(frozen=True, eq=False)
class RewardInput:
    """One step, as a reward function sees it. The arrays are its own to change."""

    pose: Pose
    """Of the tool, in the base frame."""
    twist: Array
    """(6,) in tool axes, in m/s and rad/s."""
    wrench: Array
    """(6,) in tool axes, in N and Nm: the environment's on the robot."""
    opening: float | None
    """From 0, closed, to 1, open. None without `task.gripper`."""
    images: dict[str, Image]
    """Each view, as (H, W, 3) uint8 RGB."""


class OwnFunction:
    """Calls `file.py:name` or `module:name` for one arm, and turns its faults into errors that name them."""

    def __init__(self, name: str, arm: int) -> None:
        self._name, self._arm, self._function = name, arm, find(name, "reward function")
        if not callable(self._function):
            raise ConfigError(f"The reward function {name} does not exist, or is no function.")

    def __call__(self, reading: Reading) -> bool:
        arm, images = reading.arms[self._arm], {name: image.copy() for name, image in reading.images.items()}
        pose = Pose.of(arm.pose.as_list()[:3], arm.pose.as_list()[3:])
        try:
            answer = self._function(RewardInput(pose, arm.twist.copy(), arm.wrench.copy(), arm.opening, images))
        except Exception as error:  # the user's code may raise anything
            frames = traceback.extract_tb(error.__traceback__)[1:]
            own = [frame for frame in frames if frame.filename == frames[0].filename]
            line = f" in line {own[-1].lineno}" if own else ""
            raise RobotRLError(
                f"The reward function {self._name} raised {type(error).__name__}{line}: {error}"
            ) from error
        if not isinstance(answer, bool | np.bool_):
            raise RobotRLError(f"The reward function {self._name} must return True or False, not {answer!r:.60}.")
        return bool(answer)
