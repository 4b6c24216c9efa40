"""A task with a deformable thing."""

from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import TOOL_DOWN, above, compose, lying

_LINKS = tuple(f"cable_{index}" for index in range(13))
_RADIUS = 0.0025

# In the clip's frame: x runs along the cable, and y from the mouth into the pocket.
_HALF_LENGTH = 0.006
_POST, _BACK = -0.00325, 0.01125  # y of the inner walls
_HOOKED = 0.006  # y from which the cable's whole width is under the lip
_CEILING, _TOP = 0.01, 0.013  # z of the lip's faces
_LEAD = 0.028  # x at which the expert holds the cable's end
_DRAW = 0.011  # y to which it draws that end. Further, the back wall levers the cable out again.
_LOW, _HOVER = 0.008, 0.034  # z of the tool, when the cable sags to the pocket, and when it clears the clip


class CableRoute(Scene):
    """Lay a limp 5 mm cable, held by its end, through a clip's 6.5 mm mouth, and draw it under the clip's lip.

    The clip lies within ±20 mm along the cable, ±25 mm across it and ±0.3 rad. The cable sags and drags on the table,
    so where it meets the clip depends on the path that the hand took.
    """

    model = "cable_route"
    tool = "pincer"
    watched = ("clip", *_LINKS)

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        x, y, yaw = rng.uniform(-1, 1, 3) * (0.02, 0.025, 0.3)
        return {
            "clip": lying(0.5 + x, y, 0, yaw),
            _LINKS[0]: compose(tools[0], Pose.of([0, 0, 0], TOOL_DOWN)),
            "finger_1": _RADIUS,
            "finger_2": _RADIUS,
        }

    def succeeded(self, truth: Truth) -> bool:
        cable = _cable(truth)
        if not cable[0, 0] > _HALF_LENGTH > -_HALF_LENGTH > cable[:, 0].min():
            return False
        crossings = [_crossing(cable, x) for x in (-_HALF_LENGTH, 0, _HALF_LENGTH)]
        return crossings[1][0] > _HOOKED and all(_POST < y < _BACK and z < _CEILING for y, z in crossings)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        clip = truth.bodies["clip"]
        offset = clip.to_own_axes(tool.offset_to(_station(clip)))
        height, (y, z) = tool.position[2], _crossing(_cable(truth))
        to_pocket = offset[1] + _DRAW
        # The cable is steered, not the hand. It is taken to have followed the hand since it was seen.
        offset[1] = -y - clip.to_own_axes(truth.tool.offset_to(tool))[1]
        if _inside(y, z):
            offset[2] -= 0.002
            if z < _CEILING - _RADIUS:
                offset[1] = to_pocket
        elif z < _TOP and height < _HOVER - 0.004:
            offset[:3] = 0, 0, _HOVER + 0.004 - height  # beside the clip: climb first
        elif abs(offset[0]) > 0.008 or abs(offset[1]) > 0.003 or abs(offset[5]) > 0.1:
            # Lying on the clip, the cable need only slide to the mouth.
            resting = z < _TOP + 1.2 * _RADIUS and _POST - _RADIUS < y < _BACK and abs(offset[0]) < 0.008
            offset[2] = 0 if resting else _HOVER - height
        return Move(clip.to_parent_axes(offset))

    def distance(self, truth: Truth) -> float:
        clip = truth.bodies["clip"]
        offset = clip.to_own_axes(truth.tool.offset_to(_station(clip)))
        height, (y, z) = truth.tool.position[2], _crossing(_cable(truth))
        across = abs(offset[1] + _DRAW) if _inside(y, z) else _DRAW + abs(y)
        # Height lost beside the clip has to be climbed again.
        climb = max(_HOVER - height, 0) if z < _TOP and not _inside(y, z) else 0
        return float(abs(offset[0]) + across + height - _LOW + 2 * climb + 0.05 * abs(offset[5]))


def _station(clip: Pose) -> Pose:
    """Where a hand would hold a straight cable that runs through the mouth."""
    return above(compose(clip, Pose.of([_LEAD, 0, 0])), _LOW)


def _cable(truth: Truth) -> Array:
    """(13, 3) points on the cable's axis in the clip's frame, from the held end on."""
    clip = truth.bodies["clip"]
    return (np.array([truth.bodies[name].position for name in _LINKS]) - clip.position) @ clip.rotation


def _crossing(cable: Array, x: float = 0.0) -> tuple[float, float]:
    """The y and z at which the cable first passes `x`, or those of its nearest point if it never does."""
    passed = np.flatnonzero(cable[:, 0] < x)
    if len(passed) == 0 or passed[0] == 0:
        point = cable[np.abs(cable[:, 0] - x).argmin()]
    else:
        before, after = cable[passed[0] - 1], cable[passed[0]]
        point = before + (after - before) * (before[0] - x) / (before[0] - after[0])
    return float(point[1]), float(point[2])


def _inside(y: float, z: float) -> bool:
    return _POST < y < _BACK and z < _TOP
