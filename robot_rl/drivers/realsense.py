"""The colour stream of a RealSense camera."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
import pyrealsense2 as rs

from robot_rl.core.errors import DeviceError
from robot_rl.core.state import Image
from robot_rl.drivers.base import CameraDriver
from robot_rl.drivers.settings import SourceSettings

_HOST_CLOCKS = (rs.timestamp_domain.global_time, rs.timestamp_domain.system_time)
_MAX_DELAY = 1.0  # s: global time is far off for a moment after a start
_STUCK_SECONDS = 1.5  # the node gives up on a silent camera a little later
# A D435 has a colour sensor, whose unit of exposure is 100 µs. A D405's stereo module counts in µs.
_EXPOSURE_UNITS = {"RGB Camera": 100.0}


def find_serial(settings: SourceSettings, context: Any = None) -> str:
    """The serial of the camera that `settings` mean. Raises `DeviceError`, listing those found, if it is not there."""
    context = context or rs.context({"dds": False})
    # Asked for a serial that is not there, the pipeline would wait for 15 s.
    try:
        found = [device.get_info(rs.camera_info.serial_number) for device in context.query_devices()]
    except RuntimeError as error:
        raise DeviceError(f"Cannot list the RealSense cameras: {error}. Check their udev rules.") from error
    serial = settings.serial or (found[0] if len(found) == 1 else None)
    if serial is None or serial not in found:
        wanted = f"No RealSense has the serial {serial}" if serial else "Give the RealSense's serial"
        raise DeviceError(f"{wanted}. Serials found: {', '.join(found) or 'none'}.")
    return serial


class RealSense(CameraDriver):
    """Opened by serial. Without one, the only camera that is connected."""

    def __init__(self, settings: SourceSettings, context: Any = None) -> None:
        context = context or rs.context({"dds": False})
        serial = find_serial(settings, context)
        mode, self._pipeline, self._number = rs.config(), rs.pipeline(context), -1
        mode.enable_device(serial)
        mode.enable_stream(rs.stream.color, settings.width, settings.height, rs.format.rgb8, settings.fps)
        try:
            profile = self._pipeline.start(mode)
        except RuntimeError as error:
            size = f"{settings.width}x{settings.height} at {settings.fps} Hz"
            raise DeviceError(f"RealSense {serial} cannot stream {size}: {error}. USB 2 has fewer modes.") from error
        self._device, self._silence = profile.get_device(), 0.0
        try:
            self._set_options(self._device, settings)
            lens = profile.get_stream(rs.stream.color).as_video_stream_profile().get_intrinsics()
        except RuntimeError as error:
            self.close()
            raise DeviceError(f"RealSense {serial} refuses its exposure_us or white_balance: {error}.") from error
        width, height = lens.width, lens.height
        self.intrinsics = (lens.fx / width, lens.fy / height, (lens.ppx + 0.5) / width, (lens.ppy + 0.5) / height)

    def read(self, timeout: float) -> tuple[Image, float] | None:
        try:
            arrived, frames = self._pipeline.try_wait_for_frames(round(1000 * timeout))
        except RuntimeError as error:
            raise DeviceError(str(error)) from error
        frame = frames.get_color_frame() if arrived else None
        if not frame or frame.get_frame_number() == self._number:
            self._silence += timeout
            return None
        self._silence = 0.0
        self._number, now, taken = frame.get_frame_number(), time.time(), frame.get_timestamp() / 1000
        trusted = frame.get_frame_timestamp_domain() in _HOST_CLOCKS and 0 <= now - taken < _MAX_DELAY
        # A copy, because a view pins its frame, and the stream stops once 16 are pinned.
        return np.array(frame.get_data()), taken if trusted else now

    def close(self) -> None:
        with suppress(RuntimeError):
            self._pipeline.stop()
        if self._silence >= _STUCK_SECONDS:
            with suppress(RuntimeError):  # it may be unplugged
                self._device.hardware_reset()  # opening it again does not cure a camera that is listed but silent

    @staticmethod
    def _set_options(device: Any, settings: SourceSettings) -> None:
        sensor = next(
            sensor
            for sensor in device.query_sensors()
            if any(profile.stream_type() == rs.stream.color for profile in sensor.get_stream_profiles())
        )
        unit = _EXPOSURE_UNITS.get(sensor.get_info(rs.camera_info.name), 1.0)
        for automatic, option, value in (
            (rs.option.enable_auto_exposure, rs.option.exposure, settings.exposure_us and settings.exposure_us / unit),
            (rs.option.enable_auto_white_balance, rs.option.white_balance, settings.white_balance),
        ):
            # A camera keeps its options until it loses power, so "automatic" has to be said too.
            if sensor.supports(automatic):
                sensor.set_option(automatic, float(value is None))
            if value is not None:
                sensor.set_option(option, value)
        if sensor.supports(rs.option.auto_exposure_priority):
            sensor.set_option(rs.option.auto_exposure_priority, 0.0)  # else the rate drops in dim light
