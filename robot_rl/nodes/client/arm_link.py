"""The actor's end of one arm's topics and services."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.srv import SetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from robot_rl.control.stop_latch import Cause
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.state import ArmState, Command
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode
from robot_rl.nodes.common.listeners import ArmListener, Latest, LatestStatus, listen_to_teleop
from robot_rl.nodes.common.stop_service import StopClient
from robot_rl.processes.job import ARM_PREFIXES

SILENT_SECONDS = 1.0
"""For topics whose loss the controller's own watchdogs already make safe."""
_RECOVER_SECONDS = 5.0


class ArmLink:
    """One arm, with its gripper, controller, reset and teleop."""

    def __init__(self, node: JobNode, index: int) -> None:
        self._node, self._config, self.prefix = node, node.config.arms[index], ARM_PREFIXES[index]
        prefix, task = self.prefix, self._config.task
        # In this order, as `JobNode.call` explains: the seed's reply vouches for the reset, the topics for the rest.
        self._reset, self._recovery = (node.create_client(Trigger, prefix + name) for name in ("reset", "arm/recover"))
        self._latch = StopClient(node, prefix)
        self._seed_client = node.create_client(SetParameters, f"{prefix}reset/set_parameters")
        self._arm = ArmListener(node, on_wrench=self._wrench_callback, prefix=prefix)
        grips = any(config.task.gripper for config in node.job.cell_tasks.values())
        self._gripper = Latest(node, JointState, f"{prefix}gripper/joint_states") if grips else None
        self._joints = Latest(node, JointState, f"{prefix}joint_states")
        self.controller = LatestStatus(node, f"{prefix}controller/state")
        self.cell_config = LatestStatus(node, f"{prefix}controller/config")
        self.teleop = listen_to_teleop(node, prefix)
        self._topics = [*self._arm.topics, *filter(None, [self._gripper]), self.controller]
        self._poses = node.create_publisher(PoseStamped, f"{prefix}command/pose", RELIABLE)
        self._grips = node.create_publisher(Float64MultiArray, f"{prefix}command/gripper", RELIABLE)
        self._wrenches = task.wrench and node.create_publisher(WrenchStamped, f"{prefix}command/wrench", RELIABLE)
        self.peak_force = 0.0
        """In N, since someone last set it to zero."""
        self._undelivered: tuple[Cause, str] | None = None
        """A stop that the controller has not acknowledged. It stands here until it has."""

    @property
    def stop_reason(self) -> str:
        """Empty unless a stop stands."""
        return self.controller.content["reason"] or (self._undelivered[1] if self._undelivered else "")

    @property
    def needs_person(self) -> bool:
        undelivered = self._undelivered is not None and self._undelivered[0] != "fault"
        return undelivered or self.controller.content["needs_person"]

    @property
    def stop_id(self) -> str:
        return self.controller.content["stop_id"]

    @property
    def stamp(self) -> float:
        """That of the newest pose."""
        return messages.stamp_of(self._arm.pose.message)

    def pose(self) -> Pose:
        return messages.to_pose(self._arm.pose.message.pose)

    def state(self) -> ArmState:
        """Raises `RobotError` unless it is finite."""
        arm = self._arm.state()
        if not np.isfinite([*arm.pose.as_list(), *arm.twist, *arm.wrench]).all():
            raise RobotError("The arm's state holds NaN or infinity.")
        opening = self._gripper.message.position[0] if self._gripper else None
        return replace(arm, opening=opening, joints=self._joint_positions())

    def _joint_positions(self) -> dict[str, float]:
        """A cell need not publish them, since no policy of ours acts on them."""
        if self._joints.age > SILENT_SECONDS:
            return {}
        pairs = zip(self._joints.message.name, self._joints.message.position, strict=False)
        return {name: position for name, position in pairs if math.isfinite(position)}

    def send(self, command: Command, stamp: float) -> None:
        robot = self._config.robot
        if command.opening is not None:
            self._grips.publish(messages.values_message([command.opening]))
        if command.wrench is not None and self._wrenches:
            self._wrenches.publish(messages.wrench_message(command.wrench, messages.header(stamp, robot.tool_frame)))
        self._poses.publish(messages.pose_message(command.pose, messages.header(stamp, robot.base_frame)))

    def ask(self, action: str, text: str = "") -> None:
        """Have the controller `select` a task, `release` the arm or `take` it. Raises `RobotError` if it refuses."""
        self._deliver_stop()
        self._latch.ask(action, text, SILENT_SECONDS)

    def reset(self, seed: int, watch: Callable[[], None]) -> None:
        """Wait for the reset's end, and call `watch` meanwhile."""
        self._node.send_seed(self._seed_client, seed)
        arms = [arm for config in self._node.job.cell_tasks.values() for arm in config.arms]
        seconds = max(arm.task.reset.timeout / arm.safety.speed_scale for arm in arms) + 15
        watch()
        self._node.trigger(self._reset, seconds, watch)

    def stop(self, reason: str, needs_person: bool = False) -> None:
        if needs_person or not self._undelivered:
            self._undelivered = ("interruption" if needs_person else "fault", reason)
        # A controller that cannot be reached sends no targets either, and the arm holds by itself.
        with suppress(RobotError):
            if self._latch.client.service_is_ready():
                self._deliver_stop()

    def clear_fault(self, watch: Callable[[], None]) -> None:
        if self._recovery.service_is_ready():
            self._node.trigger(self._recovery, watch=watch)
            self._node.spin_for(0.1)  # for the controller to hear that the fault is gone

    def recover(self, confirmed: str, watch: Callable[[], None]) -> None:
        """Raises `RobotError` if the controller refuses. `confirmed` is the id of a stop that a person has seen."""
        self._deliver_stop()
        node = self._node
        self._latch.ask("recover", confirmed, _RECOVER_SECONDS, watch)
        resumed_at = node.clock.steady()
        node.spin_until(
            lambda: not self.stop_reason and self.controller.age < node.clock.steady() - resumed_at, SILENT_SECONDS
        )

    def _deliver_stop(self) -> None:
        if self._undelivered:
            self._latch.ask(*self._undelivered, SILENT_SECONDS)
            self._undelivered = None

    def silent(self) -> list[str]:
        """The topics that should be arriving and are not."""
        silent = [topic.topic for topic in self._topics if topic.age > SILENT_SECONDS]
        # A page reports only while it has the focus, and may be closed at any time.
        if self._config.teleop.kind not in ("none", "console") and not self.teleop.alive:
            silent.append(f"{self.prefix}teleop/joy")
        return silent

    def missing(self) -> list[str]:
        """What else a connection waits for."""
        needed = [self._seed_client, self._reset, self._latch.client]
        missing = [client.srv_name for client in needed if not client.service_is_ready()]
        if self.controller.content and not self.cell_config.content:
            missing.append(self.cell_config.topic)
        if self.controller.content.get("mode") == "waiting":
            missing.append(f"the {self.prefix}controller to hear the arm")
        return missing

    def _wrench_callback(self) -> None:
        self.peak_force = max(self.peak_force, norm(messages.to_wrench(self._arm.wrench.message)[:3]))
