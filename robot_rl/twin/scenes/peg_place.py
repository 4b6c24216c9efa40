"""The second link of a chain of skills, after `peg_pick`."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Pose
from robot_rl.core.scene import Layout, Truth
from robot_rl.twin.scenes.peg_pick import has_toppled
from robot_rl.twin.scenes.usb_insert import UsbInsert
from robot_rl.twin.skills import above, compose, lying

_GRIP_HEIGHT, _HALF_WIDTH = 0.023, 0.006  # m, of the peg


class PegPlace(UsbInsert):
    """Put a peg that is in the hand 9 mm deep into a hole that is 1 mm wider, and lies within ±20 mm and ±0.2 rad.

    Its own starts have the peg squarely in the hand, as no real grasp has.
    """

    model = "loose_peg"

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        peg = compose(above(tools[0], 0), lying(0, 0, -_GRIP_HEIGHT))
        return {**super().place(rng, tools), "plug": peg, "finger_1": _HALF_WIDTH, "finger_2": _HALF_WIDTH}

    def has_failed(self, truth: Truth) -> bool:
        return has_toppled(truth)
