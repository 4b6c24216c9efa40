"""The peg as a lab would have it."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Pose
from robot_rl.core.scene import Layout
from robot_rl.twin.lab_clutter import scatter
from robot_rl.twin.scenes.peg_insert import PegInsert


class LabPeg(PegInsert):
    """Put a square peg into the hole in a plate.

    It is `PegInsert` in bare steel. The plate fills the views, with tape, washers and a nut on it.
    """

    model = "lab_peg"
    tool = "steel_peg"

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        layout = super().place(rng, tools)
        return {**layout, **scatter(rng, layout, height=0.04, clearance=0.02)}
