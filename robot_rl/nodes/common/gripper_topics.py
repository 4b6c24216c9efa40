"""The topics of a real gripper."""

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_rl.drivers.base import GripperDriver
from robot_rl.drivers.guard import GuardedGripper
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode


class GripperTopics:
    """Follows `target_gripper`, and reports the opening from 0 to 1 at each `tick`."""

    def __init__(self, node: JobNode, driver: GripperDriver) -> None:
        self._node, self.gripper = node, GuardedGripper(driver)
        self._states = node.create_publisher(JointState, "gripper/joint_states", RELIABLE)
        node.create_subscription(Float64MultiArray, "target_gripper", self._target_callback, RELIABLE)

    def tick(self) -> None:
        if (opening := self.gripper.tick()) is not None:
            head = messages.header(self._node.clock.stamp(), self._node.config.robot.tool_frame)
            self._states.publish(messages.opening_message(opening, head))

    def _target_callback(self, message: Float64MultiArray) -> None:
        if len(message.data) == 1:
            self.gripper.set_target(message.data[0])
