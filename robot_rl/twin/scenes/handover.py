"""A task for two arms."""

import math
from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import above, compose, lying, seen_from

_GIVER, _TAKER = 0, 1
_LENGTH = 0.15  # m from the knob to the head
_KNOB_RADIUS = 0.01
_ON_HEAD, _OPEN = 0.84, 0.93  # openings
_CENTRED = 0.003  # m from the head's middle, along it and in height
_PARTED = 0.025  # m from the giver's tool point to the knob
_STAND_OFF = 0.03  # m in front of the head, where the expert lines up
_OVER = 0.022  # m above the head, where the fingers pass over it
_STROKE_WORTH = 0.03  # m of `distance` for a gripper's whole stroke


class Handover(Scene):
    """Pass a 150 mm baton from the first arm, the giver, to the second, the taker, whose base is 1.1 m away.

    The giver starts within ±20 mm across and in height, and ±10 mm along the 80 mm gap. It holds the knob within
    ±0.25 rad of yaw. The taker must hold the 42 mm head in fingers that open 50 mm, within 3 mm of its middle, with the
    knob 25 mm from the giver's open hand.
    """

    model = "handover"
    tool = "hand_looking_ahead"
    second_base = lying(1.1, 0, 0, math.pi)

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        giver = above(tools[_GIVER], 0)  # turned over, so that z is up
        knob = compose(giver, lying(rng.uniform(-0.002, 0.002), 0, 0, rng.uniform(-0.25, 0.25)))
        return {"object": compose(knob, lying(_LENGTH, 0, 0)), "finger_1": _KNOB_RADIUS, "finger_2": _KNOB_RADIUS}

    def succeeded(self, truth: Truth) -> bool:
        return _taken(truth) and truth.openings[_GIVER] > _OPEN and _parted_by(truth) > _PARTED

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        if _taken(truth):
            return _part(truth, arm)
        if _parted_by(truth) > _PARTED:
            return Move()  # dropped, and out of reach
        gap = _offset_to_head(truth)
        # Each covers half. The middle stays where it is while both move, so it does not matter that it was seen late.
        middle = truth.tools[arm].position + gap / (2 if arm == _TAKER else -2)
        yaw = _yaw(truth) + math.pi if arm == _TAKER else 0.0
        offset = tool.offset_to(above(_level(middle, yaw), 0))
        if arm == _GIVER:
            return Move(offset, "close" if truth.openings[_GIVER] > 0.45 else "")
        if _around_head(truth) and truth.openings[_TAKER] > _ON_HEAD + 0.02:
            return Move(offset, "close" if _off_middle(truth) < _CENTRED else "")
        return Move(offset, "open" if truth.openings[_TAKER] < _OPEN else "")

    def distance(self, truth: Truth) -> float:
        giver, taker = truth.openings
        if _taken(truth):
            return _STROKE_WORTH * (1 - giver) + max(_PARTED - _parted_by(truth), 0.0)
        offset = truth.tools[_TAKER].offset_to(above(_level(truth.bodies["object"].position, _yaw(truth) + math.pi), 0))
        closed = 1 - taker if _off_middle(truth) < _CENTRED else taker - 1  # a gain at the middle, and else a loss
        return float(_PARTED + _STROKE_WORTH * (1 - closed) + norm(offset[:3]) + 0.05 * abs(offset[5]))


def _level(position: Array, yaw: float) -> Pose:
    x, y, z = position
    return lying(x, y, z, yaw)


def _yaw(truth: Truth) -> float:
    x, y, _ = truth.bodies["object"].rotation[:, 0]
    return math.atan2(y, x)


def _parted_by(truth: Truth) -> float:
    knob = compose(truth.bodies["object"], lying(-_LENGTH, 0, 0))
    return norm(knob.position - truth.tools[_GIVER].position)


def _around_head(truth: Truth) -> bool:
    """Whether the head is between the taker's pads."""
    along, across, below = seen_from(truth.tools[_TAKER], truth.bodies["object"]).position
    inside = abs(along) < 0.012 and abs(across) < 0.009 and -0.03 < below < 0.009
    return bool(inside and truth.openings[_TAKER] > _ON_HEAD - 0.03)


def _off_middle(truth: Truth) -> float:
    along, _, below = seen_from(truth.tools[_TAKER], truth.bodies["object"]).position
    return float(max(abs(along), abs(below))) if _around_head(truth) else math.inf


def _taken(truth: Truth) -> bool:
    return _off_middle(truth) < _CENTRED and truth.openings[_TAKER] < _ON_HEAD + 0.02


def _offset_to_head(truth: Truth) -> Array:
    """How the taker should move next if the baton stood still, in base axes: (3,) in m."""
    head = _level(truth.bodies["object"].position, _yaw(truth))
    along, across, height = place = seen_from(head, truth.tools[_TAKER]).position
    in_front, is_open = along > _STAND_OFF - 0.008, truth.openings[_TAKER] > _OPEN
    if _around_head(truth) or (is_open and abs(across) < (0.003 if in_front else 0.006)):
        goal = [float(np.clip(-along, -0.006, 0.006)), 0.0, 0.0]  # beyond the middle, or friction stops both short
    elif in_front:
        goal = [_STAND_OFF, 0.0, 0.0]
    elif not is_open:
        goal = place.tolist()  # until the fingers have opened
    else:  # a finger is beside the head or on it: climb over
        goal = [along, 0.0 if height > _OVER - 0.006 or abs(across) < 0.025 else across, _OVER]
    return head.rotation @ (goal - place)


def _part(truth: Truth, arm: int) -> Move:
    if truth.openings[_GIVER] < 0.5:
        return Move(grip="open" if arm == _GIVER else "")
    away = np.array([0.01 if arm == _TAKER else -0.01, 0, 0, 0, 0, 0])
    return Move(away, "open" if arm == _GIVER and truth.openings[_GIVER] < _OPEN else "")
