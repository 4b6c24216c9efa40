"""The settings of `robot-rl serve`."""

from typing import Annotated

from pydantic import Field

from robot_rl.core.settings import Settings
from robot_rl.core.units import Factor, Seconds, Unit


class ServeSettings(Settings):
    """What a served skill does when it fails, and what it keeps."""

    retries: int = Field(0, ge=0, le=10)
    """Further attempts within one call, each after backing out."""
    max_failures: int = Field(3, ge=1, le=1_000_000)
    """Failed calls in a row, after which a skill refuses calls until `skills/resume`."""
    tolerance: Factor | None = Field(1.0, ge=0.1, le=100)
    """A factor on the monitor's limits; null turns the monitor off."""
    wait_for_help: Seconds = Field(0.0, ge=0, le=3600)
    """How long a skill that is stuck, or does not know the scene, holds for an intervention before it gives up."""
    keep_gb: Annotated[float, Unit("GB")] = Field(1.0, ge=0, le=100_000)
    """The disk budget for each skill's episodes."""
