"""Grippers that have a ROS driver of their own."""

from typing import Any

from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_rl.core.errors import DeviceError
from robot_rl.drivers.base import GripperDriver
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, SENSOR, PolledNode
from robot_rl.processes.job import Job

_ANSWER_SECONDS = 2.0


class _JointGripper(GripperDriver):
    """Reads the opening from one joint of a JointState topic."""

    def __init__(self, job: Job, context: Any) -> None:
        self._node, self._settings = PolledNode("gripper_driver", job, context), job.config.robot.gripper
        self._opening: float | None = None
        self._node.create_subscription(JointState, self._settings.joint_states, self._joints_callback, SENSOR)

    def read(self) -> float | None:
        self._node.take_newest()
        opening, self._opening = self._opening, None
        return opening

    def close(self) -> None:
        self._node.close()

    def _position(self, opening: float) -> float:
        return self._settings.open if opening else self._settings.closed

    def _joints_callback(self, message: JointState) -> None:
        settings = self._settings
        if joints := messages.to_joints(message, [settings.joint]):
            self._opening = (joints[0][0] - settings.closed) / (settings.open - settings.closed)


class TopicGripper(_JointGripper):
    """Takes its position on a Float64MultiArray topic: CRISP's hand adapter, or a forward position controller."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__(job, context)
        self._commands = self._node.create_publisher(Float64MultiArray, str(self._settings.topic), RELIABLE)

    def move(self, opening: float) -> bool:
        if not self._commands.get_subscription_count():
            return False
        self._commands.publish(messages.values_message([self._position(opening)]))
        return True


class RobotiqGripper(_JointGripper):
    """The action of ros2_robotiq_gripper's controller, as it is from Jazzy on. Its force is set there."""

    def __init__(self, job: Job, context: Any) -> None:
        from control_msgs.action import ParallelGripperCommand

        super().__init__(job, context)
        self._goal = ParallelGripperCommand.Goal
        self._client = ActionClient(self._node, ParallelGripperCommand, self._settings.topic)
        if not self._client.wait_for_server(job.config.robot.connect_timeout / 2):
            raise DeviceError(f"No ParallelGripperCommand action is served at {self._settings.topic}.")

    def move(self, opening: float) -> bool:
        head = messages.header(self._node.clock.stamp(), "")
        command = messages.joints_message([self._settings.joint], ([self._position(opening)], [], []), head)
        reply = self._client.send_goal_async(self._goal(command=command))
        if not (self._node.spin_until(reply.done, _ANSWER_SECONDS) and reply.result().accepted):
            raise DeviceError(f"{self._settings.topic} did not accept the goal. Is the gripper activated?")
        return True

    def close(self) -> None:
        self._client.destroy()
        super().close()
