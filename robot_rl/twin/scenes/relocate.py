"""A task that undoes itself, so that nobody has to reset it."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Pose
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.grasping import Grasp
from robot_rl.twin.skills import TOOL_DOWN, lying

_RADIUS = 0.012
_RIDGE = 0.5  # its x
_BIN = 0.039  # m from the ridge to a bin's middle
_CARRY = 0.032  # height of the ball's centre, at which it clears the ridge
_PASS = 0.028  # height of the tool, at which the fingers do
_RELEASE = 0.005  # m past the ridge. The ball glances off its flank, and so stops somewhere else each time.


class Relocate(Scene):
    """Take a 24 mm ball over a 16 mm ridge from bin A to bin B, and let go. Backward, from B to A.

    The bins' middles are 78 mm apart. The ball starts within ±20 mm of either.
    """

    model = "relocate"
    tool = "hand"
    watched = ("ball", "bins")

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        x, y = rng.uniform(-0.02, 0.02, 2)
        return {"ball": lying(_RIDGE + rng.choice([-_BIN, _BIN]) + x, y, _RADIUS)}

    def succeeded(self, truth: Truth) -> bool:
        ball = truth.bodies["ball"]
        # The outer bounds tell the bin from the table around it.
        inside = 0 < _past(truth, ball) < 0.065 and abs(ball.position[1]) < 0.04
        return bool(inside and ball.position[2] < _RADIUS + 0.002 and truth.openings[0] > 0.9)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        grasp, ball = _grasp(truth), truth.bodies["ball"]
        offset = tool.offset_to(Pose(tool.position, TOOL_DOWN))
        if grasp.held:
            ball = ball.moved(truth.tool.offset_to(tool))
            past, (_, y, z) = _past(truth, ball), ball.position
            ahead = _RELEASE + 0.006 - past
            if z < _CARRY - 0.006 and past < 0:
                ahead = min(ahead, max(0.0, -past - 0.008))  # climb before getting to the ridge
            lift = 1.5 * (_CARRY - z) if past < _RELEASE else 0.0
            offset[:3] = _direction(truth) * ahead, np.clip(y, -0.018, 0.018) - y, lift
            return Move(offset, "open" if past > _RELEASE else "")
        if _past(truth, ball) > _RELEASE / 2:
            offset[2] = max(0.0, _CARRY - tool.position[2])  # a finger may be in the ball's way
            return Move(offset, "open" if truth.openings[0] < 0.55 else "")
        move = grasp.pick(tool)
        if _past(truth, tool) > -0.01:
            move.way[2] = max(move.way[2], _PASS - tool.position[2])
            if _past(truth, tool) >= 0 and tool.position[2] <= _PASS - 0.006:
                move.way[:2] = 0
        return move

    def distance(self, truth: Truth) -> float:
        ball, grasp = truth.bodies["ball"], _grasp(truth)
        past = _past(truth, ball)
        letting_go = 0.02 * min(1 - truth.openings[0], 0.5)
        if past > _RELEASE or (past > 0 and not grasp.held):
            return float(letting_go)
        climb = max(0.0, _CARRY - ball.position[2])
        return float(grasp.distance() + climb + _RELEASE - past + 0.01)


def _direction(truth: Truth) -> int:
    return -1 if truth.backward else 1


def _past(truth: Truth, pose: Pose) -> float:
    """How far beyond the ridge, towards the bin that is to be filled, in m."""
    return float(_direction(truth) * (pose.position[0] - _RIDGE))


def _grasp(truth: Truth) -> Grasp:
    pose = Pose(truth.bodies["ball"].position + np.array([0, 0, 0.001]), TOOL_DOWN)
    return Grasp(truth, pose, np.full(3, _RADIUS))
