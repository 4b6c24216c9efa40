"""What a device must offer to plug in. A driver raises `DeviceError` when its device fails."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from robot_rl.core.pose import Pose
from robot_rl.core.spec import Gains
from robot_rl.core.state import Image


@dataclass(frozen=True, eq=False)
class ArmReport:
    """The tool's `pose` in the base frame, with its `twist` (6,) and `wrench` (6,) in tool axes, linear first.

    The wrench is the environment's on the robot. `fault` says why the arm ignores targets, if it does.
    """

    pose: Pose
    twist: ArrayLike
    wrench: ArrayLike
    joint_names: Sequence[str] = ()
    joint_positions: ArrayLike = ()
    joint_speeds: ArrayLike = ()
    joint_torques: ArrayLike = ()
    fault: str = ""


class Driver:
    """A plug-in is built with the `options` of its config as keyword arguments."""

    def close(self) -> None:
        """Release the device."""


class ArmDriver(Driver, ABC):
    """A compliant arm. No call may block for long: they all share one 50 Hz loop."""

    @abstractmethod
    def read(self) -> ArmReport | None:
        """The newest state, or None if there is none since the last call."""

    @abstractmethod
    def set_target(self, target: Pose) -> None:
        """Pull the tool towards a base-frame pose. Until the first call the arm must not move."""

    @abstractmethod
    def set_gains(self, gains: Gains) -> None:
        """Called before the first target, and when a reset with gains of its own begins or ends."""

    def release(self) -> None:
        """Another controller may now move the arm. Forget the target, and command nothing until the next."""

    def recover(self) -> None:
        """Try once to clear a fault, without moving. It is also called when there is none."""

    def zero_sensor(self) -> bool:
        """Zero the force sensor itself and return True, if the arm's own control acts on its readings.

        Otherwise a tare only subtracts the offset from the reports.
        """
        return False


class GripperDriver(Driver, ABC):
    """A gripper that is told to open or to close."""

    @abstractmethod
    def read(self) -> float | None:
        """The opening from 0 to 1, or None if there is none since the last call."""

    @abstractmethod
    def move(self, opening: float) -> bool:
        """Start to close (0) or open (1). False says that it is busy, and should be asked again."""


class CameraDriver(Driver, ABC):
    """A source of RGB frames. It is opened anew whenever it fails or stays silent for two seconds."""

    intrinsics: tuple[float, float, float, float] | None = None
    """fx, fy, cx and cy, as shares of the frame's width and height, if they are known."""

    @abstractmethod
    def read(self, timeout: float) -> tuple[Image, float] | None:
        """Wait up to `timeout` seconds for a new (H, W, 3) uint8 frame and its `time.time()`."""


class TeleopDriver(Driver, ABC):
    """An input device. It is opened anew whenever it fails."""

    @abstractmethod
    def read(self, tool: Pose | None) -> tuple[ArrayLike, Sequence[int]]:
        """Without waiting: six axes from -1 to 1 in REP-103 order, and each button as 0 or 1.

        `tool` is the arm's measured pose, while there is one.
        """
