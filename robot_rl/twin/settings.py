"""The twin's settings. Importing them does not load MuJoCo."""

import math

from pydantic import Field, field_validator

from robot_rl.core.settings import Settings

TICK = 0.02
"""Seconds of physics in one `Twin.tick`: the period at which the twin reports its state."""

SWITCHES = (
    "sensor_delay", "action_delay", "noise", "dropped_frames", "disturbance", "friction", "mass", "light", "clutter",
    "response", "latency", "mounts", "textures",
)  # fmt: skip
"""The keys that make the twin less tidy. Each is off at 0."""


class Mismatch(Settings):
    """How the twin departs from its MJCF and its gains, alike at every start. The first four are factors."""

    stiffness: float = Field(1.0, ge=0.25, le=4)
    damping: float = Field(1.0, ge=0.25, le=4)
    joint_friction: float = Field(1.0, ge=0, le=4)
    contact_friction: float = Field(1.0, ge=0.25, le=4)
    payload: float = Field(0.0, ge=-0.5, le=0.5)
    mount_shift: float = Field(0.0, ge=0, le=0.02)
    mount_turn: float = Field(0.0, ge=0, le=0.2)
    light: float = Field(0.0, ge=0, le=2)
    textures: float = Field(0.0, ge=0, le=2)
    seed: int = Field(0, ge=0, lt=1 << 32)


class TwinSettings(Settings):
    """The keys of `robot` that the twin reads. docs/twin.md and docs/configuration.md explain each."""

    arm: str = Field("fr3", min_length=1)
    reflex_force: float = Field(150.0, gt=0, le=1000)
    target_timeout: float = Field(0.2, ge=0.05, le=2)
    blank_cameras: bool = False
    sensor_delay: float = Field(0.0, ge=0, le=0.2)
    action_delay: float = Field(0.0, ge=0, le=0.2)
    noise: float = Field(0.0, ge=0, le=2)
    dropped_frames: float = Field(0.0, ge=0, le=2)
    disturbance: float = Field(0.0, ge=0, le=2)
    friction: float = Field(0.0, ge=0, le=2)
    mass: float = Field(0.0, ge=0, le=2)
    light: float = Field(0.0, ge=0, le=2)
    clutter: float = Field(0.0, ge=0, le=2)
    response: float = Field(0.0, ge=0, le=2)
    latency: float = Field(0.0, ge=0, le=2)
    mounts: float = Field(0.0, ge=0, le=2)
    textures: float = Field(0.0, ge=0, le=2)
    mismatch: Mismatch = Mismatch()

    @field_validator("sensor_delay", "action_delay")
    @classmethod
    def _check_whole_ticks(cls, seconds: float) -> float:
        if not math.isclose(seconds, TICK * ticks(seconds)):
            raise ValueError(f"it should be a multiple of {TICK} s, the period at which the twin reports")
        return seconds

    @property
    def switches_on(self) -> list[str]:
        return [name for name in SWITCHES if getattr(self, name)] + ["mismatch"] * (self.mismatch != Mismatch())

    @property
    def textured(self) -> bool:
        return bool(self.textures or self.mismatch.textures)


def ticks(seconds: float) -> int:
    return round(seconds / TICK)
