"""The plug as a lab would have it."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Pose, norm
from robot_rl.core.scene import Layout, Move, Truth
from robot_rl.twin.lab_clutter import scatter
from robot_rl.twin.scenes.usb_insert import MOUTH, UsbInsert, grasp_of

_CARRY = 0.008  # m above the plate, which clears the clutter


class LabUsb(UsbInsert):
    """Pick up the plug that stands on a plate, and put it into the socket.

    It is `UsbInsert` in bare steel. The socket is flush with the plate, which fills the views.
    """

    model = "lab_usb"
    plug_height = MOUTH

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        layout = super().place(rng, tools)
        return {**layout, **scatter(rng, layout, height=MOUTH, clearance=0.014)}

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        move = super().expert(truth, tool, arm)
        tip = truth.bodies["plug"].position + tool.position - truth.tool.position
        height, sideways = tip[2] - MOUTH, norm((truth.bodies["socket"].position - tip)[:2])
        if grasp_of(truth).held and sideways > 0.01:
            move.way[2] = _CARRY - height
            if height < _CARRY / 2:
                move.way[:2] = 0  # lift it first, or it would be dragged askew
        return move
