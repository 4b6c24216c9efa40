"""The first link of a chain of skills."""

import math

from robot_rl.core.pose import Pose
from robot_rl.core.scene import Move, Truth
from robot_rl.twin.scenes.usb_insert import UsbInsert, grasp_of

_LIFTED = 0.018  # m from the table to the peg's tip, which then clears the hole's block
_TOPPLED = 0.8  # rad


def has_toppled(truth: Truth) -> bool:
    """A hand that cannot tilt can do nothing with a peg on its side."""
    return bool(truth.bodies["plug"].rotation[2, 2] < math.cos(_TOPPLED))


class PegPick(UsbInsert):
    """Pick up a standing peg of 18 by 12 mm, and lift it 18 mm. It lies within ±20 mm and ±0.2 rad."""

    model = "loose_peg"

    def succeeded(self, truth: Truth) -> bool:
        return grasp_of(truth).held and _left_to_lift(truth) <= 0

    def has_failed(self, truth: Truth) -> bool:
        return has_toppled(truth)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        grasp = grasp_of(truth)
        if not grasp.held:
            return grasp.pick(tool)
        offset = tool.offset_to(grasp.pose)
        offset[:3] = 0, 0, 0.01
        return Move(offset)

    def distance(self, truth: Truth) -> float:
        return grasp_of(truth).distance() + max(0.0, _left_to_lift(truth))


def _left_to_lift(truth: Truth) -> float:
    return float(_LIFTED - truth.bodies["plug"].position[2])
