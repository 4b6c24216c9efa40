"""Two steps in order."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Pose, norm
from robot_rl.core.scene import Colours, Layout, Memory, Move, Scene, Truth
from robot_rl.twin.skills import above, lying

_TOP, _PRESSED = 0.02, 0.015  # m: the height of a button's top at rest, and when it switches
_HOVER = 0.008  # m above a button at rest
_SPREAD, _APART = 0.04, 0.045  # m
_LIT, _DARK = (1.0, 0.95, 0.45, 1.0), (0.16, 0.16, 0.18, 1.0)


class Buttons(Scene):
    """Press the red button 5 mm deep, which lights its housing, and then the green one. Green first is a failure.

    Each is 14 mm across and stands anywhere within ±40 mm, at least 45 mm from the other.
    """

    model = "buttons"
    tool = "rod"
    watched = ("red", "green")

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        red = green = np.zeros(2)
        while norm(red - green) < _APART:
            red, green = rng.uniform(-_SPREAD, _SPREAD, (2, 2))
        return {"red_box": lying(0.5 + red[0], red[1], 0.0), "green_box": lying(0.5 + green[0], green[1], 0.0)}

    def update_memory(self, truth: Truth) -> Memory:
        """`order` holds the buttons that have been pressed."""
        order = list(truth.memory.get("order", []))
        down = [name for name in self.watched if truth.bodies[name].position[2] < _PRESSED]
        return {"order": order + [name for name in down if name not in order]}

    def colours(self, truth: Truth) -> Colours:
        return {f"{name}_lamp": _LIT if name in _order(truth) else _DARK for name in self.watched}

    def succeeded(self, truth: Truth) -> bool:
        return _order(truth) == ["red", "green"]

    def has_failed(self, truth: Truth) -> bool:
        return _order(truth)[:1] == ["green"]

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        offset = tool.offset_to(above(_next_button(truth), 0.0))
        height, sideways = tool.position[2] - _TOP, norm(offset[:2])
        if sideways < (0.007 if height < 0.003 else 0.004):
            offset[2] = -0.008  # an even push, through the button
            return Move(offset)
        offset[2] = _HOVER - height
        if height < _HOVER / 2 and sideways > 0.012:
            offset[:2], offset[2] = 0, offset[2] + 0.004  # climb first, clear of both buttons
        return Move(offset)

    def distance(self, truth: Truth) -> float:
        red, green = (truth.bodies[name].position for name in self.watched)
        height, sideways = truth.tool.position[2], norm((_next_button(truth).position - truth.tool.position)[:2])
        stroke = _TOP + _HOVER - _PRESSED
        vertical = height - _PRESSED if sideways < 0.007 else abs(_TOP + _HOVER - height) + stroke
        later = 0.0 if "red" in _order(truth) else norm((red - green)[:2]) + 2 * stroke
        return float(sideways + vertical + later)


def _order(truth: Truth) -> list[str]:
    return truth.memory.get("order", [])


def _next_button(truth: Truth) -> Pose:
    return truth.bodies["green" if "red" in _order(truth) else "red"]
