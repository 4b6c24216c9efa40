"""Grippers that have a ROS driver of their own."""

from typing import Any

from rclpy.action import ActionClient
from std_msgs.msg import Float64MultiArray

from robot_rl.core.errors import DeviceError
from robot_rl.drivers.base import GripperDriver
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, PolledNode
from robot_rl.nodes.devices.joints import NamedJoints
from robot_rl.processes.job import Job

_ANSWER_SECONDS, _REPEAT_SECONDS = 2.0, 0.1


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


class RobotiqGripper(_JointGripper):
    """The action of ros2_robotiq_gripper's controller, as it is from Jazzy on."""

    def __init__(self, job: Job, context: Any) -> None:
        from control_msgs.action import ParallelGripperCommand

        super().__init__(job, context)
        self._goal = ParallelGripperCommand.Goal
        self._client = ActionClient(self._node, ParallelGripperCommand, self._settings.topic)
        if not self._client.wait_for_server(job.config.robot.connect_timeout / 2):
            raise DeviceError(f"No ParallelGripperCommand action is served at {self._settings.topic}.")

    def move(self, opening: float) -> bool:
        head = messages.header(self._node.clock.stamp(), "")
        settings = self._settings
        # The driver takes the fingers' m/s and N, although the position is the knuckle's angle.
        goal = ([self._position(opening)], [settings.speed], [settings.force])
        command = messages.joints_message([settings.joint], goal, head)
        reply = self._client.send_goal_async(self._goal(command=command))
        if not (self._node.spin_until(reply.done, _ANSWER_SECONDS) and reply.result().accepted):
            raise DeviceError(f"{self._settings.topic} did not accept the goal. Is the gripper activated?")
        return True

    def close(self) -> None:
        self._client.destroy()
        super().close()
