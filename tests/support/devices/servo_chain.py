"""Six STS3215 servos on a pseudo-terminal. They answer sync reads and obey sync writes, as Feetech's manual says."""

import json
import math
import os
import pty
import select
import threading
import tty

import numpy as np

NAMES = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
OFFSET, TORQUE_ON, GOAL, TORQUE_LIMIT, POSITION, SPEED, LOAD, HEAT = 31, 40, 42, 48, 56, 58, 60, 63
TICKS = 4096 / math.tau
_RANGES = ((750, 3290), (880, 3200), (920, 3130), (940, 3110), (0, 4095), (2030, 3500))
_MIDDLES = np.mean(_RANGES, axis=1)
SHUT = (_RANGES[5][0] - _MIDDLES[5]) / TICKS
"""The shut jaw's angle. Angles count from the middle of each range."""
_SYNC_READ, _SYNC_WRITE, _STALL_TORQUE, _STROKE = 0x82, 0x83, 2.94, 0.7
_PLUGGED = set()


def answer_now():
    """Has every chain answer what it was sent, however long its own thread waits for a core."""
    for chain in list(_PLUGGED):
        chain.take()


class ServoChain:
    """They start limp, with stale goals. A test sets `errors`, `absent` and `registers`, by place in the chain."""

    def __init__(self, folder, angles, offsets=(-1470, 157, -30, 1900, 0, 1012)):
        folder.mkdir(parents=True, exist_ok=True)
        self.port, self.calibration = folder / "port", folder / "my_arm.json"
        self.registers, self.errors, self.absent, self.writes = [bytearray(128) for _ in NAMES], [0] * 6, set(), []
        servos = {}
        for place, (name, (low, high), offset) in enumerate(zip(NAMES, _RANGES, offsets, strict=True)):
            servos[name] = {"id": place + 1, "drive_mode": 0, "homing_offset": offset}
            servos[name] |= {"range_min": low, "range_max": high}
            self._put(place, OFFSET, offset, 11)
            self._put(place, TORQUE_LIMIT, 1000)
            self.registers[place][HEAT] = 35
        self.calibration.write_text(json.dumps(servos, indent=4))
        self._lock = threading.Lock()
        self.set_angles(angles)
        self.plug()

    def overrides(self, key="robot.so101"):
        return [f"{key}.port={self.port}", f"{key}.calibration={self.calibration}"]

    def plug(self):
        self._master, self._slave = pty.openpty()
        tty.setraw(self._slave)
        self.port.symlink_to(os.ttyname(self._slave))
        self._pending, self._plugged, self._thread = b"", True, threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        _PLUGGED.add(self)

    def close(self):
        """Pull the USB cable. The servos have their own power."""
        if self._plugged:
            self._plugged = False
            _PLUGGED.remove(self)
            self._thread.join()
            self.port.unlink()
            os.close(self._master)
            os.close(self._slave)

    def get(self, address):
        return np.array([int.from_bytes(each[address : address + 2], "little") for each in self.registers])

    @property
    def torque_on(self):
        return np.array([each[TORQUE_ON] == 1 for each in self.registers])

    def set_angles(self, angles, speeds=(0,) * 6, torques=(0,) * 6):
        with self._lock:
            for place in range(6):
                self._put(place, POSITION, angles[place] * TICKS + _MIDDLES[place], 15)
                self._put(place, SPEED, speeds[place] * TICKS, 15)
                self._put(place, LOAD, -1000 * torques[place] / _STALL_TORQUE, 10)

    def exchange(self, arm):
        """With an arm of the twin. Something holds a limp joint up, as a hand would."""
        self.take()
        goals, on = (self.get(GOAL) - _MIDDLES) / TICKS, self.torque_on
        arm.goals[:] = np.where(on[:5], goals[:5], arm.goals)
        if on[5]:
            arm.set_gripper((goals[5] - SHUT) / _STROKE)
        joints, jaw = arm.reading, SHUT + _STROKE * arm.state.opening
        self.set_angles([*joints.positions, jaw], [*joints.speeds, 0], [*joints.torques * on[:5], 0])

    def _put(self, place, address, value, sign_bit=16):
        word = round(abs(value)) | (1 << sign_bit if value < 0 else 0)
        self.registers[place][address : address + 2] = word.to_bytes(2, "little")

    def _serve(self):
        while self._plugged:
            if select.select([self._master], [], [], 0.02)[0]:
                self.take()

    def take(self):
        with self._lock:
            while self._plugged and select.select([self._master], [], [], 0)[0]:
                self._pending += os.read(self._master, 1024)
            while len(self._pending) > 3 and len(self._pending) >= (size := self._pending[3] + 4):
                packet, self._pending = self._pending[:size], self._pending[size:]
                assert packet == _framed(packet[2:-1])
                self._obey(packet[4], packet[5], packet[6], packet[7:-1])

    def _obey(self, instruction, address, size, rest):
        assert instruction in (_SYNC_READ, _SYNC_WRITE)
        replies = b""
        for start in range(0, len(rest), 1 if instruction == _SYNC_READ else size + 1):
            if (place := rest[start] - 1) in self.absent:
                continue
            if instruction == _SYNC_READ:
                data = self.registers[place][address : address + size]
                replies += _framed(bytes([place + 1, size + 2, self.errors[place]]) + data)
            else:
                self.registers[place][address : address + size] = data = rest[start + 1 : start + 1 + size]
                self.writes.append((address, int.from_bytes(data, "little")))
        os.write(self._master, replies)


def _framed(body):
    return b"\xff\xff" + body + bytes([~sum(body) & 0xFF])
