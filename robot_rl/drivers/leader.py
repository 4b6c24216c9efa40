"""An SO-101 leader arm as a stick. The tool copies its motion, and not its posture, so engaging causes no jump."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from robot_rl.control.kinematics import Chain
from robot_rl.control.urdf import read_urdf
from robot_rl.core.pose import Array, Pose, limit_norm, norm
from robot_rl.core.spec import ActionScale
from robot_rl.drivers.base import TeleopDriver
from robot_rl.drivers.servo_bus import ServoBus
from robot_rl.drivers.so101 import JAW

_MOVED, _TURNED = 0.003, 0.04  # m, rad: more than a nudge of the table, or an encoder's flicker
_RELEASE_SECONDS = 0.7
_MAX_BEHIND = 2.0  # actions; beyond that the leader slips, so that a blocked tool has nothing to catch up on
_SQUEEZED, _LET_GO = 0.2, 0.4  # shares of the trigger's travel


class LeaderArm(TeleopDriver):
    """It engages when it is moved, and lets go when it rests. Its trigger is the buttons 0, to close, and 1."""

    def __init__(self, bus: ServoBus, scale: ActionScale, steady: Callable[[], float] = time.monotonic) -> None:
        self._bus, self._scale, self._steady = bus, scale, steady
        self._chain = Chain(read_urdf("so101"), "base_link", "gripper_frame_link")
        self._last = self._resting_at = self._chain.locate(bus.read().positions[:JAW])[0]
        self._moved_at = -math.inf
        self._goal: Pose | None = None

    def read(self, tool: Pose | None) -> tuple[Array, Sequence[int]]:
        positions, now = self._bus.read().positions, self._steady()
        leader, trigger = self._chain.locate(positions[:JAW])[0], (1 + positions[JAW] / self._bus.half_ranges[JAW]) / 2
        motion, self._last = self._last.offset_to(leader), leader
        away = self._resting_at.offset_to(leader)
        if norm(away[:3]) > _MOVED or norm(away[3:]) > _TURNED:
            self._resting_at, self._moved_at = leader, now
        if tool is None:
            self._moved_at = -math.inf
        buttons = int(trigger < _SQUEEZED), int(trigger > _LET_GO)
        if tool is None or now - self._moved_at > _RELEASE_SECONDS:
            self._goal = None
            return np.zeros(6), buttons
        offset = tool.offset_to(self._goal.moved(motion) if self._goal else tool)
        scales = np.repeat([self._scale.translation, self._scale.rotation], 3)
        behind = np.concatenate([limit_norm(half, _MAX_BEHIND) for half in (offset / scales).reshape(2, 3)])
        self._goal = tool.moved(behind * scales)
        return np.concatenate([limit_norm(half, 1.0) for half in behind.reshape(2, 3)]), buttons

    def close(self) -> None:
        self._bus.close()
