"""The settings of a cell's arm and cameras."""

import re
from typing import Literal

from pydantic import Field, model_validator

from robot_rl.core.errors import unknown_choice
from robot_rl.core.settings import ROS_NAME, Settings
from robot_rl.core.spec import STATE, WHOLE_FRAME, CameraSpec, CropBox
from robot_rl.core.units import Seconds
from robot_rl.drivers.settings import (
    BridgeSettings,
    DeviceSettings,
    FrankaSettings,
    GripperSettings,
    Ros2ControlSettings,
    ServoBusSettings,
    SourceSettings,
)
from robot_rl.twin.settings import TwinSettings

BRIDGED = ("crisp", "ur")
"""The robots whose Cartesian controller runs under ros2_control."""
JOINT_ARMS = ("ros2_control", "so101")
"""The robots that take joint positions."""


class RobotSettings(DeviceSettings, TwinSettings):
    """Which arm to drive. A command starts its nodes, unless it is a `cell` that is already running."""

    kind: Literal["twin", "cell", "franka", "crisp", "ur", "ros2_control", "so101", "plugin"]
    """`cell` joins one that is running."""
    attended: bool = True
    """A person starts the arm, and confirms after each fault. It is false on the twin."""
    base_frame: str = Field("base", min_length=1)
    """The name of the base's frame."""
    tool_frame: str = Field("tool", min_length=1)
    """The name of the tool's frame."""
    connect_timeout: Seconds = Field(60.0, gt=0, le=3600)
    """The wait for topics."""
    patience: Seconds = Field(3600.0, gt=0, le=86400)
    """The wait for a person."""
    scene_node: str | None = Field(None, pattern=rf"^{ROS_NAME}$")
    """The node that lays out the scene; `twin` on the twin."""
    host: str | None = Field(None, pattern=r"^[A-Za-z0-9_.-]{1,253}$")
    """The Franka's address."""
    tare: bool = True
    """Zero a real arm's wrench at the start and after each reset."""
    urdf: str | None = Field(None, min_length=1)
    """A real arm's URDF, as a path or `so101`. `base_frame` and `tool_frame` are links of it."""
    franka: FrankaSettings = FrankaSettings()
    bridge: BridgeSettings | None = None
    ros2_control: Ros2ControlSettings = Ros2ControlSettings()
    so101: ServoBusSettings = ServoBusSettings()
    gripper: GripperSettings = GripperSettings()

    @model_validator(mode="after")
    def _check(self) -> "RobotSettings":
        if "franka" in (self.kind, self.gripper.kind) and not self.host:
            raise ValueError("a Franka needs robot.host, the address at which Desk is served")
        if self.kind in BRIDGED and not self.bridge:
            raise ValueError(f"kind '{self.kind}' needs 'bridge'; robot={self.kind} brings one")
        if self.gripper.kind == "so101" and self.kind != "so101":
            raise ValueError("an SO-101's gripper is on its arm's bus, so it needs robot=so101")
        if self.switches_on and self.kind != "twin":
            raise ValueError(f"switches such as robot.{self.switches_on[0]} need kind 'twin', not '{self.kind}'")
        return self

    @property
    def has_driver(self) -> bool:
        """Whether our arm node drives something that may be real."""
        return self.kind not in ("twin", "cell")


class Crop(Settings):
    """The part of which camera a view shows. Without `source`, the camera has the view's name."""

    source: str | None = Field(None, pattern=rf"^{ROS_NAME}$")
    """The view's camera, if that has another name."""
    box: CropBox = WHOLE_FRAME
    """Left, top, right and bottom, as shares of the frame."""


class CameraSettings(Settings):
    """The policy's views, which are square RGB images on `camera/<name>/image_raw`, and the cameras behind them."""

    names: tuple[str, ...] = Field(max_length=4)
    """Up to four views."""
    size: int = Field(64, ge=16, le=256)
    """Their side in pixels."""
    timeout: Seconds = Field(0.2, ge=0.05, le=5)
    """Silence that stops the arm; at least two periods count."""
    keep_video: bool = True
    """Keep uncropped video beside the episodes."""
    crops: dict[str, Crop] = {}
    sources: dict[str, SourceSettings] = {}

    @model_validator(mode="after")
    def _check(self) -> "CameraSettings":
        names = self.names
        if len({STATE, *names}) <= len(names) or not all(re.fullmatch(ROS_NAME, n) for n in (*names, *self.sources)):
            raise ValueError(f"names must be distinct ROS names, and not '{STATE}'")
        for name in self.crops.keys() - set(names):
            raise unknown_choice("view in camera.crops", name, names)
        return self

    @property
    def views(self) -> dict[str, CameraSpec]:
        crops = {name: self.crops.get(name, Crop()) for name in self.names}
        return {
            name: CameraSpec(
                height=self.size, width=self.size, source=None if crop.source == name else crop.source, crop=crop.box
            )
            for name, crop in crops.items()
        }

    @property
    def used_sources(self) -> dict[str, SourceSettings]:
        """The cameras that some view is cut from."""
        used = {view.source or name for name, view in self.views.items()}
        return {name: source for name, source in self.sources.items() if name in used}
