"""`peg_insert`, after someone has moved the fixture."""

from collections.abc import Sequence

import numpy as np

from robot_rl import Pose
from robot_rl.core.scene import Layout
from robot_rl.twin.scenes.peg_insert import PegInsert
from robot_rl.twin.skills import lying


class MovedPeg(PegInsert):
    """The hole lies within ±10 mm of a place that is 60 mm off on x and on y. It was trained within ±30 mm."""

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        x, y = rng.uniform(-0.01, 0.01, 2)
        return {"object": lying(0.44 + x, -0.06 + y, 0.04, rng.uniform(-0.3, 0.3))}
