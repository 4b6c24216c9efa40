"""What stands between any driver and its topics, so that no driver has to get it right again."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robot_rl.control.action import FULLY_OPEN
from robot_rl.core.errors import DeviceError, RobotError
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.protocols import Clock
from robot_rl.core.spec import Gains
from robot_rl.drivers.base import ArmDriver, ArmReport, GripperDriver

_TARE_REPORTS = 10
_MAX_TARE = 20.0  # N: more is a wrong payload or a contact, which a tare would only hide
_STROKE_SECONDS = 3.0  # for the slowest gripper to open
_log = logging.getLogger(__name__)


class GuardedArm:
    """Holds when targets stop, ignores bad ones, tares the wrench, and keeps a fault until `recover`."""

    def __init__(self, driver: ArmDriver, gains: Gains, timeout: float, tare: bool, clock: Clock) -> None:
        self._driver, self._gains, self._timeout, self._clock = driver, gains, timeout, clock
        self.fault = ""
        self.released = False
        """Whether another controller may move the arm. A hold is then sent once, and not kept up."""
        self._bias = np.zeros(6)
        self._tare_samples: list[Array] | None = [] if tare else None
        self._pose: Pose | None = None
        self._hold: Pose | None = None
        self._read_at, self._target_expires = -math.inf, math.inf
        driver.set_gains(gains)

    def set_target(self, target: Pose) -> None:
        """Ignored in a fault, without fresh state, or if it is no pose."""
        valid = np.isfinite(target.as_list()).all() and abs(norm(target.quaternion) - 1) < 1e-2
        if valid and not self.fault and self._clock.steady() - self._read_at < self._timeout:
            self._hold, self._target_expires = None, self._clock.steady() + self._timeout
            self._send(target.normalised())

    def set_gains(self, gains: Gains) -> None:
        if gains != self._gains:
            self._gains = gains
            try:
                self._driver.set_gains(gains)
            except DeviceError as error:
                self.fault = str(error)

    def tick(self) -> ArmReport | None:
        """The report to publish, if there is one."""
        if self.released and self._target_expires == math.inf:
            self._hold = None
            self._driver.release()
        try:
            report = self._driver.read()
        except DeviceError as error:
            self.fault, report = self.fault or str(error), None
        now = self._clock.steady()
        if report:
            self.fault = self.fault or report.fault or _first_not_finite(report)
            # After a gap the arm may be anywhere, and an old hold would pull it back.
            if self._hold and now - self._read_at > self._timeout:
                self._target_expires = -math.inf
            if np.isfinite(report.pose.as_list()).all():
                self._pose, self._read_at = report.pose, now
        if now > self._target_expires or (self.fault and self._target_expires < math.inf):
            self._hold, self._target_expires = self._pose, math.inf
        if report and report.fault:
            self._hold = None  # it follows no target, and may be moved by hand
        if self._hold:
            self._send(self._hold)
        return self._tared(report) if report else None

    def tare(self) -> None:
        """Take the next reports' wrench as zero."""
        self._tare_samples = []

    def recover(self) -> None:
        """One attempt, also without a fault: not every driver can see its arm's. Raises `RobotError` if it fails."""
        try:
            self._driver.recover()
        except DeviceError as error:
            raise RobotError(f"The arm did not recover: {error}") from error
        self.fault = ""

    def close(self) -> None:
        if self._pose and self._target_expires < math.inf:
            self._send(self._pose)
        self._driver.close()

    def _send(self, target: Pose) -> None:
        try:
            self._driver.set_target(target)
        except DeviceError as error:
            self.fault, self._hold = self.fault or str(error), None

    def _tared(self, report: ArmReport) -> ArmReport:
        wrench = np.asarray(report.wrench, np.float64)
        if self._tare_samples is not None and not self.fault:
            self._tare_samples.append(wrench)
            if len(self._tare_samples) == _TARE_REPORTS:
                bias, self._tare_samples = np.mean(self._tare_samples, axis=0), []
                try:
                    refuse_large_tare(norm(bias[:3]))
                    self._bias, self._tare_samples = np.zeros(6) if self._driver.zero_sensor() else bias, None
                except DeviceError as error:
                    self.fault = str(error)
        return replace(report, wrench=wrench - self._bias)


class GuardedGripper:
    """Sends each change of mind once, however often it is asked for and however slow the gripper is."""

    def __init__(self, driver: GripperDriver, steady: Callable[[], float] = time.monotonic) -> None:
        self._driver, self._steady = driver, steady
        self.problem = ""
        self._wanted: float | None = None
        self._sent: float | None = None
        self._sent_at, self._stroke_checked = math.inf, False

    def set_target(self, opening: float) -> None:
        """Up to 0.5 closes, and more opens."""
        if 0 <= opening <= 1:
            self._wanted = float(opening > 0.5)

    def tick(self) -> float | None:
        """The opening to publish, if there is one."""
        try:
            if self._wanted is not None and self._wanted != self._sent and self._driver.move(self._wanted):
                self._sent, self._sent_at = self._wanted, self._steady()
            opening, self.problem = self._driver.read(), ""
        except DeviceError as error:
            # Forgotten, so that it is tried again only when asked again. A lasting silence stops the arm.
            if str(error) != self.problem:
                _log.warning("%s", error)
            self._wanted = self._sent = opening = None
            self.problem = str(error)
        if opening is None or not math.isfinite(opening):
            return None
        self._check_stroke(opening)
        return min(max(opening, 0.0), 1.0)

    def _check_stroke(self, opening: float) -> None:
        """Once. The reading is not rescaled, since stored episodes and policies hold it as it is."""
        if self._stroke_checked or opening > FULLY_OPEN:
            self._stroke_checked = True
        elif self._sent == 1 and self._steady() - self._sent_at > _STROKE_SECONDS:
            self._stroke_checked = True
            _log.warning(
                "The gripper was told to open, and reads %.2f. A regrasp and the learner take %g or less for a grasp. "
                "Unless something is in its way, correct robot.gripper.open, or the range of its driver.",
                *(opening, FULLY_OPEN),
            )


def refuse_large_tare(force: float) -> None:
    """Raises `DeviceError` if this many newtons are no sensor's offset."""
    if force > _MAX_TARE:
        raise DeviceError(f"The arm reads {force:.0f} N at rest; check the payload, and that it touches nothing")


def _first_not_finite(report: ArmReport) -> str:
    fields = {"pose": report.pose.as_list(), "twist": report.twist, "wrench": report.wrench}
    for name, position in zip(report.joint_names, np.ravel(report.joint_positions), strict=True):
        fields[f"position of {name}"] = position
    return next(
        (f"its {name} is NaN or infinite" for name, value in fields.items() if not np.isfinite(value).all()), ""
    )
