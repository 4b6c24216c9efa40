"""The gripper's node. It has a process of its own because a gripper's calls may block."""

from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_rl.drivers.base import GripperDriver
from robot_rl.drivers.guard import GuardedGripper
from robot_rl.drivers.plugins import open_plugin
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode, run_node
from robot_rl.nodes.devices.ros_grippers import RobotiqGripper, TopicGripper
from robot_rl.processes.job import Job

_PERIOD = 0.02  # s


class GripperNode(JobNode):
    """Follows `target_gripper`, and reports the opening from 0 to 1."""

    def __init__(self, job: Job, context: Any) -> None:
        self._driver = _open(job, context)
        super().__init__("gripper", job, context)
        self._gripper = GuardedGripper(self._driver)
        self._states = self.create_publisher(JointState, "gripper/joint_states", RELIABLE)
        self.create_subscription(Float64MultiArray, "target_gripper", self._target_callback, RELIABLE)

    def problem(self) -> str:
        return self._gripper.problem

    def spin(self, seconds: float) -> None:
        # No timer: its events would pile up behind a slow read.
        super().spin(min(seconds, _PERIOD))
        if (opening := self._gripper.tick()) is not None:
            head = messages.header(self.clock.stamp(), self.config.robot.tool_frame)
            self._states.publish(messages.opening_message(opening, head))

    def close(self) -> None:
        self._driver.close()
        super().close()

    def _target_callback(self, message: Float64MultiArray) -> None:
        if len(message.data) == 1:
            self._gripper.set_target(message.data[0])


def _open(job: Job, context: Any) -> GripperDriver:
    settings = job.config.robot.gripper
    if settings.kind == "franka":
        from robot_rl.drivers.franka import FrankaHand

        return FrankaHand(str(job.config.robot.host), settings)
    if settings.kind == "plugin":
        return open_plugin(settings, GripperDriver)
    return (RobotiqGripper if settings.kind == "robotiq" else TopicGripper)(job, context)


if __name__ == "__main__":
    run_node(GripperNode)
