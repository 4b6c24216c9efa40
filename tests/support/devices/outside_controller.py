"""Stands in for CRISP's or FZI's controller, with the topics, parameters and conventions of their sources."""

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from plugins import PointArm
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_rl import Gains
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, SENSOR

_CRISP = [
    f"task.{name}{axis}"
    for name in ("k_pos_", "d_pos_", "k_rot_", "d_rot_", "error_clip.", "error_clip.r")
    for axis in "xyz"
]
_FZI = [f"stiffness.{name}_{axis}" for name in ("trans", "rot") for axis in "xyz"]


class OutsideController(Node):
    """It keeps its last target for ever, and checks none. FZI's has no clip either."""

    def __init__(self, probe, robot):
        bridge, self.crisp = robot.bridge, robot.kind == "crisp"
        super().__init__(bridge.controller.strip("/"), context=probe.context, namespace=probe.get_namespace())
        for name in _CRISP if self.crisp else _FZI:
            self.declare_parameter(name, 0.1)
        self.arm, self.probe, self.frame = PointArm(), probe, robot.base_frame
        self.force, self.grips, self.width = np.zeros(3), [], 1.0
        self.joints = dict(zip([*bridge.joints, "finger"], np.arange(8) / 10, strict=False))
        topics = {bridge.pose: PoseStamped, bridge.wrench: WrenchStamped, bridge.joint_states: JointState}
        self.out = [self.create_publisher(kind, topic.lstrip("/"), SENSOR) for topic, kind in topics.items()]
        self.hand = self.create_publisher(JointState, "gripper/joint_states", RELIABLE)
        self.create_subscription(PoseStamped, bridge.target.lstrip("/"), self._target_callback, RELIABLE)
        self.create_subscription(
            Float64MultiArray, "gripper/gripper_position_controller/commands", lambda m: self.grips.extend(m.data), 10
        )
        self.create_timer(0.01, self._timer_callback)
        probe.executor.add_node(self)

    def _target_callback(self, message):
        if self.crisp or message.header.frame_id == self.frame:
            self.arm.set_target(messages.to_pose(message.pose))

    def _timer_callback(self):
        clip = self.get_parameter("task.error_clip.x").value if self.crisp else 0.1
        self.arm.set_gains(Gains(clip=clip))
        pose, head = self.arm.advance(0.01).pose, self.probe.header(self.frame)
        names = list(np.random.default_rng().permutation(list(self.joints)).tolist())
        self.out[1].publish(messages.wrench_message(np.pad(-self.force if self.crisp else self.force, (0, 3)), head))
        self.out[0].publish(messages.pose_message(pose, head))
        self.out[2].publish(messages.joints_message(names, ([self.joints[name] for name in names], [], []), head))
        self.hand.publish(messages.joints_message(["gripper_joint"], ([self.width], [], []), head))
