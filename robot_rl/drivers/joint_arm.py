"""The driver of any arm that takes joint positions. A subclass only reads and commands the joints."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robot_rl.control.cartesian import CartesianLayer, JointReading
from robot_rl.control.joint_settings import JointSettings
from robot_rl.control.kinematics import Chain
from robot_rl.core.errors import DeviceError
from robot_rl.core.pose import Array, Pose
from robot_rl.core.spec import Gains
from robot_rl.drivers.base import ArmDriver, ArmReport

_LONGEST_GAP = 0.2  # s without a reading, after which the arm may be anywhere
_OFFSET_READINGS = 10


class JointArm(ArmDriver):
    """Each command is a place to stand, at most `max_lead` from the joints. So the arm is still once they cease."""

    def __init__(
        self, chain: Chain, settings: JointSettings, first: JointReading, steady: Callable[[], float] = time.monotonic
    ) -> None:
        self.chain, self.joints, self._steady = chain, first.positions, steady
        self._layer = CartesianLayer(chain, settings, first.positions)
        self._target: Pose | None = None
        self._read_at, self._fault = -math.inf, ""
        self._offset, self._wrenches = np.zeros(6), [np.zeros(6)]

    def read(self) -> ArmReport | None:
        try:
            reading = self._sense()
        except DeviceError as error:
            self._fault = self._fault or str(error)
            raise
        if reading is None:
            return None
        now, layer, self.joints = self._steady(), self._layer, reading.positions
        seconds, self._read_at = now - self._read_at, now
        state = layer.observe(self._without_offset(reading))
        self._fault = self._fault or self._trouble() or (layer.astray() if self._target else "")
        if self._fault or seconds > _LONGEST_GAP:
            self._target = None
        if self._target:
            self._command(layer.step(self._target, seconds))
        else:
            layer.restart(self._standing_command(reading))
        torques = () if reading.torques is None else reading.torques
        joints = (self.chain.names, reading.positions, reading.speeds, torques)
        return ArmReport(state.pose, state.twist, state.wrench, *joints, self._fault)

    def set_target(self, target: Pose) -> None:
        self._target = target

    def release(self) -> None:
        self._target = None

    def set_gains(self, gains: Gains) -> None:
        self._layer.gains = gains

    def recover(self) -> None:
        self._sense()
        if trouble := self._trouble():
            raise DeviceError(trouble)
        if self._fault:
            self._fault, self._target = "", None

    def zero_sensor(self) -> bool:
        self._offset = np.mean(self._wrenches, axis=0)
        return True

    @abstractmethod
    def _sense(self) -> JointReading | None:
        """The newest reading, which is finite, or None if there is none since the last."""

    @abstractmethod
    def _command(self, joints: Array) -> None: ...

    def _standing_command(self, reading: JointReading) -> Array:
        """The command under which the arm stays as it is."""
        return reading.positions

    def _trouble(self) -> str:
        """Why the arm must not be moved, although it can be read."""
        return ""

    def _without_offset(self, reading: JointReading) -> JointReading:
        if reading.wrench is None:
            return reading
        self._wrenches = [*self._wrenches[1 - _OFFSET_READINGS :], reading.wrench]
        return replace(reading, wrench=reading.wrench - self._offset)
