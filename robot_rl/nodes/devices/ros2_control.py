"""An `ArmDriver` over a stock `joint_trajectory_controller` or `forward_position_controller`."""

from builtin_interfaces.msg import Duration
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_rl.control.cartesian import JointReading
from robot_rl.core.pose import Array
from robot_rl.drivers.joint_arm import JointArm
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, PolledNode
from robot_rl.nodes.devices.joint_controller import JointController

_ARRIVAL = Duration(nanosec=20_000_000)  # when the next command is due


class Ros2Control(JointArm):
    """Neither controller has a timeout. Each keeps its last position, and is never sent a speed."""

    def __init__(self, node: PolledNode) -> None:
        """It waits for the controller, and takes over `node`."""
        robot, self._node = node.config.robot, node
        # Half the time, so that its message comes before the actor's, which could only name our own topics.
        self._outside = outside = JointController(node, robot.connect_timeout / 2)
        self._name = name = robot.ros2_control.controller
        self._trajectories = node.create_publisher(JointTrajectory, f"{name}/joint_trajectory", RELIABLE)
        self._positions = node.create_publisher(Float64MultiArray, f"{name}/commands", RELIABLE)
        outside.wait_for(self._listens, f"{name} takes neither {name}/joint_trajectory nor {name}/commands")
        super().__init__(outside.chain, robot.joints, outside.first_reading())
        self._goals: dict[str, float] = {}

    def close(self) -> None:
        self._node.close()

    def _listens(self) -> bool:
        return bool(self._trajectories.get_subscription_count() or self._positions.get_subscription_count())

    def _sense(self) -> JointReading | None:
        self._node.take_newest()
        return self._outside.read()

    def _trouble(self) -> str:
        return "" if self._listens() else f"{self._name} no longer listens"

    def _standing_command(self, reading: JointReading) -> Array:
        self._goals = {}
        return reading.positions

    def _command(self, joints: Array) -> None:
        # Both want every joint that they have. Those outside the chain stay where they were when we began.
        names = self._outside.joints
        self._goals = self._goals or dict(zip(names, self._outside.positions.tolist(), strict=True))
        self._goals.update(zip(self.chain.names, joints.tolist(), strict=True))
        positions = [self._goals[name] for name in names]
        if self._trajectories.get_subscription_count():
            # With no stamp it starts on arrival, whatever the controller's clock says.
            point = JointTrajectoryPoint(positions=positions, time_from_start=_ARRIVAL)
            self._trajectories.publish(JointTrajectory(joint_names=names, points=[point]))
        else:
            self._positions.publish(messages.values_message(positions))
