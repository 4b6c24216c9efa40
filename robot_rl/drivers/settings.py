"""The settings of devices."""

import os
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, PositiveFloat, model_validator

from robot_rl.core.settings import Quaternion, Settings, Vector3
from robot_rl.core.units import Kilograms, MetresPerSecond, Newtons, Plausible, Unit

Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
# Absolute, because nodes run in another folder, and so may a later resume.
FilePath = Annotated[str, Field(min_length=1), AfterValidator(lambda path: os.path.abspath(os.path.expanduser(path)))]
JointPosition = Annotated[float, Unit("in the joint's unit"), Plausible(-10_000, 10_000)]
_NEEDS = {"plugin": "driver", "video": "path", "opencv": "path"}
_NEEDS |= dict.fromkeys(("topic", "joy", "robotiq", "action", "trajectory"), "topic")


class DeviceSettings(Settings):
    """What every device has. With `kind: plugin`, `driver` names a class as `module:Class`."""

    kind: str
    driver: str | None = Field(None, pattern=r"^[\w.]+:\w+$")
    """A plug-in, as `module:Class`."""
    options: dict[str, Any] = {}
    """The plug-in's arguments."""

    @model_validator(mode="after")
    def _check_kind(self) -> "DeviceSettings":
        if (key := _NEEDS.get(self.kind)) and getattr(self, key) is None:
            raise ValueError(f"kind '{self.kind}' needs '{key}'")
        if self.driver and self.kind != "plugin":
            raise ValueError(f"'driver' needs kind 'plugin', not '{self.kind}'")
        return self


class Mount(Settings):
    """Where a camera is, for `robot_description`. Its frame has z forwards, and y down the picture."""

    link: str = Field(min_length=1)
    """The link that carries the camera."""
    position: Annotated[Vector3, Unit("m"), Plausible(-10, 10)] = (0.0, 0.0, 0.0)
    """The lens, in that link's frame."""
    orientation: Quaternion = (0.0, 0.0, 0.0, 1.0)
    """The optical frame's turn from that link."""


class SourceSettings(DeviceSettings):
    """One camera."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # a serial looks like a number

    kind: Literal["realsense", "opencv", "video", "topic", "plugin"]
    """How the camera is read."""
    serial: str | None = None
    """Which RealSense."""
    path: FilePath | None = None
    """The device or the video file."""
    topic: Topic | None = None
    """The image topic."""
    reliable: bool = False
    """Subscribe to `topic` reliably."""
    width: int = Field(640, ge=16, le=4096)
    """In pixels."""
    height: int = Field(480, ge=16, le=4096)
    """In pixels."""
    fps: Annotated[int, Unit("Hz")] = Field(30, ge=1, le=120)
    """Frames a second."""
    exposure_us: Annotated[PositiveFloat, Unit("µs"), Plausible(1, 1e6)] | None = None
    """Automatic, unless it is given."""
    white_balance: Annotated[PositiveFloat, Unit("K"), Plausible(1000, 15000)] | None = None
    """Automatic, unless it is given."""
    mount: Mount | None = None


class FrankaSettings(Settings):
    """What is sent to a Franka before it moves. The tool is relative to the end effector that Desk has."""

    model: Literal["fr3", "panda"] = "fr3"
    """Which arm it is."""
    realtime: bool = True
    """Require a real-time kernel."""
    payload_mass: Kilograms = Field(0.0, ge=0, le=3)
    """The load beyond Desk's end effector."""
    payload_centre: Annotated[Vector3, Unit("m"), Plausible(-0.5, 0.5)] = (0.0, 0.0, 0.0)
    """Its centre of mass, in the flange's frame."""
    payload_inertia: Annotated[Vector3, Unit("kg m²"), Plausible(0, 1)] = (1e-3, 1e-3, 1e-3)
    """The diagonal of its inertia."""
    tool_position: Annotated[Vector3, Unit("m"), Plausible(-1, 1)] = (0.0, 0.0, 0.0)
    """The tool's offset from Desk's end effector."""
    tool_orientation: Quaternion = (0.0, 0.0, 0.0, 1.0)
    """The tool's turn from Desk's end effector."""
    collision_wrench: Annotated[tuple[PositiveFloat, ...], Unit("N and Nm"), Plausible(1, 300)] = Field(
        (50.0, 50.0, 50.0, 20.0, 20.0, 20.0), min_length=6, max_length=6
    )
    """The reflex's thresholds on six axes."""
    collision_torques: Annotated[tuple[PositiveFloat, ...], Unit("Nm"), Plausible(1, 200)] = Field(
        (40.0, 40.0, 36.0, 36.0, 12.0, 12.0, 12.0), min_length=7, max_length=7
    )
    """The reflex's thresholds on seven joints."""


class BridgeSettings(Settings):
    """The topics of a ros2_control controller that runs elsewhere."""

    controller: Topic
    """The node whose parameters are the gains."""
    target: Topic
    """The topic of its target pose."""
    pose: Topic
    """The topic of the measured pose."""
    wrench: Topic
    """The topic of the measured wrench."""
    wrench_sign: Literal[1, -1]
    """-1 if it reports what the robot exerts."""
    wrench_axes: Literal["tool", "base"]
    """The axes in which it reports the wrench."""
    joint_states: Topic
    """The topic of the joints."""
    joints: tuple[str, ...] = Field(max_length=16)
    """The arm's joints, by name."""
    recover: tuple[Topic, ...] = Field((), max_length=8)
    """Trigger services to call in order, to recover."""


class Ros2ControlSettings(Settings):
    """The topics of an arm under a stock joint controller."""

    controller: Topic = "/joint_trajectory_controller"
    """The node of a trajectory or a forward position controller."""
    description: Topic = "/robot_description"
    """The topic of the URDF, unless `robot.urdf` is given."""
    joint_states: Topic = "/joint_states"
    """The topic of the joints."""
    wrench: Topic | None = None
    """The topic of a force sensor at the tool, if there is one."""


class ServoBusSettings(Settings):
    """Where an SO-101 is plugged in."""

    port: str = Field("/dev/ttyACM0", pattern="^/")
    """Its serial port. Those in `/dev/serial/by-id` keep their names."""
    calibration: FilePath | None = None
    """Its file from `lerobot-calibrate`, unless LeRobot has only one."""


class GripperSettings(DeviceSettings):
    """The gripper. `open` and `closed` are in the units of `joint`."""

    kind: Literal["none", "franka", "robotiq", "action", "trajectory", "topic", "so101", "plugin"] = "none"
    """How the gripper is driven."""
    force: Newtons = Field(30.0, gt=0, le=235)
    """Of a grasp."""
    speed: MetresPerSecond = Field(0.1, gt=0, le=1)
    """Of the fingers."""
    topic: Topic | None = None
    """Where a ROS gripper takes commands."""
    joint_states: Topic = "/joint_states"
    """Where it reports its joint."""
    joint: str = "robotiq_85_left_knuckle_joint"
    """That joint's name."""
    open: JointPosition = 0.0
    """That joint's position when open."""
    closed: JointPosition = 0.79
    """That joint's position when closed."""

    @model_validator(mode="after")
    def _check(self) -> "GripperSettings":
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        return self

    def _implausible(self) -> Iterator[tuple[str, str]]:
        for name in ("open", "closed"):
            if self.kind == "robotiq" and abs(getattr(self, name)) > 1.6:
                yield name, "a Robotiq's joint is in rad, or in m for a Hand-E, and not in degrees or counts"
