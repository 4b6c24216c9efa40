"""A task of your own for the twin. docs/simulation.md explains each method."""

from collections.abc import Sequence

import numpy as np

from robot_rl import Move, Pose, Scene, Truth

PRESSED_HEIGHT = 0.028  # m: the button's top, 7 mm below its rest
TOOL_DOWN = (1, 0, 0, 0)


class PressButton(Scene):
    """Press a button 7 mm deep. Its box stands within ±40 mm."""

    model = "scene.xml"  # beside this file
    tool = "peg"
    watched = ("button",)

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> dict[str, Pose]:
        x, y = rng.uniform(-0.04, 0.04, 2)
        return {"box": Pose.of([0.5 + x, y, 0])}

    def succeeded(self, truth: Truth) -> bool:
        return bool(truth.bodies["button"].position[2] < PRESSED_HEIGHT)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        offset = tool.offset_to(Pose.of(truth.bodies["button"].position, TOOL_DOWN))
        if np.linalg.norm(offset[:2]) < 0.005:
            offset[2] -= 0.01  # aim through the button, or the spring wins
        else:
            offset[2] += 0.008  # line up above it first
        return Move(offset)

    def distance(self, truth: Truth) -> float:
        button = truth.bodies["button"].position
        return float(np.linalg.norm(button - truth.tool.position) + button[2] - PRESSED_HEIGHT)
