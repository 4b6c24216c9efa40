"""Stand-ins for CRISP's and FZI's controllers and their drivers, with the names and the behaviour of their sources."""

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from plugins import PointArm
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, UInt8
from std_srvs.srv import Trigger

from robot_rl import Gains, Pose
from robot_rl.core.pose import multiply
from robot_rl.core.settings import flatten
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE, SENSOR
from robot_rl.settings.loading import load_config

NORMAL, PROTECTIVE_STOP, EMERGENCY_STOP = 1, 3, 7
_PERIOD = 0.01  # s


def bridged(kind, theirs):
    """The packaged profile, and the overrides that move its outside topics into a namespace of the test's own."""
    robot = load_config([f"robot={kind}", "camera=none"]).robot
    keys = flatten(robot.model_dump(include={"bridge", "gripper"}), "robot.")
    moved = [f"{key}=/{theirs}{value}" for key, value in keys.items() if str(value).startswith("/")]
    return robot, [f"robot={kind}", "task=reach_pose", "camera=none", "teleop=none", *moved]


class _Controller(Node):
    """It keeps its last target for ever, and checks none. `force` is the environment's, in tool axes."""

    def __init__(self, probe, robot, parameters):
        bridge = robot.bridge
        super().__init__(bridge.controller.strip("/"), context=probe.context, namespace=probe.get_namespace())
        for name, value in parameters.items():
            self.declare_parameter(name, float(value))
        self.arm, self.probe, self.frame = PointArm(), probe, robot.base_frame
        self.force, self.joints = np.zeros(3), dict(zip([*bridge.joints, "finger"], np.arange(8) / 10, strict=False))
        topics = {bridge.pose: PoseStamped, bridge.wrench: WrenchStamped, bridge.joint_states: JointState}
        self.poses, self.wrenches, self.joint_states = (
            self.create_publisher(kind, topic.lstrip("/"), SENSOR) for topic, kind in topics.items()
        )
        self.create_subscription(PoseStamped, bridge.target.lstrip("/"), self._target_callback, RELIABLE)
        self.create_timer(_PERIOD, lambda: self._step(probe.header(self.frame)))
        probe.executor.add_node(self)

    def value(self, name):
        return self.get_parameter(name).value

    def _publish_joints(self, head):
        names = np.random.default_rng().permutation(list(self.joints)).tolist()
        self.joint_states.publish(messages.joints_message(names, ([self.joints[name] for name in names], [], []), head))


class Crisp(_Controller):
    """It cuts a stiffness to its `caps` without a word. A version from before those has `caps=()`."""

    def __init__(self, probe, robot, caps=(900, 60), publishes_wrench=True):
        names = ("k_pos_", "d_pos_", "k_rot_", "d_rot_", "error_clip.", "error_clip.r")
        parameters = {f"task.{name}{axis}": 0.1 for name in names for axis in "xyz"}
        cap_names = ("variable_max_stiffness.translational", "variable_max_stiffness.rotational")
        super().__init__(probe, robot, parameters | dict(zip(cap_names, caps, strict=False)))
        self._cap, self._publishes_wrench = (caps or [np.inf])[0], publishes_wrench
        self.hand = HandAdapter(self)

    def _target_callback(self, message):
        self.arm.set_target(messages.to_pose(message.pose))

    def _step(self, head):
        stiffness = min(self.value("task.k_pos_x"), self._cap)
        self.arm.set_gains(Gains.model_construct(stiffness=stiffness, clip=self.value("task.error_clip.x")))
        if self._publishes_wrench:  # its demo launch does not
            self.wrenches.publish(messages.wrench_message(np.pad(-self.force, (0, 3)), head))
        self.poses.publish(messages.pose_message(self.arm.advance(_PERIOD).pose, head))
        self._publish_joints(head)
        self.hand.publish(head)


class HandAdapter:
    """CRISP's. It closes only a hand that is open, and opens only one that is not. A test sets the `width`."""

    def __init__(self, node):
        self.width, self.closing, self.moves = 1.0, False, []
        self._states = node.create_publisher(JointState, "gripper/joint_states", RELIABLE)
        node.create_subscription(Float64MultiArray, "gripper/gripper_position_controller/commands", self._callback, 10)

    def publish(self, head):
        self._states.publish(messages.joints_message(["gripper_joint"], ([self.width], [], []), head))

    def _callback(self, message):
        close, is_open = message.data[0] <= 0.5, self.width > 0.875
        if close == is_open and close != self.closing:
            self.closing = close
            self.moves.append("close" if close else "open")


class FziOnUr(_Controller):
    """An admittance law without a clip, which yields to the raw sensor, its `offset` too.

    The sensor reads in the frame of the pendant's `tcp`. The controller is off while the UR's program stands.
    """

    _DAMPING = 40.0  # N s/m

    def __init__(self, probe, robot, offset=(0, 0, 0), tcp=None):
        example = {f"stiffness.{name}_{axis}": k for name, k in (("trans", 500), ("rot", 20)) for axis in "xyz"}
        super().__init__(probe, robot, example)
        self.offset, self.tcp, self.target = np.array(offset, float), tcp or Pose.of([0, 0, 0]), self.arm.pose
        self.can_zero, self.calls, self.stiffest = True, [], 0.0
        self._tcp_poses = self.create_publisher(PoseStamped, "tcp_pose_broadcaster/pose", SENSOR)
        self._running = self.create_publisher(Bool, "io_and_status_controller/robot_program_running", LATCHED)
        self._safety = self.create_publisher(UInt8, "io_and_status_controller/safety_mode", LATCHED)  # as SafetyMode
        self._serve("io_and_status_controller/zero_ftsensor", self._zero)
        self._serve("dashboard_client/unlock_protective_stop", self._unlock)
        self._serve("dashboard_client/play", self._play)
        self.set_state(NORMAL, running=True)

    def set_state(self, safety_mode, running=False):
        self.safety_mode, self.running = safety_mode, running
        self._safety.publish(UInt8(data=safety_mode))
        self._running.publish(Bool(data=running))

    def _serve(self, name, action):
        def callback(request, response):
            self.calls.append(name.partition("/")[2])
            response.success = action()
            return response

        self.create_service(Trigger, name, callback)

    def _zero(self):
        if self.can_zero:
            self.offset = -self.force
        return self.can_zero

    def _unlock(self):
        if self.safety_mode == PROTECTIVE_STOP:
            self.set_state(NORMAL)
        return self.safety_mode == NORMAL

    def _play(self):
        if self.safety_mode == NORMAL:
            self.target = self.arm.pose
            self.set_state(NORMAL, running=True)
        return self.running

    def _target_callback(self, message):
        if self.running and message.header.frame_id == self.frame:
            self.target = messages.to_pose(message.pose)

    def _step(self, head):
        tool, force = self.arm.pose, self.force + self.offset
        self.stiffest = max(self.stiffest, self.value("stiffness.trans_x"))
        if self.running:
            stiffness = np.repeat([self.value("stiffness.trans_x"), self.value("stiffness.rot_x")], 3)
            net = stiffness * tool.offset_to(self.target) + tool.to_parent_axes(np.pad(force, (0, 3)))
            self.arm.pose = tool = tool.moved(_PERIOD * net / np.repeat([self._DAMPING, self._DAMPING / 25], 3))
            self.poses.publish(messages.pose_message(tool, head))
        at_tcp = self.tcp.to_own_axes(np.append(force, np.cross(-self.tcp.position, force)))
        self.wrenches.publish(messages.wrench_message(at_tcp, self.probe.header("tool0_controller")))
        # A UR's `base` is its `base_link`, turned half about z.
        position = (tool.position + tool.rotation @ self.tcp.position) * [-1, -1, 1]
        turn = multiply(np.array([0, 0, -1.0, 0]), multiply(tool.quaternion, self.tcp.quaternion))
        self._tcp_poses.publish(messages.pose_message(Pose(position, turn), self.probe.header("base")))
        self._publish_joints(head)
        knuckle = messages.joints_message(["robotiq_85_left_knuckle_joint"], ([0.79], [], []), head)
        self.joint_states.publish(knuckle)  # a Robotiq's own broadcaster shares the topic
