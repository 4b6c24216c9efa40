"""The types of physical settings. Each has a unit, which refusals and the table of keys name, and a range."""

from dataclasses import dataclass
from typing import Annotated

from robot_rl.core.settings import Vector3


@dataclass(frozen=True)
class Unit:
    """Marks a number, or each number of a list, as being in this unit."""

    symbol: str


@dataclass(frozen=True)
class Plausible:
    """The range of a number, or of each number of a list, outside which it is probably in another unit.

    Unlike a `Field`'s bounds, it refuses only what a user gives now. A stored run's value gets a warning, so a range
    may be narrowed without locking anybody out of their files.
    """

    low: float
    high: float


Factor = Annotated[float, Unit("")]
"""A pure number: a factor, a share or a probability."""
Metres = Annotated[float, Unit("m")]
Radians = Annotated[float, Unit("rad")]
Seconds = Annotated[float, Unit("s")]
Minutes = Annotated[float, Unit("min")]
Hertz = Annotated[float, Unit("Hz")]
Kilograms = Annotated[float, Unit("kg")]
Newtons = Annotated[float, Unit("N")]
NewtonMetres = Annotated[float, Unit("Nm")]
MetresPerSecond = Annotated[float, Unit("m/s")]
RadiansPerSecond = Annotated[float, Unit("rad/s")]
Position = Annotated[Vector3, Unit("m"), Plausible(-5, 5)]
"""A point in an arm's base frame."""
