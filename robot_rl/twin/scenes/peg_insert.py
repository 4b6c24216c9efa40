"""The reference task."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Pose, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import above, lying

_DEPTH = 0.022
_HOVER = 0.003  # m above the mouth, where the expert lines up


class PegInsert(Scene):
    """Put a square 20 mm peg 22 mm deep into a 21 mm hole, which lies within ±30 mm and ±0.3 rad."""

    model = "peg_insert"

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        x, y = rng.uniform(-0.03, 0.03, 2)
        return {"object": lying(0.5 + x, y, 0.04, rng.uniform(-0.3, 0.3))}

    def goal(self, truth: Truth) -> Pose:
        return above(truth.bodies["object"], -_DEPTH)

    def succeeded(self, truth: Truth) -> bool:
        offset = self.goal(truth).position - truth.tool.position
        # The sideways bound tells the hole from the table beside the block.
        return bool(offset[2] >= 0 and norm(offset[:2]) < 0.005)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        offset = tool.offset_to(self.goal(truth))
        height, sideways = -offset[2] - _DEPTH, norm(offset[:2])
        inside = height < -0.001 and sideways < 0.0015 - 0.15 * height
        if inside or (sideways < 0.0015 and abs(offset[5]) < 0.06):
            offset[2] = -0.005  # an even push, which leaves some of the stick for steering
            return Move(offset)
        offset[2] = _HOVER - height
        if height < -0.001 and sideways > 0.03:
            offset[:2] = 0  # beside the block: climb first
        return Move(offset)

    def distance(self, truth: Truth) -> float:
        offset = truth.tool.offset_to(self.goal(truth))
        height, sideways = -offset[2] - _DEPTH, norm(offset[:2])
        # Depth gained beside the hole has to be climbed again.
        vertical = height if sideways < 0.005 else abs(height)
        return float(_DEPTH + vertical + sideways + 0.05 * abs(offset[5]))
