"""An `ArmDriver` over the topics of CRISP's or FZI's Cartesian controller.

Neither times out its target or checks it, so they get ours only through the arm node and its guard.
"""

import logging
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, DeviceError, RobotError
from robot_rl.core.pose import Pose
from robot_rl.core.signals import Quit
from robot_rl.core.spec import Gains
from robot_rl.drivers.base import ArmDriver, ArmReport
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, PolledNode
from robot_rl.nodes.common.listeners import Latest
from robot_rl.processes.job import Job

# Each controller's parameters, and the field of `Gains` behind each. FZI's has no damping and no clip.
_PARAMETERS = {
    "crisp": {
        "task.k_pos_{}": "stiffness",
        "task.d_pos_{}": "damping",
        "task.k_rot_{}": "rotation_stiffness",
        "task.d_rot_{}": "rotation_damping",
        "task.error_clip.{}": "clip",
        "task.error_clip.r{}": "rotation_clip",
    },
    "ur": {"stiffness.trans_{}": "stiffness", "stiffness.rot_{}": "rotation_stiffness"},
}
_OWN_TOPICS = ("target_pose", "current_pose", "wrench", "joint_states")
_GAINS_SECONDS = 2.0
_log = logging.getLogger("robot_rl.nodes")


class Bridge(ArmDriver):
    """Samples topics that may run at 1 kHz, and puts their frames and signs into ours."""

    def __init__(self, job: Job, context: Any) -> None:
        assert job.config.robot.bridge
        self._robot, self._settings = job.config.robot, job.config.robot.bridge
        self._node = PolledNode("bridge", job, context)
        node, settings = self._node, self._settings
        theirs = map(node.resolve_topic_name, (settings.target, settings.pose, settings.wrench, settings.joint_states))
        if shared := set(theirs) & set(map(node.resolve_topic_name, _OWN_TOPICS)):
            raise ConfigError(f"robot.bridge names {min(shared)}, which is also ours. Choose another namespace=.")
        # Before the subscriptions, as `JobNode.call` explains.
        self._parameters = node.create_client(SetParameters, f"{settings.controller}/set_parameters")
        self._recoveries = [node.create_client(Trigger, service) for service in settings.recover]
        self._poses = Latest(node, PoseStamped, settings.pose)
        self._wrenches = Latest(node, WrenchStamped, settings.wrench)
        self._joints = Latest(node, JointState, settings.joint_states)
        self._targets = node.create_publisher(PoseStamped, settings.target, RELIABLE)
        self._gains = Gains()
        self._pending: tuple[Any, float] | None = None
        self._last: tuple[float, Pose] | None = None
        self._connect()

    def read(self) -> ArmReport | None:
        self._node.take_newest()
        self._check_gains()
        message, settings = self._poses.message, self._settings
        stamp, pose = messages.stamp_of(message), messages.to_pose(message.pose)
        if (self._last and stamp == self._last[0]) or self._wrenches.age > self._robot.target_timeout:
            return None
        if message.header.frame_id != self._robot.base_frame:
            raise DeviceError(f"{settings.pose} is in the frame '{message.header.frame_id}', not robot.base_frame")
        last, self._last = self._last, (stamp, pose)
        if last is None:
            return None
        wrench = settings.wrench_sign * messages.to_wrench(self._wrenches.message)
        joints = self._joints.message and messages.to_joints(self._joints.message, settings.joints)
        positions, speeds, efforts = joints or ((), (), ())
        twist = pose.to_own_axes(last[1].offset_to(pose)) / (stamp - last[0])
        wrench = pose.to_own_axes(wrench) if settings.wrench_axes == "base" else wrench
        return ArmReport(pose, twist, wrench, settings.joints if joints else (), positions, speeds, efforts)

    def set_target(self, target: Pose) -> None:
        if self._robot.kind == "ur" and self._last:
            pose, clip = self._last[1], np.repeat([self._gains.clip, self._gains.rotation_clip], 3)
            target = pose.moved(pose.offset_to(target).clip(-clip, clip))
        head = messages.header(self._node.clock.stamp(), self._robot.base_frame)
        self._targets.publish(messages.pose_message(target, head))

    def set_gains(self, gains: Gains) -> None:
        self._gains = gains
        parameters = [
            Parameter(name.format(axis), value=float(getattr(gains, field))).to_parameter_msg()
            for name, field in _PARAMETERS[self._robot.kind].items()
            for axis in "xyz"
        ]
        reply = self._parameters.call_async(SetParameters.Request(parameters=parameters))
        self._pending = (reply, self._node.clock.steady() + _GAINS_SECONDS)

    def recover(self) -> None:
        try:
            for client in self._recoveries:
                # A refusal is no failure: there may be nothing to unlock. An arm that stays locked is stopped again.
                if not (reply := self._node.call(client, Trigger.Request())).success:
                    _log.warning("%s refused: %s", client.srv_name, reply.message)
        except RobotError as error:
            raise DeviceError(str(error)) from error
        self.set_gains(self._gains)  # a restarted controller has its own again

    def close(self) -> None:
        self._node.close()

    def _check_gains(self) -> None:
        if self._pending and (self._pending[0].done() or self._node.clock.steady() > self._pending[1]):
            (reply, _), self._pending = self._pending, None
            refusals = [r.reason for r in reply.result().results if not r.successful] if reply.done() else ["no answer"]
            if refusals:
                raise DeviceError(f"{self._settings.controller} did not take the gains: {refusals[0]}")

    def _connect(self) -> None:
        def missing() -> list[str]:
            if signals.stop_requested():
                raise Quit
            names = [topic.topic for topic in (self._poses, self._wrenches) if topic.message is None]
            return names + [self._parameters.srv_name] * (not self._parameters.service_is_ready())

        # Half the time, so that this message comes before the actor's, which could only name our own topics.
        if not self._node.spin_until(lambda: not missing(), self._robot.connect_timeout / 2):
            raise DeviceError(
                f"robot={self._robot.kind} hears nothing from {', '.join(missing())}. Start the arm's driver and its "
                "controller, or correct robot.bridge. FZI's publishes its pose only with solver.publish_state_feedback."
            )
