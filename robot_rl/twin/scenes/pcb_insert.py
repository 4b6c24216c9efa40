"""Through-hole assembly."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import above, lying, seen_from

_PITCH = 0.012
_TIPS = np.array([[0, -_PITCH, 0], [0, 0, 0], [0, _PITCH, 0]])  # in the tool's frame
_HOLES = -_TIPS  # in the board's: the tool points down, so its y is the board's -y
_DEPTH = 0.005
_HOVER = 0.0025  # m above the board, where the expert lines up


class PcbInsert(Scene):
    """Put three 2 mm pins, 12 mm apart, 5 mm deep into the 2.5 mm holes of a board within ±20 mm and ±0.2 rad."""

    model = "pcb_insert"
    tool = "component"

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        x, y = rng.uniform(-0.02, 0.02, 2)
        return {"object": lying(0.5 + x, y, 0.012, rng.uniform(-0.2, 0.2))}

    def succeeded(self, truth: Truth) -> bool:
        pins = _pins_from_holes(truth)
        # The sideways bound tells the holes from the table beside the board.
        return bool(pins[:, 2].max() <= -_DEPTH and np.abs(pins[:, :2]).max() < 0.002)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        offset = tool.offset_to(above(truth.bodies["object"], 0))
        height, sideways = -offset[2], norm(offset[:2])
        # That the pins are in is plain to see, however badly their place is judged.
        seen = _pins_from_holes(truth)
        low = seen[:, 2].max() < -0.0006
        if low and np.abs(seen[:, :2]).max() < 0.002:
            offset[:3] = 0, 0, -0.005
        elif sideways < 0.0025 and abs(offset[5]) < 0.06:
            offset[2] = -0.0015 - max(height, 0) / 2  # so light a touch that the tips slide until they drop in
        else:
            offset[2] = _HOVER - height
            if low and height < 0.001:
                offset[[0, 1, 5]] = 0  # beside the board: climb first
        return Move(offset)

    def distance(self, truth: Truth) -> float:
        offset = truth.tool.offset_to(above(truth.bodies["object"], 0))
        height, sideways = -offset[2], norm(offset[:2])
        # Depth gained beside the board has to be climbed again.
        vertical = height if sideways < 0.005 else abs(height)
        return float(_DEPTH + vertical + sideways + 0.05 * abs(offset[5]))


def _pins_from_holes(truth: Truth) -> Array:
    """The (3, 3) offsets of each pin's tip from its hole's mouth, in the board's axes."""
    held = seen_from(truth.bodies["object"], truth.tool)
    return held.position + _TIPS @ held.rotation.T - _HOLES
