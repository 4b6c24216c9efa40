"""A stand-in for hidapi alone: each named pipe in a folder is a SpaceMouse, which pyspacemouse's own parser reads."""

import os
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
from easyhid import HIDException

_PRODUCTS = {"wireless": 0xC62E, "compact": 0xC635, "receiver": 0xC652, "old_receiver": 0xC62F, "unknown": 0xC6FE}
_BUTTONS, _BUTTON_REPORT_SIZE = b"\3", 3
_REPORT_SIZE = 13
_FULL_DEFLECTION = 350


class HidDevice:
    vendor_id, product_string, manufacturer_string, release_number, serial_number = 0x256F, "Fake", "Fake", 1, ""

    def __init__(self, path):
        self.path, self.product_id = str(path), _PRODUCTS[path.suffix[1:]]

    def open(self):
        self._pipe = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)

    def set_nonblocking(self, nonblocking):
        assert nonblocking

    def read(self, size):
        if not os.path.exists(self.path):
            raise HIDException("Failed to read from HID device")
        with suppress(BlockingIOError):
            report = os.read(self._pipe, _REPORT_SIZE)[:size]
            return report[:_BUTTON_REPORT_SIZE] if report.startswith(_BUTTONS) else report
        return b""

    def close(self):
        os.close(self._pipe)


class Enumeration:
    def __init__(self, folder):
        self.device_list = [HidDevice(path) for path in Path(folder).glob("hidraw*")]

    def find(self):
        return self.device_list


class Mouse:
    """The hand's end of a device: it writes the bytes that a SpaceMouse sends."""

    def __init__(self, folder, name="hidraw0.wireless"):
        self._path = Path(folder, name)
        self._path.parent.mkdir(exist_ok=True)
        self.plug_in()

    @property
    def environment(self):
        """For a `robot-rl` process that should find this device."""
        here = Path(__file__).parent
        return {**os.environ, "FAKE_HID": str(self._path.parent), "PYTHONPATH": f"{here}:{here.parents[2]}"}

    def plug_in(self):
        os.mkfifo(self._path)
        self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)

    def unplug(self):
        self._path.unlink()
        os.close(self._pipe)

    def send(self, report):
        with suppress(BlockingIOError):  # nobody reads
            os.write(self._pipe, report.ljust(_REPORT_SIZE, b"\0"))

    def push(self, axes):
        """`axes` are in REP-103 order. The device's own point right, towards the user, and down."""
        x, y, z, roll, pitch, yaw = np.rint(np.multiply(axes, _FULL_DEFLECTION)).astype(int)
        shift, turn = struct.pack("<3h", -y, -x, -z), struct.pack("<3h", -pitch, -roll, -yaw)
        # A Compact sends two reports with three axes each.
        for report in [b"\1" + shift + turn] if self._path.suffix != ".compact" else [b"\1" + shift, b"\2" + turn]:
            self.send(report)

    def click(self, button):
        self.send(bytes([3, 1 << button]))
        self.send(bytes([3, 0]))


def plug_in(root, model, port, first, interfaces=1):
    """One USB device under `root`, with its entries in sysfs. Returns a `Mouse` for each interface."""
    names = [f"hidraw{first + index}.{model}" for index in range(interfaces)]
    for index, name in enumerate(names):
        (entry := root / "sys/class/hidraw" / name / "device").mkdir(parents=True)
        identity = f"HID_ID=0003:0000256F:{_PRODUCTS[model]:08X}\nHID_PHYS={port}/input{index}\nHID_UNIQ=\n"
        (entry / "uevent").write_text(identity)
    return [Mouse(root / "dev", name) for name in names]
