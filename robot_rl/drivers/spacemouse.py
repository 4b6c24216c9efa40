"""3Dconnexion SpaceMice, through pyspacemouse."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyspacemouse
from easyhid import HIDException

from robot_rl.core.errors import DeviceError
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.drivers import hid
from robot_rl.drivers.base import TeleopDriver

_LEFT_AND_RIGHT = {(1, 0): 0, (1, 1): 1}  # by byte and bit
_MAX_REPORTS = 256  # in one read; Linux queues 64
_SILENT_SECONDS = 0.2  # a deflected cap reports all the time, so silence is a lost wireless link
_SAME_REPORTS = {(0x256F, 0xC62F): (0x256F, 0xC62E)}  # the older receiver, and its mouse on a cable


class _FullReports:
    """An HID device whose reports are padded. A two-button mouse sends a receiver fewer bytes than the parser reads."""

    def __init__(self, device: Any) -> None:
        self._device = device

    def __getattr__(self, name: str) -> Any:
        return getattr(self._device, name)

    def read(self, size: int) -> bytes:
        report = self._device.read(size)
        return bytes(report).ljust(size, b"\0") if report else b""


class _Interface:
    """One device file."""

    def __init__(self, device: Any, spec: Any) -> None:
        self._path = device.path
        spec = pyspacemouse.apply_axis_convention(spec, pyspacemouse.AxisConvention.ROS)
        self._device = pyspacemouse.SpaceMouseDevice(spec, _FullReports(device))
        try:
            self._device.open()
            device.set_nonblocking(True)
        except (RuntimeError, OSError, HIDException) as error:
            raise DeviceError(f"Cannot open the SpaceMouse at {self._path}: {error}. {hid.UDEV_FIX}") from error
        self._report_time, self._heard_at = -1.0, 0.0
        self._stale = np.zeros(6)
        # A Universal Receiver lists a two-button mouse's right button last, so go by where the bits are.
        bits = [(button.byte, button.bit) for button in self._device.info.button_specs]
        self._order = sorted(range(len(bits)), key=lambda index: _LEFT_AND_RIGHT.get(bits[index], 2))

    def read(self) -> tuple[Array, list[int]]:
        """The newest axes, and every button that was down in any of the queued reports."""
        pressed: list[int] = []
        for _ in range(_MAX_REPORTS):
            try:
                state = self._device.read()
            except HIDException as error:
                raise DeviceError(f"The SpaceMouse at {self._path} is unplugged.") from error
            pressed = [max(pair) for pair in zip(pressed or state.buttons, state.buttons, strict=True)]
            if state.t == self._report_time:
                break
            self._report_time, self._heard_at = state.t, time.monotonic()
        axes = np.array([state.x, state.y, state.z, state.roll, state.pitch, state.yaw], np.float64)
        # The library keeps its last axes, and a later report of a button must not bring them back.
        if time.monotonic() - self._heard_at > _SILENT_SECONDS:
            self._stale = axes
        elif not np.array_equal(axes, self._stale):
            self._stale = np.zeros(6)
        return axes - self._stale, [pressed[index] for index in self._order]

    def close(self) -> None:
        self._device.close()


class SpaceMice(TeleopDriver):
    """Every SpaceMouse that is connected, as one device.

    The cap that is pushed furthest steers. Buttons are numbered on from one device to the next.
    """

    def __init__(self, count: int, ports: Sequence[str] = ()) -> None:
        """Fewer than `count` devices are refused. With `ports`, only those are opened, in that order."""
        found = _find_mice()
        if absent := [port for port in ports if port not in found]:
            raise DeviceError(f"No SpaceMouse is at {absent[0]} of teleop.ports. Found: {', '.join(found)}.")
        self.ports = list(dict.fromkeys(ports or found))
        if len(self.ports) < count:
            raise DeviceError(
                f"Only {len(self.ports)} of teleop.devices={count} SpaceMice are "
                f"{'in teleop.ports' if ports else 'connected'}: {', '.join(self.ports)}."
            )
        with contextlib.ExitStack() as opened:
            self._mice = [
                [opened.enter_context(contextlib.closing(_Interface(*each))) for each in found[port]]
                for port in self.ports
            ]
            self._opened = opened.pop_all()

    def read(self, tool: Pose | None) -> tuple[Array, list[int]]:
        reports = self.read_each()
        return max((axes for axes, _ in reports), key=norm), [down for _, buttons in reports for down in buttons]

    def read_each(self) -> list[tuple[Array, list[int]]]:
        """Each mouse's axes and buttons. A receiver has five interfaces, and its mouse may be on any."""
        reports = []
        for interfaces in self._mice:
            axes, buttons = zip(*(interface.read() for interface in interfaces), strict=True)
            reports.append((max(axes, key=norm), np.max(buttons, axis=0).tolist()))
        return reports

    def close(self) -> None:
        self._opened.close()


def _find_mice() -> dict[str, list[tuple[Any, Any]]]:
    """Each mouse's HID devices with their specs, by its port and in the order of their paths. There is at least one."""
    try:
        # hidapi lists a path once for each of its usages.
        devices = {device.path: device for device in pyspacemouse.api.Enumeration().find()}
    except AttributeError as error:
        raise DeviceError("The SpaceMouse needs hidapi: sudo apt-get install libhidapi-hidraw0") from error
    specs = {(spec.vendor_id, spec.product_id): spec for spec in pyspacemouse.get_device_specs().values()}
    mice, unknown = defaultdict(list), set()
    for path, device in sorted(devices.items()):
        ids = device.vendor_id, device.product_id
        if spec := specs.get(_SAME_REPORTS.get(ids, ids)):
            mice[hid.port_of(Path(path))].append((device, spec))
        elif hid.is_3dconnexion(*ids):
            unknown.add(ids)
    if not mice and unknown:
        raise DeviceError(f"{hid.describe_unknown(unknown)}. {hid.UNKNOWN_FIX}")
    if not mice:
        raise DeviceError("No SpaceMouse is connected. Plug it in, or choose another teleop=.")
    return dict(mice)
