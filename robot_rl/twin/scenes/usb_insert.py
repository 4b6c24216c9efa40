"""Grasp, then insert."""

import math
from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.grasping import Grasp
from robot_rl.twin.skills import above, lying

MOUTH = 0.011  # m above the table
_DEPTH = 0.009
_HOVER = 0.003  # m above the mouth, where the expert lines up
_BODY = np.array([0.009, 0.006, 0.01])  # half sizes
_BODY_HEIGHT = 0.022  # m from the tip to the body's middle
_MAX_LEAN = 0.1  # rad, in the hand
_MAX_YAW = 0.8  # the workspace's


class UsbInsert(Scene):
    """Pick up a standing plug, and put its 12 by 4.5 mm tongue 9 mm deep into a 13 by 5.5 mm socket.

    The two are 56 mm apart on average, and each lies within ±20 mm and ±0.2 rad.
    """

    model = "usb_insert"
    tool = "hand"
    watched = ("plug", "socket")
    plug_height = 0.0

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        layout = {}
        for name, side, height in (("plug", -0.028, self.plug_height), ("socket", 0.028, MOUTH)):
            x, y = rng.uniform(-0.02, 0.02, 2)
            layout[name] = lying(0.5 + x, side + y, height, rng.uniform(-0.2, 0.2))
        return layout

    def succeeded(self, truth: Truth) -> bool:
        offset = _to_mouth(truth)
        # The sideways bound tells the socket from the table beside it.
        return bool(offset[2] >= _DEPTH and norm(offset[:2]) < 0.003)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        grasp = grasp_of(truth)
        if not grasp.held:
            return grasp.pick(tool)
        # It is the tongue that is steered, wherever in the hand it sits.
        offset = _to_mouth(truth) - truth.tool.offset_to(tool)
        height, sideways = -offset[2], norm(offset[:2])
        offset[3:5] = tool.offset_to(grasp.pose)[3:5]
        inside = truth.bodies["plug"].position[2] < MOUTH - 0.001 and norm(_to_mouth(truth)[:2]) < 0.002
        if inside or (sideways < 0.002 and abs(offset[5]) < 0.06):
            offset[2] = -0.007  # an even push, which leaves some of the stick for steering
            return Move(offset)
        offset[2] += _HOVER
        offset[1] *= 0.55  # the arm coasts along y, and would overshoot
        if height < 0 and sideways > 0.008:
            # Beside the socket: climb before getting there.
            offset[:2] *= np.clip((sideways - 0.015) / sideways + height / 0.03, 0, 1)
        return Move(offset)

    def distance(self, truth: Truth) -> float:
        offset = _to_mouth(truth)
        height, sideways = -offset[2], norm(offset[:2])
        vertical = height if sideways < 0.003 else _HOVER + abs(height - _HOVER)
        return float(grasp_of(truth).distance() + _DEPTH + vertical + sideways + 0.03 * abs(offset[5]))


def _yaw(pose: Pose) -> float:
    """Within a quarter turn either way, since the plug fits both ways round."""
    x, y, _ = pose.rotation[:, 0]
    return (math.atan2(y, x) + math.pi / 2) % math.pi - math.pi / 2


def _to_mouth(truth: Truth) -> Array:
    """The (6,) offset from the tongue's tip to the socket's mouth, without tilt."""
    plug, socket = truth.bodies["plug"], truth.bodies["socket"]
    return np.array([*(socket.position - plug.position), 0, 0, _yaw(socket) - _yaw(plug)])


def grasp_of(truth: Truth) -> Grasp:
    plug = truth.bodies["plug"]
    x, y, z = plug.position + _BODY_HEIGHT * plug.rotation[:, 2]
    pose = above(lying(x, y, z, float(np.clip(_yaw(plug), -_MAX_YAW, _MAX_YAW))), 0.001)
    axes = np.abs(truth.tool.rotation.T @ plug.rotation)
    return Grasp(truth, pose, axes @ _BODY, straight=axes[2, 2] > math.cos(_MAX_LEAN) and axes[0, 0] > 0.98)
