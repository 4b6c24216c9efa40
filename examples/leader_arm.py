"""A leader arm as a teleop device, plugged in from outside the package.

    PYTHONPATH=examples robot-rl record teleop=examples/leader_arm.yaml out=demos

The leader is a small passive arm with three encoders: base, shoulder and elbow. Its microcontroller prints
a line 50 times a second or more: the three angles in radians, the clutch, then any buttons, as 0 or 1.

    0.10 0.80 -1.50 1 0 0

While the clutch is held, the tool copies the motion of the leader's tip.
"""

import math
import os
import termios
import time
import tty
from contextlib import suppress

import numpy as np

from robot_rl import DeviceError, Pose, TeleopDriver

_SILENT_SECONDS = 0.1


class LeaderArm(TeleopDriver):
    """`links` are the lengths of the upper arm and the forearm, and `step` is task.action_scale.translation, in m."""

    def __init__(self, port: str, links: tuple[float, float] = (0.12, 0.14), step: float = 0.01) -> None:
        try:
            self._port = os.open(port, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
            tty.setraw(self._port)
        except (OSError, termios.error) as error:
            raise DeviceError(f"Cannot open the leader arm at {port}: {error}") from error
        self._links, self._step = links, step
        self._unread, self._heard_at = b"", time.monotonic()
        self._values = [0.0] * 4
        self._offset: np.ndarray | None = None

    def read(self, tool: Pose | None) -> tuple[np.ndarray, list[int]]:
        self._take_lines()
        base, shoulder, elbow, clutch, *buttons = self._values
        axes = np.zeros(6)
        if clutch and tool:
            tip = self._tip(base, shoulder, elbow)
            # The two arms are tied together where they stand when the clutch closes, so nothing jumps.
            if self._offset is None:
                self._offset = tool.position - tip
            offset = (tip + self._offset - tool.position) / self._step
            # Never exactly zero: a leader that is held still must keep the policy from taking over.
            axes[:3] = offset / max(1.0, *np.abs(offset)) + 1e-6
        else:
            self._offset = None
        return axes, [int(button) for button in buttons]

    def close(self) -> None:
        os.close(self._port)

    def _tip(self, base: float, shoulder: float, elbow: float) -> np.ndarray:
        upper, fore = self._links
        out = upper * math.cos(shoulder) + fore * math.cos(shoulder + elbow)
        up = upper * math.sin(shoulder) + fore * math.sin(shoulder + elbow)
        return np.array([out * math.cos(base), out * math.sin(base), up])

    def _take_lines(self) -> None:
        with suppress(BlockingIOError):
            self._unread += os.read(self._port, 4096)
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            try:
                values = [float(word) for word in line.split()]
            except ValueError:
                continue  # the first line may be cut short
            if len(values) >= 4 and np.isfinite(values).all():
                self._values, self._heard_at = values, time.monotonic()
        if time.monotonic() - self._heard_at > _SILENT_SECONDS:
            raise DeviceError("The leader arm has fallen silent.")
