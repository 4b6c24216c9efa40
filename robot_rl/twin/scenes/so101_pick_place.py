"""The first task of most SO-101 owners."""

import math
from collections.abc import Sequence

import numpy as np

from robot_rl.core.pose import Array, Pose, from_rotvec, multiply, norm
from robot_rl.core.scene import Layout, Move, Scene, Truth
from robot_rl.twin.skills import lying, seen_from

_HALF = 0.01  # m: half the cube's side
_DOWN = np.array([0.0, 1.0, 0.0, 0.0])
_GRIP = np.array([-0.015, 0.0, 0.0])  # m in tool axes: the cube before the jaw closes, 5 mm from the fixed finger
_AIM, _KEEP = np.array([0.004, 0.004, 0.003]), np.array([0.009, 0.009, 0.007])  # near enough to close; to stay closed
_PASS, _CARRY, _DROP = 0.033, 0.03, 0.023  # heights: of the open fingers over the cube; of the cube; of its release
_ON_CUBE = (0.3, 0.55)  # the openings at which the jaw holds it
_FINGER_DISTANCE = 0.015  # m: what a whole stroke of the jaw counts as


class So101PickPlace(Scene):
    """Pick a 20 mm cube up, and let it go in a 50 mm tray.

    The cube starts within ±25 mm by ±20 mm and ±0.3 rad, and the tray within ±15 mm, about 90 mm from it.
    """

    model = "so101_pick_place"
    tool = "so101_gripper"
    watched = ("cube", "tray")

    def place(self, rng: np.random.Generator, tools: Sequence[Pose]) -> Layout:
        x, y, yaw, tray_x, tray_y = rng.uniform(-1, 1, 5) * (0.025, 0.02, 0.3, 0.015, 0.015)
        return {"cube": lying(0.2 + x, -0.04 + y, _HALF, yaw), "tray": lying(0.2 + tray_x, 0.05 + tray_y, 0)}

    def succeeded(self, truth: Truth) -> bool:
        return _over_tray(truth) and truth.bodies["cube"].position[2] < _HALF + 0.002 and truth.openings[0] > 0.9

    def has_failed(self, truth: Truth) -> bool:
        """The cube is out of reach."""
        x, y, _ = truth.bodies["cube"].position
        return not (0.15 < x < 0.25 and -0.085 < y < 0.095)

    def expert(self, truth: Truth, tool: Pose, arm: int) -> Move:
        opening, cube = truth.openings[0], truth.bodies["cube"]
        if _held(truth):
            carried = cube.position + tool.position - truth.tool.position
            across = (truth.bodies["tray"].position - carried)[:2]
            arrived = np.abs(across).max() < 0.009
            if carried[2] < _CARRY - 0.008 and not arrived:
                across *= 0.15  # climb before getting to the rim
            rise = (_DROP if arrived else _CARRY) - carried[2]
            return Move(np.array([*across, rise, 0, 0, 0]), "open" if arrived and rise > -0.004 else "")
        if _over_tray(truth) and cube.position[2] < _DROP + 0.006:
            return Move(grip="open" if opening < 0.6 else "")
        offset = tool.offset_to(_grasp(truth))
        if _within(_KEEP, truth, truth.tool) and opening > _ON_CUBE[1]:
            aimed = opening > 0.8 and _within(_AIM, truth, tool) and abs(offset[5]) < 0.15
            return Move(offset, "close" if aimed else "")
        aside = norm(offset[:2]) + 0.02 * abs(offset[5])
        offset[2] += (_PASS - _HALF) * (1.0 if opening < 0.8 else np.clip((aside - 0.005) / 0.005, 0, 1))
        if offset[2] > 0.012:
            offset[:2] *= 0.15  # climb first, or a finger would sweep the cube away
        return Move(offset, "open" if opening < 0.8 else "")

    def distance(self, truth: Truth) -> float:
        cube, opening = truth.bodies["cube"].position, truth.openings[0]
        if _over_tray(truth):
            return float(cube[2] - _HALF + _FINGER_DISTANCE * (1 - opening))
        carrying = norm((truth.bodies["tray"].position - cube)[:2]) + abs(_CARRY - cube[2]) + _CARRY
        if _held(truth):
            return float(carrying)
        offset = truth.tool.offset_to(_grasp(truth))
        jaw = opening if _within(_KEEP, truth, truth.tool) else 2 - opening
        return float(carrying + norm(offset[:3]) + 0.03 * abs(offset[5]) + _FINGER_DISTANCE * jaw)


def _over_tray(truth: Truth) -> bool:
    return bool(np.abs((truth.bodies["cube"].position - truth.bodies["tray"].position)[:2]).max() < 0.016)


def _held(truth: Truth) -> bool:
    place = seen_from(truth.tool, truth.bodies["cube"]).position
    between = (np.abs(place - (-_HALF, 0, 0)) < (0.005, 0.013, 0.012)).all()
    return bool(between and _ON_CUBE[0] < truth.openings[0] < _ON_CUBE[1])


def _grasp(truth: Truth) -> Pose:
    """Where the tool should be to grip the cube, by whichever of its faces needs the least turn."""
    cube = truth.bodies["cube"]
    level = min(cube.rotation.T, key=lambda axis: abs(axis[2]))
    yaw = (math.atan2(level[1], level[0]) + math.pi / 4) % (math.pi / 2) - math.pi / 4
    turned = Pose(cube.position, multiply(from_rotvec(np.array([0, 0, np.clip(yaw, -0.45, 0.45)])), _DOWN))
    return Pose(cube.position - turned.rotation @ _GRIP, turned.quaternion)


def _within(bounds: Array, truth: Truth, tool: Pose) -> bool:
    return bool((np.abs(seen_from(tool, truth.bodies["cube"]).position - _GRIP) < bounds).all())
