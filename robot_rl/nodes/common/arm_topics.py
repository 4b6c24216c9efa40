"""The topics and services of an arm. The twin and every driver offer them through this one class."""

from typing import Protocol

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_rl.control.joint_limits import JointLimitWatch, Ranges
from robot_rl.core.pose import Pose
from robot_rl.core.spec import Gains
from robot_rl.drivers.base import ArmReport
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE, JobNode
from robot_rl.nodes.common.description import Description

_STATUS_SECONDS = 0.1


class Arm(Protocol):
    """A twin, or a guarded driver."""

    fault: str

    def set_target(self, target: Pose) -> None: ...

    def set_gains(self, gains: Gains) -> None: ...

    def recover(self) -> None: ...


class ArmTopics:
    """Passes targets and gains to an arm, and publishes its reports."""

    def __init__(self, node: JobNode, arm: Arm, description: str, joint_ranges: Ranges, prefix: str = "") -> None:
        """`description` is the arm's URDF, or empty if there is none."""
        self._description = Description(node, description, prefix)
        self.joint_limits = JointLimitWatch(joint_ranges)
        self._node, self._arm, self._robot = node, arm, node.config.robot
        # Reliable publishers serve both kinds of subscriber.
        self._poses = node.create_publisher(PoseStamped, f"{prefix}current_pose", RELIABLE)
        self._twists = node.create_publisher(TwistStamped, f"{prefix}current_twist", RELIABLE)
        self._wrenches = node.create_publisher(WrenchStamped, f"{prefix}wrench", RELIABLE)
        self._joints = node.create_publisher(JointState, f"{prefix}joint_states", RELIABLE)
        self._statuses = node.create_publisher(DiagnosticStatus, f"{prefix}arm/state", LATCHED)
        node.create_subscription(PoseStamped, f"{prefix}target_pose", self._target_callback, RELIABLE)
        node.create_subscription(Float64MultiArray, f"{prefix}target_gains", self._gains_callback, LATCHED)
        node.offer(f"{prefix}arm/recover", self._recover)
        self._said, self._said_at = "", 0.0

    def publish(self, report: ArmReport | None, stamp: float) -> None:
        self._publish_status()
        if report is None:
            return
        base, tool = messages.header(stamp, self._robot.base_frame), messages.header(stamp, self._robot.tool_frame)
        # The pose goes after the twist and the wrench, because its arrival is what the controller acts on.
        self._twists.publish(messages.twist_message(np.asarray(report.twist), tool))
        self._wrenches.publish(messages.wrench_message(np.asarray(report.wrench), tool))
        self._poses.publish(messages.pose_message(report.pose, base))
        self.joint_limits.observe(report.joint_names, np.ravel(report.joint_positions).tolist())
        joints = (report.joint_positions, report.joint_speeds, report.joint_torques)
        self._joints.publish(messages.joints_message(report.joint_names, joints, base))
        self._description.publish_transforms(report, stamp)

    def _target_callback(self, message: PoseStamped) -> None:
        if self._usable(message, self._robot.base_frame):
            self._arm.set_target(messages.to_pose(message.pose))

    def _usable(self, target: PoseStamped | WrenchStamped, frame: str) -> bool:
        # An old target has waited in a queue while this process stood still.
        fresh = self._node.clock.stamp() - messages.stamp_of(target) < self._robot.target_timeout
        return fresh and target.header.frame_id == frame

    def _gains_callback(self, message: Float64MultiArray) -> None:
        if gains := messages.to_gains(message):
            self._arm.set_gains(gains)

    def _recover(self) -> None:
        self._arm.recover()
        self._publish_status()

    def _publish_status(self) -> None:
        fault, now = self._arm.fault, self._node.clock.steady()
        if fault != self._said or now - self._said_at > _STATUS_SECONDS:
            self._said, self._said_at = fault, now
            self._statuses.publish(messages.status_message("arm", self._robot.kind, fault))
