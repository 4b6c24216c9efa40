"""The twin's settings. Importing them does not load MuJoCo."""

import math

from pydantic import Field, field_validator

from robot_rl.control.joint_settings import JointSettings
from robot_rl.core.settings import Settings
from robot_rl.core.units import Factor, Kilograms, Metres, Newtons, Radians, Seconds

TICK = 0.02
"""Seconds of physics in one `Twin.tick`: the period at which the twin reports its state."""

SWITCHES = (
    "sensor_delay", "action_delay", "noise", "dropped_frames", "disturbance", "friction", "mass", "light", "clutter",
    "response", "latency", "mounts", "textures",
)  # fmt: skip
"""The keys that make the twin less tidy. Each is off at 0."""


class Mismatch(Settings):
    """How the twin departs from its MJCF and its gains, alike at every start. The first four are factors."""

    stiffness: Factor = Field(1.0, ge=0.25, le=4)
    """A factor on the stiffness that the arm is told to have."""
    damping: Factor = Field(1.0, ge=0.25, le=4)
    """A factor on its damping."""
    joint_friction: Factor = Field(1.0, ge=0, le=4)
    """A factor on the joints' friction."""
    contact_friction: Factor = Field(1.0, ge=0.25, le=4)
    """A factor on the contacts' friction."""
    payload: Kilograms = Field(0.0, ge=-0.5, le=0.5)
    """On the tool, which the arm does not compensate."""
    mount_shift: Metres = Field(0.0, ge=0, le=0.02)
    """By which each camera is off."""
    mount_turn: Radians = Field(0.0, ge=0, le=0.2)
    """By which each camera is turned."""
    light: Factor = Field(0.0, ge=0, le=2)
    """The strength of another light."""
    textures: Factor = Field(0.0, ge=0, le=2)
    """The strength of other colours, with a grain that `robot.textures` never draws."""
    seed: int = Field(0, ge=0, lt=1 << 32)
    """Draws the cameras' directions, the light and the colours."""


ARM_KEYS = ("arm", "flange", "joints")
"""Those that say which arm it is."""


class TwinSettings(Settings):
    """The keys of `robot` that the twin reads."""

    arm: str = Field("fr3", min_length=1)
    """The twin's arm: `fr3`, `ur5e`, `so101`, or the path of an `.xml` or a `.urdf` file."""
    flange: str | None = Field(None, min_length=1)
    """The site or link of that file on which the tool sits, unless it has a usual name."""
    joints: JointSettings = JointSettings()
    reflex_force: Newtons = Field(150.0, gt=0, le=1000)
    """Trips the twin's reflex."""
    target_timeout: Seconds = Field(0.2, ge=0.05, le=2)
    """The arm holds after this long without a target."""
    blank_cameras: bool = False
    """The twin's images are black, as a control."""
    sensor_delay: Seconds = Field(0.0, ge=0, le=0.2)
    """By which the twin's state and frames lag the truth."""
    action_delay: Seconds = Field(0.0, ge=0, le=0.2)
    """Before a target reaches the twin's arm."""
    noise: Factor = Field(0.0, ge=0, le=2)
    """The strength of the twin's sensor noise. Here and below, 1 is usual in a lab."""
    dropped_frames: Factor = Field(0.0, ge=0, le=2)
    """At 1, each view loses 5% of its frames."""
    disturbance: Factor = Field(0.0, ge=0, le=2)
    """At 1, 1 to 4 N push the tool about every 3 s."""
    friction: Factor = Field(0.0, ge=0, le=2)
    """At 1, each start scales friction by up to 1.3."""
    mass: Factor = Field(0.0, ge=0, le=2)
    """At 1, each start scales the masses of loose things and the tool by up to 1.2."""
    light: Factor = Field(0.0, ge=0, le=2)
    """Each start draws the light's brightness, colour and direction."""
    clutter: Factor = Field(0.0, ge=0, le=2)
    """At 1, each start scatters up to 16 things that only cameras see."""
    response: Factor = Field(0.0, ge=0, le=2)
    """At 1, each start scales the arm's true stiffness and damping by up to 1.25."""
    latency: Factor = Field(0.0, ge=0, le=2)
    """At 1, each start adds up to 0.08 s to the action delay."""
    mounts: Factor = Field(0.0, ge=0, le=2)
    """At 1, each start moves each camera by up to 3 mm and 0.035 rad on each axis."""
    textures: Factor = Field(0.0, ge=0, le=2)
    """Each start tints each thing, and draws blotches on it."""
    mismatch: Mismatch = Mismatch()

    @field_validator("sensor_delay", "action_delay")
    @classmethod
    def _check_whole_ticks(cls, seconds: float) -> float:
        if not math.isclose(seconds, TICK * ticks(seconds)):
            raise ValueError(f"it should be a multiple of {TICK} s, the period at which the twin reports")
        return seconds

    @property
    def switches_on(self) -> list[str]:
        names = [name for name in SWITCHES if getattr(self, name)]
        return names if self.mismatch == Mismatch() else [*names, "mismatch"]

    @property
    def textured(self) -> bool:
        return bool(self.textures or self.mismatch.textures)


def ticks(seconds: float) -> int:
    return round(seconds / TICK)
