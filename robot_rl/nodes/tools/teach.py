"""Lets an operator guide the arm, slowly and through the controller, and notes the poses that they confirm."""

import logging
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from robot_rl.acting.operator_requests import OperatorRequests, describe_actor
from robot_rl.acting.status import ActorStatus, JobProgress
from robot_rl.control.action import action_to_gripper, action_to_target, press_to_action, stick_to_action
from robot_rl.control.axis_hold import AxisHold
from robot_rl.core.errors import ConfigError, RobotError, RobotRLError
from robot_rl.core.pose import Array, Pose, limit_norm, norm
from robot_rl.core.scene import Move
from robot_rl.jobs.teaching import STEPS, Mark
from robot_rl.nodes.client.frames import FrameListener
from robot_rl.nodes.client.session import Session
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE
from robot_rl.nodes.common.listeners import ArmListener, LatestStatus, listen_to_teleop
from robot_rl.nodes.common.truth import TruthListener

_REACH, _TURN, _SPEED_SCALE = 0.3, 1.0, 0.2  # m and rad from where the arm stands; share of full speed
_FRESH_SECONDS, _SCRIPT_SECONDS, _SCRIPT_TOLERANCE = 0.5, 20.0, 0.005
_STATUS_SECONDS = 0.2
_log = logging.getLogger("robot_rl.nodes")


class Teacher:
    """With `teleop=none` nothing commands the arm, so it can be guided by hand."""

    def __init__(self, session: Session) -> None:
        self._session, self._config = session, session.config
        if self._config.task.second_arm:
            raise ConfigError("teach guides one arm, and this task has a second_arm. Teach each arm's cell by itself.")
        # Before the subscriptions, as `JobNode.call` explains.
        self._recovery = [session.create_client(Trigger, name) for name in ("arm/recover", "controller/resume")]
        self._arm, self._frames = ArmListener(session), FrameListener(session)
        self._frames.listen_to_full(self._config.camera.used_sources)
        self._teleop, self._controller = listen_to_teleop(session), LatestStatus(session, "controller/state")
        self._commands = session.create_publisher(PoseStamped, "command/pose", RELIABLE)
        self._grips = session.create_publisher(Float64MultiArray, "command/gripper", RELIABLE)
        self._scripted, self._steered = self._config.teleop.kind == "simulated", self._config.teleop.kind != "none"
        self._status, self._progress = (
            ActorStatus(phase="between" if self._scripted else "needs_confirm"),
            JobProgress(),
        )
        self._hold = AxisHold(self._config.task.action_scale)
        self._confirmed, self._opening, self._stop_reason = False, 1.0, ""
        self._teleop.on_press = lambda requests, grips: self._confirm() if "confirm" in requests and not grips else None

    def run(self) -> dict[str, Mark]:
        session = self._session
        session.start(session.job)
        session.wait_for(self._silent)
        if self._steered:
            self._take_control()
        session.offer("operator/confirm", self._confirm)
        session.offer("operator/resume", lambda: None)  # the console asks for it before each confirmation
        statuses = session.create_publisher(String, "actor/status", LATCHED)
        session.create_timer(_STATUS_SECONDS, lambda: statuses.publish(messages.json_message(self._describe())))
        marks: dict[str, Mark] = {}
        twin = TruthListener(session) if self._scripted else None
        for name, place in STEPS.items():
            self._progress.text = f"place {len(marks) + 1} of {len(STEPS)}"
            self._status.message = f"Guide the tool to {place}."
            if twin:
                _log.info("A script guides the twin to %s.", place)
                self._follow_script(name, twin)
            else:
                self._ask(place)
            if silent := self._silent():
                raise RobotError(f"Nothing arrives on {', '.join(silent)}, so this pose cannot be trusted.")
            marks[name] = Mark(self._arm.state().pose, self._frames.images(), self._frames.full_frames())
        return marks

    def _ask(self, place: str) -> None:
        """During a stop, a confirmation is one attempt to recover, and takes no pose."""
        while True:
            self._confirmed = False
            self._session.ask(f"Guide the tool to {place}. Then press Enter, or confirm.", lambda: self._confirmed)
            if not self._stop_reason:
                return
            try:
                for client in self._recovery:
                    self._session.trigger(client)
                    self._session.spin_for(_FRESH_SECONDS)
            except RobotError as error:
                _log.warning("%s", error)

    def _describe(self) -> dict[str, Any]:
        """To the console, the teacher is an actor that waits for a confirmation. It cannot pause or jog."""
        status = describe_actor(self._status, OperatorRequests(self._status), self._progress)
        return status | {"paused": None, "jogging": None, "robot_minutes": 0.0, "stamp": self._session.clock.stamp()}

    def _silent(self) -> list[str]:
        return [topic.topic for topic in (*self._arm.topics, *self._frames.topics) if topic.age > _FRESH_SECONDS]

    def _confirm(self) -> None:
        self._confirmed = True

    def _take_control(self) -> None:
        """The task has no workspace yet, so the controller gets one around where the arm stands."""
        session, config = self._session, self._config
        if config.robot.kind != "cell":
            limits = config.around(self._arm.state().pose, _REACH, _TURN, _SPEED_SCALE)
            session.start(session.job.model_copy(update={"config": limits}), ["controller"])
        session.wait_for(
            lambda: ["controller/state"] if self._controller.content.get("mode", "waiting") == "waiting" else []
        )
        if not self._scripted:
            # A page reports only while it has the focus, and may not be open yet.
            session.wait_for(lambda: [] if self._teleop.alive or config.teleop.kind == "console" else ["teleop/joy"])
            session.create_timer(config.spec.period / 2, self._steer)

    def _steer(self) -> None:
        stick, reason = self._teleop.stick(), self._controller.content["reason"]
        if reason and reason != self._stop_reason:
            _log.warning("The arm has stopped: %s. Press Enter, or confirm, to recover it.", reason)
        self._stop_reason = reason
        self._press(stick.grip)
        if stick.active:
            self._push(self._hold.steady(stick.axes, self._arm.state().pose))
        else:
            self._hold.release()

    def _press(self, grip: str) -> None:
        if (opening := action_to_gripper(press_to_action(grip, self._opening))) is not None:
            self._opening = opening
            self._teleop.clear_grip()
            self._grips.publish(messages.values_message([opening]))

    def _push(self, axes: Array) -> None:
        pose, session = self._arm.state().pose, self._session
        target = action_to_target(stick_to_action(axes, pose), pose, self._config.task.action_scale)
        head = messages.header(session.clock.stamp(), self._config.robot.base_frame)
        self._commands.publish(messages.pose_message(target, head))

    def _follow_script(self, name: str, twin: TruthListener) -> None:
        """Stands in for a person on the twin: to the scene's goal, up from it, and round the task's workspace."""
        session, task = self._session, self._config.task
        session.wait_for(twin.missing)
        scene, here, height = task.twin_scene(), self._arm.state().pose, task.start.position[2]
        corners: dict[str, Any] = {
            "waypoint": here.position,
            "corner_1": task.workspace.low,
            "corner_2": task.workspace.high,
        }
        place = Pose.of(
            [*corners.get(name, task.start.position)[:2], height],
            (here if name == "waypoint" else task.start).quaternion,
        )
        scale = np.repeat([task.action_scale.translation, task.action_scale.rotation], 3)
        for _ in range(round(_SCRIPT_SECONDS * task.rate_hz)):
            truth = twin.truth()
            move = scene.expert(truth, truth.tool, 0) if name == "goal" else Move(truth.tool.offset_to(place))
            if scene.succeeded(truth) if name == "goal" else norm(move.way[:3]) < _SCRIPT_TOLERANCE:
                return
            self._press(move.grip)
            self._push(limit_norm(2 * move.way / scale, 1.0))
            session.spin_for(1 / task.rate_hz)
        raise RobotRLError(f"The script did not get the twin to {STEPS[name]}.")
