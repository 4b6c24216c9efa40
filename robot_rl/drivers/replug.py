"""Reopens a device that was unplugged."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from robot_rl.core.errors import DeviceError
from robot_rl.core.protocols import Clock
from robot_rl.drivers.base import Driver

Device = TypeVar("Device", bound=Driver)
Result = TypeVar("Result")
_RETRY_SECONDS = 0.5
_log = logging.getLogger(__name__)


class Replugged(Generic[Device]):
    """A device that must be there at the start, and may come and go afterwards."""

    def __init__(self, name: str, connect: Callable[[], Device], clock: Clock) -> None:
        self._name, self._connect, self._clock = name, connect, clock
        self.device: Device | None = connect()
        self.problem = ""
        self._retry_at = 0.0

    def use(self, action: Callable[[Device], Result]) -> Result | None:
        """What `action` returns, or None while the device is away. It is back once `action` returns something."""
        if self.device is None and self._clock.steady() < self._retry_at:
            return None
        try:
            if self.device is None:
                self.device = self._connect()
            result = action(self.device)
            if result and self.problem:
                self.problem = ""
                _log.info("%s is back.", self._name)
            return result
        except (DeviceError, OSError) as error:
            if not self.problem:
                _log.warning("%s is lost, and will be reopened when it returns: %s", self._name, error)
            self.close()
            self.problem, self._retry_at = str(error), self._clock.steady() + _RETRY_SECONDS
            return None

    def close(self) -> None:
        device, self.device = self.device, None
        if device:
            with suppress(DeviceError, OSError):
                device.close()
