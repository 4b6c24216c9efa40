"""An SO-101 follower and its gripper. When anything fails, the servos keep their goals, and so hold the arm up."""

import time
from collections.abc import Callable

import numpy as np

from robot_rl.control.cartesian import JointReading
from robot_rl.control.joint_settings import JointSettings
from robot_rl.control.kinematics import Chain
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Array
from robot_rl.drivers.base import GripperDriver
from robot_rl.drivers.joint_arm import JointArm
from robot_rl.drivers.servo_bus import ServoBus
from robot_rl.drivers.servo_calibration import SERVOS
from robot_rl.drivers.settings import GripperSettings

JAW = SERVOS.index("gripper")
_STALL_TORQUE = 2.94  # Nm, at 12 V
_JAW_TORQUE = 0.3  # of that: a servo cuts out after two seconds at 0.8
_HOT = 65  # °C; a servo cuts out at 70


class So101(JointArm):
    """It stays limp, if it is, until its first target."""

    def __init__(
        self, bus: ServoBus, chain: Chain, settings: JointSettings, steady: Callable[[], float] = time.monotonic
    ) -> None:
        if chain.names != list(SERVOS[:JAW]):
            raise ConfigError(f"robot.urdf has the joints {chain.names}, and an SO-101 has {list(SERVOS[:JAW])}.")
        chain.narrow(-bus.half_ranges[:JAW], bus.half_ranges[:JAW])
        self.bus, self._holding = bus, False
        super().__init__(chain, settings, self._sense(), steady)

    def recover(self) -> None:
        self._holding = False
        super().recover()

    def close(self) -> None:
        self.bus.close()

    def _sense(self) -> JointReading:
        self.fresh = False
        self.servos = servos = self.bus.read()
        self.fresh = True
        # A servo pulls towards its goal, whichever way its load's sign is counted.
        torques = np.sign(servos.goals - servos.positions) * servos.loads * _STALL_TORQUE
        powered = servos.torque_on[:JAW].all()
        return JointReading(servos.positions[:JAW], servos.speeds[:JAW], torques[:JAW] if powered else None)

    def _trouble(self) -> str:
        servos = self.servos
        if servos.alarm:
            return servos.alarm
        if servos.celsius.max() >= _HOT:
            return f"the servo {SERVOS[servos.celsius.argmax()]} is at {servos.celsius.max():.0f} °C; let it cool"
        if self._holding and not servos.torque_on[:JAW].all():
            return f"the servo {SERVOS[servos.torque_on.argmin()]} has gone limp, as after a loss of power"
        return ""

    def _standing_command(self, reading: JointReading) -> Array:
        """A servo gives way under the arm's weight, so its position would be a lower goal than the one it has."""
        return np.where(self.servos.torque_on[:JAW], self.servos.goals[:JAW], reading.positions)

    def _command(self, joints: Array) -> None:
        if limp := {place: self.servos.positions[place] for place in range(JAW) if not self.servos.torque_on[place]}:
            self.bus.switch_on(limp)
        self._holding = True
        self.bus.set_goals(dict(enumerate(joints)))


class So101Gripper(GripperDriver):
    """It is on the arm's bus, and so lives in the arm's node. `open` and `closed` count rad from the shut jaw."""

    def __init__(self, arm: So101, settings: GripperSettings) -> None:
        shut = -arm.bus.half_ranges[JAW]
        self._arm, self._closed, self._open = arm, shut + settings.closed, min(shut + settings.open, -shut)

    def read(self) -> float | None:
        arm = self._arm
        return (arm.servos.positions[JAW] - self._closed) / (self._open - self._closed) if arm.fresh else None

    def move(self, opening: float) -> bool:
        self._arm.bus.limit_torque(JAW, _JAW_TORQUE)
        self._arm.bus.switch_on({JAW: self._open if opening else self._closed})
        return True
