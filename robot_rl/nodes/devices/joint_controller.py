"""What a stock ros2_control system says of itself: its URDF, its joints' states and its controller's joints."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from robot_rl.control.cartesian import JointReading
from robot_rl.control.kinematics import Chain
from robot_rl.control.urdf import read_urdf
from robot_rl.core.errors import ConfigError, DeviceError, RobotError
from robot_rl.core.pose import Array, Pose
from robot_rl.core.signals import check_quit
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, SENSOR, JobNode
from robot_rl.nodes.common.listeners import Latest
from robot_rl.nodes.devices.joints import NamedJoints
from robot_rl.nodes.devices.own_topics import refuse_own_topics
from robot_rl.processes.discovery import describe_reach

_ALL_JOINTS_SECONDS = 3.0  # several broadcasters may share the topic


class JointController:
    """It only listens. Building it waits for the system, and raises `RobotRLError` for whatever does not fit."""

    def __init__(self, node: JobNode, seconds: float) -> None:
        robot = node.config.robot
        self._node, self._robot, self._seconds = node, robot, seconds
        self._settings = settings = robot.ros2_control
        theirs = (settings.joint_states, settings.description, settings.wrench)
        refuse_own_topics(node, "robot.ros2_control", filter(None, theirs))
        self._parameters = node.create_client(GetParameters, f"{settings.controller}/get_parameters")
        self._wrenches = Latest(node, WrenchStamped, settings.wrench) if settings.wrench else None
        self.chain = Chain(self._urdf(), robot.base_frame, robot.tool_frame, robot.urdf or settings.description)
        self.joints: list[str] = self._ask_joints()
        """The controller's, in its order. It may have more than the chain."""
        self._require_states()
        self._states = NamedJoints(node, settings.joint_states, self.joints)
        self._places = [self.joints.index(name) for name in self.chain.names]
        self._sensor = self._find_sensor()
        self._last: tuple[float, Array] | None = None

    def read(self) -> JointReading | None:
        """Of the chain's joints, while the wrench is fresh too. Spin the node first."""
        stale = self._wrenches and self._wrenches.age > self._robot.target_timeout
        if not (taken := self._states.take()) or stale:
            return None
        self.positions, now = np.array(taken[0]), self._node.clock.steady()
        """Of `joints`."""
        # A driver that does not measure one of these leaves it out, or fills it with NaN.
        positions, speeds, torques = (self._of_chain(values) for values in taken)
        wrench = self._wrench() if self._wrenches else None
        if positions is None or (wrench is not None and not np.isfinite(wrench).all()):
            raise DeviceError(f"{self._settings.joint_states if positions is None else self._settings.wrench} has NaN")
        last, self._last = self._last, (now, positions)
        if speeds is None:
            speeds = (positions - last[1]) / max(now - last[0], 1e-3) if last else np.zeros(len(positions))
        return JointReading(positions, speeds, torques if torques is not None and torques.any() else None, wrench)

    def first_reading(self) -> JointReading:
        readings: list[JointReading] = []

        def heard() -> bool:
            readings.extend(filter(None, [self.read()]))
            return bool(readings)

        self.wait_for(heard, f"{self._settings.joint_states} has no message with all of {', '.join(self.joints)}")
        return readings[0]

    def wait_for(self, done: Callable[[], object], problem: str) -> None:
        def done_unless_quit() -> object:
            check_quit()
            return done()

        if not self._node.spin_until(done_unless_quit, self._seconds):
            raise DeviceError(f"{problem}. Start the arm's driver, or correct robot.ros2_control. {describe_reach()}")

    def _of_chain(self, values: list[float]) -> Array | None:
        picked = np.array(values)[self._places] if values else None
        return picked if picked is not None and np.isfinite(picked).all() else None

    def _urdf(self) -> str:
        if self._robot.urdf:
            return read_urdf(self._robot.urdf)
        description = Latest(self._node, String, self._settings.description, LATCHED)
        self.wait_for(lambda: description.message, f"Nothing is heard on {description.topic}")
        return description.message.data

    def _parameter(self, name: str) -> Any:
        # One at a time, since a node may answer with nothing if it lacks any that are asked for.
        try:
            request = GetParameters.Request(names=[name])
            return next(iter(self._node.call_until_answered(self._parameters, request, self._seconds).values), None)
        except RobotError as error:
            raise DeviceError(f"{error} Load that controller, or correct robot.ros2_control.controller.") from error

    def _ask_joints(self) -> list[str]:
        controller, joints, interface = self._settings.controller, *map(self._parameter, ("joints", "interface_name"))
        # A forward controller of speeds or torques takes the same message, and would run away with it.
        if interface and interface.string_value not in ("", "position"):
            raise ConfigError(f"{controller} commands the joints' {interface.string_value}, and not their position.")
        names = list(joints.string_array_value) if joints else []
        if missing := [name for name in self.chain.names if name not in names]:
            raise ConfigError(
                f"{controller} does not drive the joint {missing[0]}, which lies between robot.base_frame and "
                f"robot.tool_frame. Its joints: {', '.join(map(str, names)) or 'none'}."
            )
        return names

    def _require_states(self) -> None:
        topic, heard = self._settings.joint_states, set[str]()

        def callback(state: Any) -> None:
            heard.update(state.name)

        listener = self._node.create_subscription(JointState, topic, callback, SENSOR)
        self.wait_for(lambda: heard, f"Nothing is heard on {topic}")
        self._node.spin_until(lambda: heard >= set(self.joints), min(self._seconds, _ALL_JOINTS_SECONDS))
        self._node.destroy_subscription(listener)
        if missing := [name for name in self.joints if name not in heard]:
            raise ConfigError(f"{topic} lacks the joint {missing[0]}. It has: {', '.join(sorted(heard))}.")

    def _find_sensor(self) -> Pose:
        """Where it is in the tool's frame. A frame that is no link, as a UR's `tool0_controller`, is the tool's."""
        if not (wrenches := self._wrenches):
            return Pose.of([0, 0, 0])
        self.wait_for(lambda: wrenches.message, f"Nothing is heard on {wrenches.topic}")
        frame = wrenches.message.header.frame_id
        if frame not in self.chain.links:
            return Pose.of([0, 0, 0])
        if (sensor := self.chain.fixed_to_tool(frame)) is None:
            raise ConfigError(f"{wrenches.topic} is in the frame '{frame}', which is not fixed to robot.tool_frame.")
        return sensor

    def _wrench(self) -> Array:
        assert self._wrenches
        wrench = self._sensor.to_parent_axes(messages.to_wrench(self._wrenches.message))
        wrench[3:] += np.cross(self._sensor.position, wrench[:3])
        return wrench
