"""Drivers from outside the package, written against its public names alone."""

import os
import time
from pathlib import Path

import numpy as np

from robot_rl import ArmDriver, ArmReport, CameraDriver, Pose


class PointArm(ArmDriver):
    """A tool without mass on a clipped, damped spring."""

    def __init__(self, twist_axes="tool"):
        self.pose, self.target, self.twist_axes = Pose.of([0.555, 0, 0.52], [1, 0, 0, 0]), None, twist_axes

    def read(self):
        return self.advance(0.02)

    def advance(self, seconds):
        gains, speed = self.gains, np.zeros(6)
        if self.target:
            clip = np.repeat([gains.clip, gains.rotation_clip], 3)
            rate = np.repeat([gains.stiffness / gains.damping, gains.rotation_stiffness / gains.rotation_damping], 3)
            speed = rate * self.pose.offset_to(self.target).clip(-clip, clip)
            self.pose = self.pose.moved(seconds * speed)
        return ArmReport(self.pose, self.pose.to_own_axes(speed) if self.twist_axes == "tool" else speed, np.zeros(6))

    def set_target(self, target):
        self.target = target

    def set_gains(self, gains):
        self.gains = gains


class StuckArm(PointArm):
    def close(self):
        time.sleep(3600)


class StripeCamera(CameraDriver):
    """Red on the left and blue on the right, with a count of frames in green. It stalls while `gate` is missing."""

    def __init__(self, gate=None):
        self.gate, self.count = gate, 0

    def read(self, timeout):
        time.sleep(1 / 30)
        if self.gate and not os.path.exists(self.gate):
            return None
        self.count += 1
        frame = np.zeros((120, 160, 3), np.uint8)
        frame[:, :80, 0] = frame[:, 80:, 2] = 200
        frame[..., 1] = 8 * self.count % 256
        return frame, time.time()


class FlakyCamera(StripeCamera):
    """It has a bug, which strikes once when the file `fuse` appears."""

    def __init__(self, fuse):
        super().__init__()
        self.fuse = Path(fuse)

    def read(self, timeout):
        if self.fuse.exists():
            self.fuse.unlink()
            raise ZeroDivisionError
        return super().read(timeout)
