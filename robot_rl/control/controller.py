"""The one place that decides who moves the arm."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from robot_rl.control.motion_checks import ImpactCheck, SpeedCheck, StandstillCheck, TrackingCheck, apart
from robot_rl.control.safety import MAX_COMMAND_EXCESS
from robot_rl.control.stop_latch import Cause, StopLatch
from robot_rl.control.task_limits import HARD_PULL, TaskLimits
from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Array, Pose, all_finite, norm
from robot_rl.core.protocols import Clock
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState

Mode = Literal["waiting", "hold", "command", "reset", "released", "stopped"]
Source = Literal["command", "reset"]

_MAX_TICK = 0.04  # s: a late tick must not save up speed for a jump
_MAX_STAMP_AHEAD = 0.1  # s: a stamp from the future would outlive a change of mode
_MAX_ARM_EXCESS = (0.05, 0.5)  # m, rad outside the workspace, within which the arm is led back in
_MAX_INTRUSION = 0.01  # m into a keep-out box: the arm lags its target, and may cut a corner by less
_MAX_DISPLACEMENT = (0.04, 0.4)  # m, rad from a hold
_AT_REST = (0.02, 0.2)  # m/s, rad/s
_OVERSPEED = 0.25  # m/s above the target's limit


class Controller:
    """Turns requested poses into safe targets. A stop outranks a reset, and a reset outranks commands."""

    def __init__(self, task: TaskLimits, base_frame: str, clock: Clock, latch: StopLatch | None = None) -> None:
        self._base_frame, self._clock = base_frame, clock
        self._use(task)
        self._idle = False
        self._latch = latch or StopLatch()
        self._mode: Mode = "waiting"
        self.rejected = 0
        self.last_rejection = ""
        self._arm: ArmState | None = None
        self._arm_fault = ""
        self._target: Pose | None = None
        self._goal: Pose | None = None
        self._state_at = self._request_at = self._mode_stamp = -math.inf
        self._push: Array | None = None
        self._pushed_at = -math.inf
        self._tracking = TrackingCheck()
        self._standstill: StandstillCheck | None = None

    @property
    def mode(self) -> Mode:
        return "stopped" if self._latch.engaged else self._mode

    @property
    def stop_reason(self) -> str:
        return self._latch.stop.reason

    @property
    def stop_id(self) -> str:
        """What a confirmation of the standing stop has to name."""
        return self._latch.stop.id

    @property
    def needs_person(self) -> bool:
        return self._latch.stop.needs_person

    @property
    def gains(self) -> Gains:
        """The gains that the arm should have now."""
        return self._task.reset_gains if self.mode == "reset" else self._task.gains

    @property
    def target(self) -> Pose | None:
        return self._target

    @property
    def wrench(self) -> Array:
        """The (6,) wrench in tool axes that the arm should exert now, on top of its spring's."""
        if self._push is None or self._arm is None or self._target is None or self.mode != "command":
            return np.zeros(6)
        return self._task.command_filter.wrench(self._push, self._target, self._arm)

    def status(self) -> dict[str, Any]:
        """The content of `controller/state`."""
        return {
            "mode": self.mode,
            "reason": self.stop_reason,
            "stopped_by_request": self._latch.stop.cause == "request",
            "needs_person": self.needs_person,
            "stop_id": self.stop_id,
            "rejected": self.rejected,
            "last_rejection": self.last_rejection,
        }

    def select(self, task: TaskLimits | None) -> None:
        """Hold, and go on under this task's limits. Under none, no pose is taken, and the tool may stand anywhere.

        Raises `RobotError` if the task cannot begin here and now.
        """
        self.hold()
        if task:
            if self._arm is None or self.mode != "hold":
                raise RobotError(f"The controller's mode is '{self.mode}'. {self.stop_reason}".strip())
            if reason := _misplacement(self._arm.pose, task.reset_workspace):
                raise RobotError(f"The task cannot begin: {reason}.")
            self._use(task)
        self._idle = task is None

    def release(self) -> None:
        """Give no targets, so that another controller can move the arm. `take` or a stop ends that."""
        if not self._idle or self.mode not in ("hold", "released"):
            raise RobotError(f"Only an idle arm is released, and the controller's mode is '{self.mode}'.")
        self._mode, self._target = "released", None

    def take(self) -> None:
        """Hold a released arm where it is now. Raises `RobotError` while it moves."""
        if self.mode == "released":
            if self._arm and (norm(self._arm.twist[:3]) > _AT_REST[0] or norm(self._arm.twist[3:]) > _AT_REST[1]):
                raise RobotError("The arm is still moving.")
            self._hold()

    def request(self, source: Source, pose: Pose, frame: str, stamp: float) -> bool:
        """Take a goal for the tool. Returns False, and counts the reason, if it is dropped."""
        if objection := self._objection(source, pose, frame, stamp):
            return self._reject(f"{source}/pose", objection)
        self._goal = pose.normalised()
        self._request_at = self._clock.steady()
        # No barrier is needed here: a reset shuts commands out until the hold that follows it.
        self._mode = source
        if source == "reset":
            self._push = None
        return True

    def request_gripper(self, source: Source, values: Sequence[float]) -> bool:
        """Whether an opening may go to the gripper. The reason is counted if not."""
        if len(values) != 1 or not 0 <= values[0] <= 1:
            return self._reject(f"{source}/gripper", "it is not one value from 0 to 1")
        if objection := self._outranked(source):
            return self._reject(f"{source}/gripper", objection)
        return True

    def request_wrench(self, wrench: Array, stamp: float) -> bool:
        """Take a (6,) wrench in tool axes. It acts only while poses are commanded too."""
        if wrench.shape != (6,) or not all_finite(wrench.tolist()):
            return self._reject("command/wrench", "it is not six finite values")
        if objection := self._outranked("command") or self._untimely(stamp):
            return self._reject("command/wrench", objection)
        # A wrench of zero is none, and must not switch the check for a stall off.
        self._push, self._pushed_at = wrench.astype(np.float64) if wrench.any() else None, self._clock.steady()
        return True

    def update(self, arm: ArmState) -> Pose | None:
        """Take the arm's new state and return its next target, or None if there is no safe one."""
        now = self._clock.steady()
        for name, values in (
            ("current_pose", arm.pose.as_list()),
            ("current_twist", arm.twist.tolist()),
            ("wrench", arm.wrench.tolist()),
        ):
            if not all_finite(values):
                self.stop(f"{name} holds NaN or infinity")
                return None
        self.check_timeouts()
        elapsed, self._state_at, self._arm = min(now - self._state_at, _MAX_TICK), now, arm
        if self.mode == "released":
            return None
        if self.mode == "waiting":
            self._hold()
        # An arm in a fault ignores targets and may be moved by hand. It must not be pulled back once recovered.
        if self._target is None or self._arm_fault:
            self._target, self._standstill = arm.pose, None
        elif self.mode == "stopped":
            self._watch_standstill(arm, self._target, now)
        elif self._goal is None and apart(arm.pose, self._target, _MAX_DISPLACEMENT):
            self.stop("the tool was moved away from where it was held")
        reasons = (
            self._danger(arm),
            self._impacts.reason(arm),
            self._speed.reason(arm, now),
            self._tracking.reason(arm, self._goal is None, self._pulls_hard(arm, self._target), now),
        )
        for reason in filter(None, reasons):
            self.stop(reason)
        if self._goal is not None:
            limits = self._task.reset_filter if self.mode == "reset" else self._task.command_filter
            self._target = limits.step(self._target, self._goal, arm, elapsed)
        return self._target

    def check_timeouts(self) -> None:
        """Hold when requests have stopped, and stop when the arm's state has."""
        now = self._clock.steady()
        if now - self._pushed_at > self._limits.command_timeout:
            self._push = None
        if self._arm is not None and now - self._state_at > self._limits.state_timeout:
            # The last pose is out of date, so the hold is taken from the next one to arrive.
            self._arm = self._target = None
            self.stop(f"no arm state for {self._limits.state_timeout} s")
        elif self._goal is not None and now - self._request_at > self._limits.command_timeout:
            self._hold()

    def report_arm_fault(self, fault: str) -> None:
        """Take the arm's own fault message; an empty one means that it has none."""
        self._arm_fault = fault
        if fault:
            self.stop(f"the arm reports a fault: {fault}")

    def stop(self, reason: str, cause: Cause = "fault") -> None:
        """Hold the measured pose and ignore every request until `resume` or `recover`."""
        if not self._latch.engaged:
            self._hold()
        self._latch.engage(reason, cause)

    def hold(self) -> None:
        """End the present motion now, as its timeout would later. Nothing is latched."""
        if self._goal is not None:
            self._hold()

    def resume(self) -> None:
        """A person ends a stop. The arm goes on from the measured pose. Raises `RobotError` while a cause persists."""
        if not self._latch.engaged:
            return
        self.check_timeouts()
        cause = "no arm state" if self._arm is None else self._arm_fault or self._danger(self._arm)
        if cause:
            raise RobotError(f"Cannot resume: {cause}.")
        self._latch.release()
        self._hold()

    def recover(self, confirmed: str = "") -> None:
        """An actor's `resume`. It ends a stop that takes a person only if they have `confirmed` its `stop_id`."""
        self._latch.require_release_by_actor(confirmed)
        self.resume()

    def _use(self, task: TaskLimits) -> None:
        self._task, self._limits = task, task.safety
        self._impacts, self._speed = ImpactCheck(task.safety.stop_force), SpeedCheck(task.safety)

    def _hold(self) -> None:
        # Latched once: following the measured pose would let the arm drift under any load.
        self._mode, self._goal, self._push, self._mode_stamp = "hold", None, None, self._clock.stamp()
        self._target, self._standstill = None if self._arm is None else self._arm.pose, None

    def _watch_standstill(self, arm: ArmState, held: Pose, now: float) -> None:
        """The hold never follows the tool, since whatever moves it would then move it for ever."""
        self._standstill = self._standstill or StandstillCheck(held, now)
        if reason := self._standstill.reason(arm, now):
            self.stop(reason, "interruption")
        if self._standstill.let_go(arm, held):
            self._target = arm.pose  # or it would return to whatever someone has pushed it away from

    def _workspace_of(self, mode: Mode) -> Workspace:
        """A reset that is cut short may leave the tool anywhere in its room, and the next must be able to begin."""
        return self._task.workspace if mode == "command" else self._task.reset_workspace

    def _pulls_hard(self, arm: ArmState, target: Pose) -> bool:
        if self._goal is None or self._push is not None:
            return False
        hard = HARD_PULL if self.mode == "reset" else self._task.hard_command
        return norm(target.position - arm.pose.position) > hard

    def _reject(self, topic: str, objection: str) -> bool:
        self.rejected += 1
        self.last_rejection = f"{topic}: {objection}"
        return False

    def _outranked(self, source: Source) -> str:
        if self.mode in ("waiting", "stopped") or (self.mode, source) == ("reset", "command"):
            return f"the controller's mode is '{self.mode}'"
        return ""

    def _objection(self, source: Source, pose: Pose, frame: str, stamp: float) -> str:
        if frame != self._base_frame:
            return f"its frame is '{frame}', not '{self._base_frame}'"
        if not all_finite(pose.as_list()):
            return "it holds NaN or infinity"
        if abs(norm(pose.quaternion) - 1) > 1e-2:
            return "its quaternion is not of unit length"
        if self._idle:
            return "no skill is running"
        if self._workspace_of(source).excess(pose)[0] > MAX_COMMAND_EXCESS:
            return f"it is more than {MAX_COMMAND_EXCESS} m outside the workspace"
        return self._outranked(source) or self._untimely(stamp)

    def _untimely(self, stamp: float) -> str:
        if stamp < self._mode_stamp:
            return "it is stamped before the last change of mode"
        if not -_MAX_STAMP_AHEAD <= self._clock.stamp() - stamp <= self._limits.command_timeout:
            return "its stamp is not the present time"
        return ""

    def _danger(self, arm: ArmState) -> str:
        if (force := norm(arm.wrench[:3])) > self._limits.stop_force:
            return f"a force of {force:.0f} N is above safety.stop_force"
        if (speed := norm(arm.twist[:3])) > self._limits.speed_scale * self._limits.max_speed + _OVERSPEED:
            return f"the tool moves at {speed:.2f} m/s, far above safety.max_speed"
        return "" if self._idle else _misplacement(arm.pose, self._workspace_of(self.mode))


def _misplacement(pose: Pose, workspace: Workspace) -> str:
    metres, radians = workspace.excess(pose)
    if metres > _MAX_ARM_EXCESS[0] or radians > _MAX_ARM_EXCESS[1]:
        return f"the tool is {metres:.3f} m and {radians:.2f} rad outside task.workspace"
    if (metres := workspace.intrusion(pose.position)) > _MAX_INTRUSION:
        return f"the tool is {metres:.3f} m inside a box of task.workspace.keep_out"
    return ""
