"""The checks that any arm must pass. They use only its topics, and move the tool up to 4 cm."""

import math
from collections.abc import Callable

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from robot_rl.core import signals
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.evaluation.findings import Findings
from robot_rl.jobs.build import build_controller
from robot_rl.nodes.client.session import Session
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE
from robot_rl.nodes.common.listeners import ArmListener, Latest
from robot_rl.nodes.tools.protection import has_force_sensor, judge_protection
from robot_rl.nodes.tools.topic_checks import MAX_FORCE_AT_REST, judge_graph, watch_arm
from robot_rl.settings.hardware import JOINT_ARMS

_STEP, _TURN, _FAR = 0.02, 0.15, 0.04  # m, rad, m
_NEAR, _NEAR_TURN, _STILL = 0.007, 0.05, 0.001  # m, rad, m: joint friction can leave an FR3 4 mm and 0.03 rad short
_SLOW_SPEED = 0.09  # m/s
_SPEED_SCALE, _MOVE_SECONDS, _SETTLE_SECONDS = 0.2, 3.0, 0.4


class Conformance:
    """Stands in for the controller's node, with the same `Controller`, in a small workspace around the tool.

    Only the checks of the arm's own guards go past it, with targets at most 4 cm away.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._findings = session, Findings()
        self._frame = session.config.robot.base_frame
        self._recover = session.create_client(Trigger, "arm/recover")  # first, as `JobNode.call` explains
        self._watched, self._arm = watch_arm(session), ArmListener(session)
        self._status = Latest(session, DiagnosticStatus, "arm/state")
        self._wrenches: list[Array] = []

    def run(self) -> Findings:
        session = self._session
        session.start(session.job)
        session.wait_for(lambda: [topic.topic for topic in (*self._arm.topics, self._status) if not topic.message])
        self._check_at_rest()
        if any(finding.status == "failure" for finding in self._findings.all):
            return self._findings  # an arm whose state cannot be trusted is not moved
        if session.config.robot.attended:
            session.ask("The tool will move up to 4 cm in any direction. Clear that space, then press Enter.")
        self._home, self._was_suspended = self._pose(), signals.watch_for_resumption()
        self._targets = session.create_publisher(PoseStamped, "target_pose", RELIABLE)
        self._gains = session.create_publisher(Float64MultiArray, "target_gains", LATCHED)
        self._gains.publish(messages.gains_message(session.config.task.gains))
        session.wait_for(lambda: [] if self._targets.get_subscription_count() else ["a subscriber of target_pose"])
        try:
            if self._check_following():
                self._check_force_sensing()
                self._check_guards()
        except RobotError as error:
            self._findings.add("limits", False, str(error), "The controller had to stop. Remove the cause.")
        return self._findings

    def _check_at_rest(self) -> None:
        session, add = self._session, self._findings.add
        session.spin_for(_SETTLE_SECONDS)
        since = session.clock.steady()
        session.spin_for(1.5)
        until = session.clock.steady()  # once: nothing is heard while a topic is judged
        for topic in self._watched:
            topic.judge(self._findings, since, until)
        judge_graph(session, self._findings, ["current_pose", "current_twist", "wrench"], [])
        others, state = session.count_publishers("target_pose"), self._arm.state()
        add("alone", not others, f"{others} other publishers of target_pose", "Stop the cell: run only the arm's node.")
        length, force = norm(state.pose.quaternion), norm(state.wrench[:3])
        add("quaternion", abs(length - 1) < 1e-3, f"length {length:.4f}", "Normalise it, as x, y, z, w.")
        add("wrench at rest", force < MAX_FORCE_AT_REST, f"{force:.1f} N", "Take out the tool's weight, or tare.")
        fault = messages.to_fault(self._status.message)
        add("arm/state", not fault, fault or "no fault", "Clear the arm's fault first.")

    def _check_following(self) -> bool:
        add, home = self._findings.add, self._home
        fix = "Take targets in the frame, and for the tool point, of current_pose."
        sag = _NEAR if self._session.config.robot.kind == "so101" else 0.0  # as its servos take the arm's weight
        if not self._stays("its own pose as the target", lambda: self._send(home, self._frame), fix, sag):
            return False
        goal = home
        for name, axis in (("x", 0), ("y", 1), ("z", 2), ("a turn about z", 5)):
            goal = goal.moved(np.eye(6)[axis] * (_STEP if axis < 3 else _TURN))
            moved, reported = self._move(goal)
            left = self._pose().offset_to(goal)
            arrived = norm(left[:3]) < _NEAR and norm(left[3:]) < _NEAR_TURN
            detail = f"{1000 * norm(left[:3]):.1f} mm and {norm(left[3:]):.3f} rad from its target"
            if not add(f"follows {name}", arrived, detail, f"{fix} Check the gains and the payload."):
                return False
            share = reported[axis] / moved[axis]
            # Wrong axes give a small or negative share, and wrong units a huge one. A simulator may run slow.
            fix_twist = "Report the tool point's speed in tool axes, in m/s and rad/s, linear first."
            add(f"twist of {name}", 0.5 < share < 20, f"it adds up to {share:.0%} of the motion", fix_twist)
        self._move(home)
        return True

    def _check_force_sensing(self) -> None:
        """A sensor's noise shows even in free air. Only the twin's wrench is exact."""
        if (robot := self._session.config.robot).kind in JOINT_ARMS and not has_force_sensor(robot):
            judge_protection(self._session.config, self._findings)
            return
        measured = self._status.message.hardware_id == "twin" or np.ptp(self._wrenches, axis=0)[:3].any()
        detail = "the wrench is measured" if measured else "the wrench never changed, so the force stop cannot trip"
        fix = "safety.max_force and stop_force do not protect this arm. Report a measured wrench, or avoid contact."
        self._findings.add("force stop", measured, detail, fix, needed=False)

    def _check_guards(self) -> None:
        session, here = self._session, self._pose()
        above = here.moved(np.eye(6)[2] * _STEP)
        fix = "Ignore a target that is not finite, or not in the base frame."
        self._stays("a target in another frame", lambda: self._send(above, "elsewhere"), fix)
        broken = Pose.of([math.nan, *above.position[1:]], above.quaternion)
        self._stays("a target with NaN", lambda: self._send(broken, self._frame), fix)
        try:
            session.trigger(self._recover)
        except RobotError as error:
            self._findings.add("arm/recover", False, str(error), "Serve it, and succeed when there is no fault.")
        else:
            self._stays("a recovery", lambda: None, "Recover from the measured pose.")
        # So slow, no arm gets all the way before the target times out. It keeps the stiffness that it is tuned for.
        gains = session.config.task.gains
        slow = gains.model_copy(update={"clip": min(_SLOW_SPEED * gains.damping / gains.stiffness, _FAR / 2)})
        self._gains.publish(messages.gains_message(slow))
        session.spin_for(_SETTLE_SECONDS)
        before = self._pose()
        self._send(before.moved(np.eye(6)[2] * _FAR), self._frame)
        session.spin_for(1.0)
        distance = norm(self._pose().position - before.position)
        fix = "Obey the clip of target_gains, and hold the measured pose once no target has come for 0.2 s."
        detail = f"it went {1000 * distance:.0f} mm of the {1000 * _FAR:.0f} to a single target"
        self._findings.add("target timeout", _STILL < distance < 0.75 * _FAR, detail, fix)
        self._gains.publish(messages.gains_message(session.config.task.gains))
        self._move(self._home)

    def _stays(self, cause: str, act: Callable[[], None], fix: str, slack: float = 0.0) -> bool:
        """Whether the tool stays where it is while `act` is repeated."""
        self._session.spin_for(_SETTLE_SECONDS)
        before, drift, allowed = self._pose(), 0.0, 2 * _STILL + slack
        for _ in range(20):
            act()
            drift = norm(self._next_state().position - before.position)
            if not drift < allowed:
                break
        return self._findings.add(f"still after {cause}", drift < allowed, f"it moved {1000 * drift:.1f} mm", fix)

    def _move(self, goal: Pose) -> tuple[Array, Array]:
        """Go to `goal`. Returns the motion (6,) in base axes: by the poses, and by the sum of the twists."""
        clock, start, reported = self._session.clock, self._pose(), np.zeros(6)
        controller = build_controller(self._session.config.around(self._home, _FAR, 2 * _TURN, _SPEED_SCALE), clock)
        began = last = still_since = clock.steady()
        resting_at = start
        while last - began < _MOVE_SECONDS and last - still_since < _SETTLE_SECONDS:
            pose, state, now = self._next_state(), self._arm.state(), clock.steady()
            reported, last = reported + pose.to_parent_axes(state.twist) * (now - last), now
            self._wrenches.append(state.wrench)
            controller.report_arm_fault(messages.to_fault(self._status.message))
            controller.request("command", goal, self._frame, clock.stamp())
            if target := controller.update(state):
                self._send(target, self._frame)
            if controller.mode == "stopped":
                raise RobotError(controller.stop_reason)
            if norm(resting_at.offset_to(pose) * np.repeat([1, 0.2], 3)) > _STILL / 2:
                resting_at, still_since = pose, now
        return start.offset_to(self._pose()), reported

    def _next_state(self) -> Pose:
        heard = self._arm.pose.heard_at
        if not self._session.spin_until(lambda: self._arm.pose.heard_at > heard, 1.0):
            raise RobotError("current_pose has fallen silent")
        return self._pose()

    def _pose(self) -> Pose:
        return self._arm.state().pose

    def _send(self, target: Pose, frame: str) -> None:
        if self._was_suspended():  # the arm has held meanwhile, and someone may have taken it for parked
            raise RobotRLError("The command was suspended, as by Ctrl-Z, so the arm stays held. Run conform again.")
        self._targets.publish(messages.pose_message(target, messages.header(self._session.clock.stamp(), frame)))
