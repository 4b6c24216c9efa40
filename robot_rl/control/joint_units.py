"""Joint positions as other stacks write them."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError

if TYPE_CHECKING:
    from robot_rl.control.kinematics import Chain

JointUnit = Literal["rad", "deg", "percent"]
"""`percent` runs from -100 to 100 over each joint's range."""
SLACK = 0.5
"""In rad beyond a joint's range: more than a calibration differs by, and less than a wrong unit does."""
ALL_SMALL = 6.3
"""No arm works with every joint within so few degrees of zero."""


def to_radians(values: NDArray, unit: JointUnit, chain: "Chain") -> NDArray:
    """(..., n), in the order of the chain's joints."""
    zero, size = _scale(unit, chain)
    return zero + values * size


def from_radians(angles: NDArray, unit: JointUnit, chain: "Chain") -> NDArray:
    zero, size = _scale(unit, chain)
    return (angles - zero) / size


def far_beyond_range(angles: NDArray, chain: "Chain") -> tuple[int, int] | None:
    """The row and the joint of the worst of (N, n) angles, if that is more than `SLACK` beyond its range."""
    excess = np.maximum(chain.low - angles, angles - chain.high)
    return divmod(int(excess.argmax()), excess.shape[1]) if excess.max() > SLACK else None


def _scale(unit: JointUnit, chain: "Chain") -> tuple[NDArray | float, NDArray | float]:
    if unit != "percent":
        return 0.0, np.pi / 180 if unit == "deg" else 1.0
    if not np.isfinite(chain.high - chain.low).all():
        raise DataError("joint_unit 'percent' needs a range for each joint, and the URDF has an endless one")
    return (chain.low + chain.high) / 2, (chain.high - chain.low) / 200
