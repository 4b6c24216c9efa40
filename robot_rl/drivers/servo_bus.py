"""The six STS3215 servos of an SO-101, through Feetech's SDK. Nothing here switches their torque off."""

import contextlib
import fcntl
import math
import os
import select
import termios
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scservo_sdk

from robot_rl.core.errors import ConfigError, DeviceError
from robot_rl.core.pose import Array
from robot_rl.drivers.servo_calibration import SERVOS, find_calibration, read_calibration
from robot_rl.drivers.settings import ServoBusSettings

_OFFSET, _MODE, _TORQUE_ON, _GOAL, _TORQUE_LIMIT, _POSITION, _SPEED, _LOAD, _HEAT = 31, 33, 40, 42, 48, 56, 58, 60, 63
_RADIANS = math.tau / 4096  # a tick
_ALARMS = {1: "has a wrong supply voltage", 4: "is too hot", 8: "draws too much current", 32: "is overloaded"}
_WRITE_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class ServoStates:
    """Each is (6,), in the order of `SERVOS`. Angles are in rad from the middle of the calibrated range."""

    positions: Array
    goals: Array
    speeds: Array
    loads: Array
    """Unsigned shares of the stall torque."""
    celsius: Array
    torque_on: Array
    alarm: str


class _Port(scservo_sdk.PortHandler):
    """Blames the bus for a timeout only if the bus is late, and not if this process had to wait for a core."""

    def writePort(self, packet: list[int]) -> int:  # noqa: N802
        # pyserial's own write timeout also fails a packet that went out whole.
        if not select.select([], [self.ser], [], _WRITE_SECONDS)[1]:
            raise TimeoutError("it takes no more data")
        return os.write(self.ser.fileno(), bytes(packet))

    def isPacketTimeout(self) -> bool:  # noqa: N802
        return super().isPacketTimeout() and not self.getBytesAvailable()


class ServoBus:
    """Raises `DeviceError` when a servo or the port fails, and opens the port again at the next call."""

    def __init__(self, settings: ServoBusSettings, role: str, key: str) -> None:
        """`role` is `follower` or `leader`, and `key` names the `settings` in messages."""
        self._file = find_calibration(settings.calibration, role, f"{key}.calibration")
        self._servos, self._port, self._key = read_calibration(self._file), settings.port, key
        ends = np.array([(servo.range_min, servo.range_max) for servo in self._servos])
        self._middles, self.half_ranges = ends.mean(axis=1), np.diff(ends)[:, 0] / 2 * _RADIANS
        self._sdk: Any = None
        try:
            self._check_calibration()
        except (ConfigError, DeviceError):
            self.close()
            raise

    def read(self) -> ServoStates:
        reader = self._read(_TORQUE_ON, _HEAT + 1 - _TORQUE_ON)
        alarms = [
            f"the servo {name} {text}"
            for name, servo in zip(SERVOS, self._servos, strict=True)
            for bit, text in _ALARMS.items()
            if reader.isAvailable(servo.id, _HEAT, 1)[1] & bit
        ]
        return ServoStates(
            positions=(self._values(reader, _POSITION, 2, sign_bit=15) - self._middles) * _RADIANS,
            goals=(self._values(reader, _GOAL, 2, sign_bit=15) - self._middles) * _RADIANS,
            speeds=self._values(reader, _SPEED, 2, sign_bit=15) * _RADIANS,
            loads=np.abs(self._values(reader, _LOAD, 2, sign_bit=10)) / 1000,
            celsius=self._values(reader, _HEAT, 1),
            torque_on=self._values(reader, _TORQUE_ON, 1) == 1,
            alarm=", and ".join(alarms),
        )

    def set_goals(self, goals: Mapping[int, float]) -> None:
        """By places in `SERVOS`."""
        ticks = {place: round(goal / _RADIANS + self._middles[place]) for place, goal in goals.items()}
        self._write(_GOAL, 2, {place: min(max(tick, 0), 4095) for place, tick in ticks.items()})

    def switch_on(self, positions: Mapping[int, float]) -> None:
        """Have these servos hold where they are. A servo may remember a goal from before it was moved by hand."""
        self.set_goals(positions)
        self._write(_TORQUE_ON, 1, dict.fromkeys(positions, 1))

    def limit_torque(self, place: int, share: float) -> None:
        self._write(_TORQUE_LIMIT, 2, {place: round(1000 * share)})

    def close(self) -> None:
        sdk, self._sdk = self._sdk, None
        if sdk:
            with contextlib.suppress(OSError):
                sdk.portHandler.closePort()

    def _check_calibration(self) -> None:
        reader = self._read(_OFFSET, _MODE + 1 - _OFFSET)
        found = zip(self._values(reader, _OFFSET, 2, sign_bit=11), self._values(reader, _MODE, 1), strict=True)
        for name, servo, (offset, mode) in zip(SERVOS, self._servos, found, strict=True):
            if offset != servo.homing_offset:
                raise ConfigError(
                    f"The servo {name} on {self._port} has the offset {offset:.0f}, and {self._file} says "
                    f"{servo.homing_offset}. It is another arm's file, or {self._key}.port is another arm's port."
                )
            if mode:
                raise ConfigError(f"The servo {name} on {self._port} is not in position mode. Run lerobot-calibrate.")

    def _read(self, address: int, length: int) -> Any:
        for _ in range(2):  # a lone garbled reply is common on these buses
            with self._connected() as sdk:
                reader = scservo_sdk.GroupSyncRead(sdk, address, length)  # an old one would repeat its last data
                for servo in self._servos:
                    reader.addParam(servo.id)
                reader.txRxPacket()
            servos = zip(SERVOS, self._servos, strict=True)
            silent = [name for name, servo in servos if not reader.isAvailable(servo.id, address, 1)[0]]
            if not silent:
                return reader
        if len(silent) == len(SERVOS):
            raise DeviceError(f"No servo answers on {self._port}; check the arm's power, and its first cable")
        raise DeviceError(f"The servo {silent[0]} on {self._port} does not answer; check the cable that leads to it")

    def _values(self, reader: Any, address: int, size: int, sign_bit: int = 16) -> Array:
        raw = [reader.getData(servo.id, address, size) for servo in self._servos]
        return np.array([reader.ph.scs_tohost(value, sign_bit) for value in raw], np.float64)

    def _write(self, address: int, size: int, values: Mapping[int, int]) -> None:
        with self._connected() as sdk:
            writer = scservo_sdk.GroupSyncWrite(sdk, address, size)
            for place, value in values.items():
                writer.addParam(self._servos[place].id, list(value.to_bytes(size, "little")))
            writer.txPacket()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            if self._sdk is None:
                port = _Port(self._port)
                port.openPort()
                self._sdk = scservo_sdk.sms_sts(port)
                fcntl.flock(port.ser, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield self._sdk
        except (OSError, termios.error) as error:
            self.close()
            if isinstance(error, BlockingIOError):
                raise DeviceError(f"Another process has {self._port}; stop it, or correct {self._key}.port") from error
            fix = f"check its USB cable, {self._key}.port, and that you are in the group dialout"
            raise DeviceError(f"The port {self._port} fails ({error}); {fix}") from error
