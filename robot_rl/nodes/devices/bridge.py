"""An `ArmDriver` over the topics of CRISP's or FZI's Cartesian controller.

Neither times out its target or checks it, so they get ours only through the arm node and its guard.
"""

import logging
from typing import Any

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from robot_rl.core.errors import ConfigError, DeviceError, RobotError
from robot_rl.core.pose import Array, Pose
from robot_rl.core.signals import check_quit
from robot_rl.core.spec import Gains
from robot_rl.drivers.base import ArmDriver, ArmReport
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, PolledNode
from robot_rl.nodes.devices.controller_gains import CAP_FIXES, ControllerGains
from robot_rl.nodes.devices.external_state import ExternalState
from robot_rl.nodes.devices.joints import NamedJoints
from robot_rl.nodes.devices.own_topics import refuse_own_topics

_log = logging.getLogger("robot_rl.nodes")


class Bridge(ArmDriver):
    """Samples topics that may run at 1 kHz, and puts their frames and signs into ours."""

    def __init__(self, node: PolledNode) -> None:
        """It waits for the controller, and takes over `node`."""
        assert node.config.robot.bridge
        self._node, self._robot, self._settings = node, node.config.robot, node.config.robot.bridge
        settings = self._settings
        theirs = (settings.target, settings.pose, settings.wrench, settings.joint_states)
        refuse_own_topics(node, "robot.bridge", theirs)
        # Before the subscriptions, as `JobNode.call` explains.
        self._parameters = ControllerGains(node)
        self._recoveries = [node.create_client(Trigger, service) for service in settings.recover]
        self._state = ExternalState(node)
        self._joints = NamedJoints(node, settings.joint_states, settings.joints)
        self._targets = node.create_publisher(PoseStamped, settings.target, RELIABLE)
        self._gains = Gains()
        self._last: tuple[float, Pose] | None = None
        self._last_joints: tuple[Any, ...] | None = None
        self._connect()

    def read(self) -> ArmReport | None:
        self._node.take_newest()
        self._check()
        self._last_joints = joints = self._joints.take() or self._last_joints
        message, settings = self._state.poses.message, self._settings
        stamp, pose = messages.stamp_of(message), messages.to_pose(message.pose)
        if (self._last and stamp == self._last[0]) or self._state.wrenches.age > self._robot.target_timeout:
            return None
        if message.header.frame_id != self._robot.base_frame:
            raise DeviceError(f"{settings.pose} is in the frame '{message.header.frame_id}', not robot.base_frame")
        last, self._last = self._last, (stamp, pose)
        if last is None:
            return None
        positions, speeds, efforts = joints or ((), (), ())
        twist = pose.to_own_axes(last[1].offset_to(pose)) / (stamp - last[0])
        return ArmReport(pose, twist, self._wrench(pose), settings.joints if joints else (), positions, speeds, efforts)

    def set_target(self, target: Pose) -> None:
        head = messages.header(self._node.clock.stamp(), self._robot.base_frame)
        self._targets.publish(messages.pose_message(target, head))

    def set_gains(self, gains: Gains) -> None:
        self._parameters.set(gains)
        self._gains = gains

    def recover(self) -> None:
        try:
            self._call_recoveries()
        except RobotError as error:
            raise DeviceError(str(error)) from error
        self.set_gains(self._gains)  # a restarted controller has its own again

    def close(self) -> None:
        self._parameters.restore()
        self._node.close()

    def _check(self) -> None:
        """Raise `DeviceError` for what has gone wrong since the last read."""
        self._parameters.check()

    def _wrench(self, tool: Pose) -> Array:
        wrench = self._settings.wrench_sign * messages.to_wrench(self._state.wrenches.message)
        return tool.to_own_axes(wrench) if self._settings.wrench_axes == "base" else wrench

    def _call_recoveries(self) -> None:
        for client in self._recoveries:
            # A refusal is no failure: there may be nothing to unlock. An arm that stays locked is stopped again.
            if not (reply := self._node.call(client, Trigger.Request())).success:
                _log.warning("%s refused: %s", client.srv_name, reply.message)

    def _missing(self) -> list[str]:
        check_quit()
        return [*self._state.missing(), *self._parameters.missing()]

    def _advice(self) -> str:
        return self._state.advice(controller_found=not self._parameters.missing())

    def _connect(self) -> None:
        # Half the time, so that this message comes before the actor's, which could only name our own topics.
        if not self._node.spin_until(lambda: not self._missing(), self._robot.connect_timeout / 2):
            silent = ", ".join(self._missing())
            raise DeviceError(f"robot={self._robot.kind} hears nothing from {silent}. {self._advice()}")
        self._parameters.read_caps()
        if excess := self._parameters.task_excess():
            raise ConfigError(f"{excess}. {CAP_FIXES[self._robot.kind]}")
