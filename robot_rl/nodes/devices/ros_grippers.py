"""Grippers that have a ROS driver of their own."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Duration
from rclpy.action import ActionClient
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_rl.core.errors import DeviceError
from robot_rl.drivers.base import GripperDriver
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, PolledNode
from robot_rl.nodes.devices.joints import NamedJoints
from robot_rl.processes.job import Job

_ANSWER_SECONDS, _REPEAT_SECONDS = 2.0, 0.1
_STROKE = Duration(nanosec=500_000_000)


class _JointGripper(GripperDriver):
    """Reads the opening from one joint of a JointState topic."""

    def __init__(self, job: Job, context: Any) -> None:
        self._node, self._settings = PolledNode("gripper_driver", job, context), job.config.robot.gripper
        self._joints = NamedJoints(self._node, self._settings.joint_states, [self._settings.joint])

    def read(self) -> float | None:
        self._node.take_newest()
        settings, joints = self._settings, self._joints.take()
        return (joints[0][0] - settings.closed) / (settings.open - settings.closed) if joints else None

    def close(self) -> None:
        self._node.close()

    def _position(self, opening: float) -> float:
        return self._settings.open if opening else self._settings.closed


class TopicGripper(_JointGripper):
    """Takes its position on a Float64MultiArray topic: CRISP's hand adapter, or a forward position controller."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__(job, context)
        self._commands = self._node.create_publisher(Float64MultiArray, str(self._settings.topic), RELIABLE)
        self._wanted: float | None = None
        self._repeat_at = 0.0

    def read(self) -> float | None:
        # CRISP's adapter ignores a command that comes while the hand still moves, and counts on repeats.
        if self._wanted is not None and self._node.clock.steady() > self._repeat_at:
            self.move(self._wanted)
        return super().read()

    def move(self, opening: float) -> bool:
        if not self._commands.get_subscription_count():
            return False
        self._commands.publish(messages.values_message([self._position(opening)]))
        self._wanted, self._repeat_at = opening, self._node.clock.steady() + _REPEAT_SECONDS
        return True


class TrajectoryGripper(_JointGripper):
    """A joint_trajectory_controller with the gripper's joint alone."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__(job, context)
        self._commands = self._node.create_publisher(JointTrajectory, str(self._settings.topic), RELIABLE)

    def move(self, opening: float) -> bool:
        if not self._commands.get_subscription_count():
            return False
        point = JointTrajectoryPoint(positions=[self._position(opening)], time_from_start=_STROKE)
        self._commands.publish(JointTrajectory(joint_names=[self._settings.joint], points=[point]))
        return True


class ActionGripper(_JointGripper):
    """The GripperCommand action of the stock GripperActionController."""

    _ACTION = "GripperCommand"

    def __init__(self, job: Job, context: Any) -> None:
        self._action = getattr(import_module("control_msgs.action"), self._ACTION)
        super().__init__(job, context)
        self._client = ActionClient(self._node, self._action, self._settings.topic)
        if not self._client.wait_for_server(job.config.robot.connect_timeout / 2):
            raise DeviceError(f"No {self._ACTION} action is served at {self._settings.topic}.")

    def move(self, opening: float) -> bool:
        reply = self._client.send_goal_async(self._goal(self._position(opening)))
        if not (self._node.spin_until(reply.done, _ANSWER_SECONDS) and reply.result().accepted):
            raise DeviceError(f"{self._settings.topic} did not accept the goal. Is the gripper activated?")
        return True

    def close(self) -> None:
        self._client.destroy()
        super().close()

    def _goal(self, position: float) -> Any:
        goal = self._action.Goal()
        goal.command.position, goal.command.max_effort = position, self._settings.force
        return goal


class RobotiqGripper(ActionGripper):
    """The action of the stock parallel gripper controller, which ros2_robotiq_gripper uses from Jazzy on."""

    _ACTION = "ParallelGripperCommand"

    def _goal(self, position: float) -> Any:
        settings, head = self._settings, messages.header(self._node.clock.stamp(), "")
        # The driver takes the fingers' m/s and N, although the position is the knuckle's angle.
        goal = ([position], [settings.speed], [settings.force])
        return self._action.Goal(command=messages.joints_message([settings.joint], goal, head))


ROS_GRIPPERS: dict[str, Callable[[Job, Any], GripperDriver]] = {
    "topic": TopicGripper,
    "trajectory": TrajectoryGripper,
    "action": ActionGripper,
    "robotiq": RobotiqGripper,
}
