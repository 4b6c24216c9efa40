"""A stand-in for ros2_control with a stock joint controller, with the names and the rules of its source."""

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE


def stock_overrides(theirs, sensor=True):
    topics = {"controller": "arm", "description": "robot_description", "joint_states": "joint_states"}
    topics |= {"wrench": "wrench"} if sensor else {}
    return ["robot=ros2_control", *(f"robot.ros2_control.{key}=/{theirs}/{name}" for key, name in topics.items())]


class StockController(Node):
    """It keeps its last command for ever. With an `interface` it is a forward controller, and else a trajectory one.

    Its joints are in the alphabet's order, and its broadcaster's in the reverse of that.
    """

    def __init__(self, context, theirs, urdf, positions, interface=None):
        super().__init__("arm", context=context, namespace=theirs, enable_rosout=False)
        self.joints, self.goals, self.commands = sorted(positions), dict(positions), 0
        self.declare_parameter("joints", self.joints)
        self.create_publisher(String, "robot_description", LATCHED).publish(String(data=urdf))
        self._states = self.create_publisher(JointState, "joint_states", RELIABLE)
        self._wrenches = self.create_publisher(WrenchStamped, "wrench", RELIABLE)
        if interface:
            self.declare_parameter("interface_name", interface)
            self.create_subscription(Float64MultiArray, "~/commands", self._commands_callback, RELIABLE)
        else:
            self.create_subscription(JointTrajectory, "~/joint_trajectory", self._trajectory_callback, RELIABLE)

    def publish(self, stamp, positions, wrench, frame="tool0_controller", speeds=None):
        names = sorted(positions, reverse=True)
        speeds = [speeds[name] for name in names] if speeds else []
        columns = [positions[name] for name in names], speeds, np.full(len(names), np.nan)
        self._wrenches.publish(messages.wrench_message(np.asarray(wrench, float), messages.header(stamp, frame)))
        self._states.publish(messages.joints_message(names, columns, messages.header(stamp, "")))

    def _commands_callback(self, message):
        if len(message.data) == len(self.joints):
            self._obey(self.joints, message.data)

    def _trajectory_callback(self, message):
        last = message.points[-1]
        ends = messages.stamp_of(message) + last.time_from_start.sec + last.time_from_start.nanosec / 1e9
        late = messages.stamp_of(message) and ends < self.get_clock().now().nanoseconds / 1e9
        if sorted(message.joint_names) == self.joints and not any(last.velocities) and not late:
            self._obey(message.joint_names, last.positions)

    def _obey(self, names, positions):
        self.goals, self.commands = dict(zip(names, positions, strict=True)), self.commands + 1
