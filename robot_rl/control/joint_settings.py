"""The settings of an arm that takes joint positions. Importing them does not load Pinocchio."""

from typing import Annotated

from pydantic import Field

from robot_rl.core.settings import Settings
from robot_rl.core.units import Radians, RadiansPerSecond, Seconds, Unit


class JointSettings(Settings):
    """How an arm that takes joint positions is made to follow poses."""

    max_speed: RadiansPerSecond = Field(1.5, gt=0, le=6.3)
    """Of each joint, unless the URDF's limit is lower."""
    max_lead: Radians = Field(0.02, gt=0, le=0.3)
    """How far a joint's command may be from the joint. It bounds the push on whatever is in the way."""
    lag: Seconds = Field(0.05, gt=0, le=0.5)
    """By which the joints follow their commands. Raise it if the tool overshoots."""
    contact_damping: Annotated[float, Unit("N s/m")] = Field(1000.0, ge=10, le=20_000)
    """Replaces `task.gains.damping` in contact. Raise it if the tool bounces, which slows it too."""
