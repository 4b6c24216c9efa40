"""Lays out the things of `sim/scenes/lab.xml`."""

import math

import numpy as np

from robot_rl.core.pose import Pose, norm
from robot_rl.core.scene import Layout
from robot_rl.twin.skills import lying

_RADII = {"masking_tape": 0.024, "black_tape": 0.02, "washer": 0.012, "small_washer": 0.008, "nut": 0.008}  # m
_AREA = ((0.425, -0.085), (0.575, 0.085))  # m


def scatter(rng: np.random.Generator, parts: Layout, height: float, clearance: float) -> Layout:
    """Anywhere on a plate at this `height`, so that none tells where the `parts` are, but `clearance` m from those."""
    taken = [(pose.position[:2], clearance) for pose in parts.values() if isinstance(pose, Pose)]
    layout = {}
    for name, radius in _RADII.items():
        spot = rng.uniform(*_AREA)
        while any(norm(spot - other) < radius + room for other, room in taken):
            spot = rng.uniform(*_AREA)
        taken.append((spot, radius))
        layout[name] = lying(spot[0], spot[1], height, rng.uniform(0, math.pi))
    return layout
