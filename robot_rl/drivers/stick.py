"""From a device's raw axes to those of `teleop/joy`."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt

from robot_rl.control.teleop import Buttons
from robot_rl.core.pose import Array, Pose
from robot_rl.core.units import Factor, Plausible, Seconds
from robot_rl.drivers.settings import DeviceSettings, ServoBusSettings, Topic

_HALF_TURN = np.array([-1, -1, 1, -1, -1, 1])


class TeleopSettings(DeviceSettings):
    """Who is expected on `teleop/joy`, and how a device's axes get there. A person may take over with any kind."""

    kind: Literal["simulated", "external", "none", "console", "spacemouse", "joy", "leader", "plugin"]
    """Who is expected to intervene."""
    timeout: Seconds = Field(0.2, ge=0.05, le=2)
    """Older input is zero, and stops the arm. It is 0.15 for a SpaceMouse."""
    buttons: Buttons = Buttons()
    dead_zone: Factor = Field(0.05, ge=0, le=0.9)
    """The share of each axis that counts as zero."""
    scale: Annotated[tuple[Factor, ...], Plausible(-100, 100)] = Field((1.0,) * 6, min_length=6, max_length=6)
    """For each of six axes. A negative scale inverts an axis, and 0 locks it."""
    frame: Literal["base", "facing", "tool"] = "base"
    """`facing` is the base's frame turned half round."""
    devices: int = Field(1, ge=1, le=4)
    """SpaceMice that must be connected."""
    ports: tuple[str, ...] = Field((), max_length=4)
    """The SpaceMice to use, in order, as `doctor` names their ports. Unless it is given, all."""
    topic: Topic | None = None
    """The topic of kind `joy`."""
    axes: tuple[NonNegativeInt | None, ...] = Field((0, 1, 2, 3, 4, 5), min_length=6, max_length=6)
    """That topic's axis for each of ours, or null."""
    leader: ServoBusSettings = ServoBusSettings(port="/dev/ttyACM1")

    @property
    def has_node(self) -> bool:
        """Whether our teleop node reads a device."""
        return self.kind in ("spacemouse", "joy", "leader", "plugin")

    def pick(self, joy_axes: Sequence[float]) -> list[float]:
        """Our six axes among those of another Joy topic. Raises `IndexError` if it has too few."""
        return [0.0 if index is None else joy_axes[index] for index in self.axes]

    def shape(self, raw: ArrayLike, tool: Pose | None) -> Array:
        """Six axes from -1 to 1 in the base frame. They rise from zero at the edge of the dead zone."""
        axes = np.asarray(raw, np.float64)
        if axes.shape != (6,) or not np.isfinite(axes).all():
            return np.zeros(6)
        axes = np.sign(axes) * (np.abs(axes).clip(self.dead_zone, 1) - self.dead_zone) / (1 - self.dead_zone)
        axes = axes * self.scale
        if self.frame == "tool":
            axes = tool.to_parent_axes(axes) if tool else np.zeros(6)
        return (axes * _HALF_TURN if self.frame == "facing" else axes).clip(-1, 1)
