"""Checks on what the arm does, as opposed to what it is told. Each sees every state, and returns a reason or ''."""

from collections import deque

import numpy as np

from robot_rl.control.safety import SafetySettings
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.state import ArmState

MOVED_IN_STOP = "the tool moved during the stop"

_FORCE_SMOOTHING = 0.2  # of each new reading
_CONTACT, _FREE = 5.0, 3.0  # N: more than a sensor's drift; no more than that
_STALL_FORCE, _STALL_MOTION, _STALL_SECONDS = 1.0, 0.001, 2.0  # N, m, s
_SPEED_MARGIN, _SPEED_NOISE, _SPEEDING_SECONDS = 1.2, (0.03, 0.3), 0.2  # times the limit; m/s, rad/s; s
_SETTLE_SECONDS = 1.0  # for braking, and for the spring to take back the overshoot
_MAX_TRAVEL = (0.01, 0.1)  # m, rad in a stop


def apart(pose: Pose, other: Pose, limits: tuple[float, float]) -> bool:
    """Whether two poses differ by more than `limits`, in m and rad."""
    offset = pose.offset_to(other)
    return norm(offset[:3]) > limits[0] or norm(offset[3:]) > limits[1]


class ImpactCheck:
    """A blow lasts less than a reading's period, so two readings can share it and both stay under the limit."""

    def __init__(self, stop_force: float) -> None:
        self._stop_force = stop_force
        self._forces: deque[float] = deque([0.0] * 4, maxlen=4)

    def reason(self, arm: ArmState) -> str:
        self._forces.append(norm(arm.wrench[:3]))
        before, first, second, after = self._forces
        blow = first + second - max(before, after)  # a steady force counts once
        if blow > self._stop_force >= max(first, second):  # a single reading above it has stopped the arm already
            return f"a blow of {blow:.0f} N is above safety.stop_force"
        return ""


class SpeedCheck:
    """Notices a tool that stays above its speed limit, although the limits brake it."""

    def __init__(self, limits: SafetySettings) -> None:
        self._limits = limits
        self._since: float | None = None

    def reason(self, arm: ArmState, now: float) -> str:
        limits, speed, turning = self._limits, norm(arm.twist[:3]), norm(arm.twist[3:])
        scale = _SPEED_MARGIN * limits.speed_scale
        if speed > scale * limits.max_speed + _SPEED_NOISE[0]:
            reason = f"the tool keeps moving at {speed:.2f} m/s, above safety.max_speed"
        elif turning > scale * limits.max_rotation_speed + _SPEED_NOISE[1]:
            reason = f"the tool keeps turning at {turning:.1f} rad/s, above safety.max_rotation_speed"
        else:
            self._since = None
            return ""
        if self._since is None:
            self._since = now
        return reason if now - self._since > _SPEEDING_SECONDS else ""


class TrackingCheck:
    """Notices an arm that is pulled hard, touches nothing and still does not move."""

    def __init__(self) -> None:
        self._force = self._resting_force = np.zeros(3)
        self._since: tuple[float, Pose] | None = None

    def reason(self, arm: ArmState, holding: bool, pulled: bool, now: float) -> str:
        # A real wrench is noisy and drifts, so what counts is its smoothed change since the arm last rested.
        self._force = _smoothed(self._force, arm)
        if holding and norm(self._force) < _CONTACT:
            self._resting_force = self._force
        if not pulled or norm(self._force - self._resting_force) > _STALL_FORCE:
            self._since = None
        elif self._since is None or norm(arm.pose.position - self._since[1].position) > _STALL_MOTION:
            self._since = (now, arm.pose)
        elif now - self._since[0] > _STALL_SECONDS:
            return (
                "the arm ignores its targets in free space; check that its own controller is active, "
                "and that task.action_scale and task.gains overcome its friction"
            )
        return ""


class StandstillCheck:
    """Follows one stop, which began at `now` with the tool `held` there."""

    def __init__(self, held: Pose, now: float) -> None:
        self._settled_at, self._rest = now + _SETTLE_SECONDS, held
        self._force, self._pushed = np.zeros(3), False

    def reason(self, arm: ArmState, now: float) -> str:
        if now < self._settled_at:
            self._rest = arm.pose
        elif apart(arm.pose, self._rest, _MAX_TRAVEL):
            self._rest = arm.pose
            return MOVED_IN_STOP
        return ""

    def let_go(self, arm: ArmState, held: Pose) -> bool:
        """Whether a push that took the tool away has just ended. A sensor's offset or a wrong payload never ends."""
        self._force = _smoothed(self._force, arm)
        if norm(self._force) > _CONTACT:
            self._pushed = apart(arm.pose, held, _MAX_TRAVEL)
        elif self._pushed and norm(self._force) < _FREE:
            self._pushed = False
            return True
        return False


def _smoothed(force: Array, arm: ArmState) -> Array:
    return force + _FORCE_SMOOTHING * (arm.wrench[:3] - force)
