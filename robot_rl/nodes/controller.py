"""The controller's node: the only publisher of `target_pose`, `target_gripper`, `target_wrench` and `target_gains`."""

import logging
import math
import uuid
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from std_msgs.msg import Float64MultiArray, String

from robot_rl.control.controller import Source
from robot_rl.control.interruptions import InterruptionWatch
from robot_rl.control.motion_checks import MOVED_IN_STOP
from robot_rl.control.stop_latch import Cause, StopLatch
from robot_rl.core.errors import RobotError
from robot_rl.core.protocols import OWN_TASK
from robot_rl.jobs.build import build_controller, build_limits
from robot_rl.nodes.common import messages, stop_service
from robot_rl.nodes.common.base import LATCHED, RELIABLE, SENSOR, JobNode, run_node
from robot_rl.nodes.common.listeners import ArmListener
from robot_rl.nodes.common.markers import Markers
from robot_rl.nodes.common.supervision import state_file, supervisor_is_suspended
from robot_rl.processes.job import Job

_WATCHDOG_SECONDS, _STATUS_SECONDS, _WARNING_SECONDS = 0.05, 0.2, 5.0
_log = logging.getLogger("robot_rl.nodes")


class ControllerNode(JobNode):
    """Publishes a target for each pose that the arm reports."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("controller", job, context)
        config, cell = self.config, job.whole or self.config
        self._frame = config.robot.base_frame
        latch = StopLatch(state_file())
        if job.restarted:
            latch.restart(real_arm=config.robot.kind != "twin")
        else:
            latch.start()
        self._controller = build_controller(config, self.clock, latch)
        self._tasks = {name: build_limits(each) for name, each in job.cell_tasks.items()}
        self._selected = OWN_TASK
        if OWN_TASK not in self._tasks:
            self._controller.select(None)
        # A user's own program sends the commands itself, so they end when it is suspended.
        self._interruptions = InterruptionWatch(
            self.clock, False, lambda: job.has_operator and supervisor_is_suspended()
        )
        self._identity = {
            "cell_id": uuid.uuid4().hex[:12],
            "task": config.task.name,
            "spec": cell.spec.model_dump(mode="json"),
        }
        self._grips = self.create_publisher(Float64MultiArray, "target_gripper", RELIABLE)
        self._gains = self.create_publisher(Float64MultiArray, "target_gains", LATCHED)
        self._sent_gains: object = None
        self._configs = self.create_publisher(String, "controller/config", LATCHED)
        self._configs.publish(messages.json_message(cell.model_dump(mode="json")))
        self._targets = self.create_publisher(PoseStamped, "target_pose", RELIABLE)
        self._wrenches = config.task.wrench and self.create_publisher(WrenchStamped, "target_wrench", RELIABLE)
        self._exclusive = ["target_pose", "current_pose"]
        if self._wrenches:
            self._exclusive.append("target_wrench")
        self._states = self.create_publisher(String, "controller/state", LATCHED)
        self._published: tuple[object, ...] = ()
        self._published_at = self._warned_at = -math.inf
        self._rival, self._moved_in_stop = "", False
        self._arm = ArmListener(self, on_pose=self._pose_callback)
        self.create_subscription(DiagnosticStatus, "arm/state", self._arm_state_callback, SENSOR)
        for source in ("command", "reset"):
            self.create_subscription(PoseStamped, f"{source}/pose", partial(self._request_callback, source), SENSOR)
            # Reliable, unlike the poses, because a press is sent only once.
            self.create_subscription(
                Float64MultiArray, f"{source}/gripper", partial(self._gripper_callback, source), RELIABLE
            )
        self.create_subscription(WrenchStamped, "command/wrench", self._wrench_callback, SENSOR)
        self.offer("controller/stop", self._stop)
        self.offer("controller/hold", self._hold)
        self.offer("controller/resume", self._resume)
        stop_service.serve(
            self,
            {
                "fault": partial(self._latch, cause="fault"),
                "interruption": partial(self._latch, cause="interruption"),
                "recover": self._recover,
                "select": self._select,
                "release": self._release,
                "take": self._take,
            },
        )
        self.create_timer(_WATCHDOG_SECONDS, self._watchdog_callback)
        Markers(self, self._arm, lambda: self._controller.target, lambda: job.cell_tasks.get(self._selected, config))

    def problem(self) -> str:
        return self._controller.stop_reason or ("waiting for the arm" if self._controller.mode == "waiting" else "")

    def _pose_callback(self) -> None:
        # Without a fresh wrench the force limit is blind, so the pose alone does not count as state.
        if self._rival or self._arm.age > self.config.safety.state_timeout:
            return
        if (frame := self._arm.pose.message.header.frame_id) != self._frame:
            self._controller.stop(f"current_pose is in the frame '{frame}', but robot.base_frame is '{self._frame}'")
        elif self._controller.update(self._arm.state()):
            self._publish_target()
        self._publish_state()

    def _publish_target(self) -> None:
        if self._rival:
            return
        if self._wrenches:
            head = messages.header(self.clock.stamp(), self.config.robot.tool_frame)
            self._wrenches.publish(messages.wrench_message(self._controller.wrench, head))
        if target := self._controller.target:
            self._targets.publish(messages.pose_message(target, messages.header(self.clock.stamp(), self._frame)))

    def _request_callback(self, source: Source, message: PoseStamped) -> None:
        pose = messages.to_pose(message.pose)
        self._answer(self._controller.request(source, pose, message.header.frame_id, messages.stamp_of(message)))

    def _gripper_callback(self, source: Source, message: Float64MultiArray) -> None:
        if taken := self._controller.request_gripper(source, message.data):
            self._grips.publish(messages.values_message(message.data))
        self._answer(taken)

    def _wrench_callback(self, message: WrenchStamped) -> None:
        controller, frame, tool = self._controller, message.header.frame_id, self.config.robot.tool_frame
        if self._wrenches and frame == tool:
            self._answer(controller.request_wrench(messages.to_wrench(message), messages.stamp_of(message)))
            return
        objection = f"its frame is '{frame}', not '{tool}'" if self._wrenches else "task.wrench is not set"
        controller.rejected, controller.last_rejection = controller.rejected + 1, f"command/wrench: {objection}"
        self._answer(False)

    def _answer(self, taken: bool) -> None:
        controller = self._controller
        if not taken and controller.mode != "stopped" and self.clock.steady() - self._warned_at > _WARNING_SECONDS:
            self._warned_at = self.clock.steady()
            _log.warning("The controller dropped a %s.", controller.last_rejection)
        self._publish_state()

    def _arm_state_callback(self, message: DiagnosticStatus) -> None:
        self._controller.report_arm_fault(messages.to_fault(message))

    def _watchdog_callback(self) -> None:
        # Two cells in one namespace would steer each other's arms. Falling silent lets each arm hold.
        self._rival = self._find_rival(["current_pose"] if self._controller.mode == "released" else self._exclusive)
        if self._rival:
            self._controller.stop(f"{self._rival} has a second publisher; give each cell its own namespace")
        if interruption := self._interruptions.take():
            self._latch(interruption, "interruption")
        self._controller.check_timeouts()
        self._publish_state()

    def _find_rival(self, topics: list[str]) -> str:
        return next((topic for topic in topics if self.count_publishers(topic) > 1), "")

    def _select(self, name: str) -> None:
        """Only the limits that the cell was started with can be chosen."""
        if name != OWN_TASK and name not in self._tasks:
            raise RobotError(f"The cell was not started with a task '{name}'.")
        self._controller.select(self._tasks.get(name))
        self._selected = name
        self._publish_target()
        self._publish_state()

    def _release(self, text: str) -> None:
        self._controller.release()
        self._publish_state()

    def _take(self, text: str) -> None:
        if topic := self._find_rival(self._exclusive):
            raise RobotError(f"{topic} still has a second publisher.")
        self._controller.take()
        self._sent_gains = None  # the other controller may have set its own
        self._publish_target()
        self._publish_state()

    def _latch(self, reason: str, cause: Cause) -> None:
        self._controller.stop(reason, cause)
        self._publish_target()  # without waiting for the next pose
        self._publish_state()

    def _stop(self) -> str:
        self._latch("controller/stop was called", "request")
        return "Stopped: the arm holds until controller/resume."

    def _hold(self) -> str:
        self._controller.hold()
        self._publish_target()
        self._publish_state()
        return "Holding until the next command."

    def _resume(self) -> str:
        self._interruptions.require_running()
        self._controller.resume()
        self._publish_state()
        return "Resumed from the measured pose."

    def _recover(self, confirmed: str) -> None:
        self._interruptions.require_running()
        self._controller.recover(confirmed)
        self._publish_state()

    def _publish_state(self) -> None:
        controller, now = self._controller, self.clock.steady()
        if controller.gains is not self._sent_gains:
            self._sent_gains = controller.gains
            self._gains.publish(messages.gains_message(controller.gains))
        if (moved := MOVED_IN_STOP in controller.stop_reason) != self._moved_in_stop:
            self._moved_in_stop = moved
            if moved:
                _log.error("The arm moves during a stop. Unless someone is pushing it, press its hardware stop.")
        state = (controller.mode, controller.stop_id, self._selected)
        if state != self._published or now - self._published_at > _STATUS_SECONDS:
            self._published, self._published_at = state, now
            status = controller.status() | self._identity | {"selected": self._selected}
            self._states.publish(messages.json_message(status))


if __name__ == "__main__":
    run_node(ControllerNode)
