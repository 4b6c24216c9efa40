"""A real arm's node: any `ArmDriver` behind the arm's topics."""

from typing import Any

from robot_rl.control.joint_limits import REAL_ARMS, Ranges
from robot_rl.control.urdf import read_urdf
from robot_rl.drivers.base import ArmDriver
from robot_rl.drivers.guard import GuardedArm
from robot_rl.drivers.plugins import open_plugin
from robot_rl.nodes.common.arm_topics import ArmTopics
from robot_rl.nodes.common.base import JobNode, PolledNode, run_node
from robot_rl.nodes.common.gripper_topics import GripperTopics
from robot_rl.nodes.common.listeners import LatestStatus
from robot_rl.nodes.devices.bridge import Bridge
from robot_rl.nodes.devices.ur_bridge import UrBridge
from robot_rl.processes.job import Job
from robot_rl.settings.hardware import JOINT_ARMS, RobotSettings

_PERIOD = 0.02  # s


class ArmNode(JobNode):
    """Publishes state at 50 Hz."""

    def __init__(self, job: Job, context: Any) -> None:
        driver, robot = _open(job, context), job.config.robot
        super().__init__("arm", job, context)
        self._arm = GuardedArm(driver, job.config.task.gains, robot.target_timeout, robot.tare, self.clock)
        self._topics = ArmTopics(self, self._arm, *_urdf_and_ranges(driver, robot))
        self._gripper = _gripper_on_bus(self, driver)
        self._controller = LatestStatus(self, "controller/state")
        self.offer("arm/tare", self._arm.tare)
        self.create_timer(_PERIOD, self._timer_callback)

    def problem(self) -> str:
        return self._arm.fault or self._topics.joint_limits.problem

    def close(self) -> None:
        self._arm.close()
        super().close()

    def _timer_callback(self) -> None:
        self._arm.released = self._controller.content.get("mode") == "released"
        self._topics.publish(self._arm.tick(), self.clock.stamp())
        if self._gripper:
            self._gripper.tick()


def _urdf_and_ranges(driver: ArmDriver, robot: RobotSettings) -> tuple[str, Ranges]:
    if robot.kind not in JOINT_ARMS:
        return read_urdf(robot.urdf) if robot.urdf else "", REAL_ARMS
    from robot_rl.drivers.joint_arm import JointArm

    assert isinstance(driver, JointArm)
    return driver.chain.urdf, driver.chain.ranges


def _gripper_on_bus(node: JobNode, arm: ArmDriver) -> GripperTopics | None:
    if node.config.robot.gripper.kind != "so101" or not node.job.moves_gripper:
        return None
    from robot_rl.drivers.so101 import So101, So101Gripper

    assert isinstance(arm, So101)
    return GripperTopics(node, So101Gripper(arm, node.config.robot.gripper))


def _open(job: Job, context: Any) -> ArmDriver:
    robot = job.config.robot
    if robot.kind == "franka":
        from robot_rl.drivers.franka import Franka

        return Franka(str(robot.host), robot.franka)
    if robot.kind in JOINT_ARMS:
        from robot_rl.nodes.devices.joint_arms import open_joint_arm

        return open_joint_arm(job, context)
    if robot.kind == "plugin":
        return open_plugin(robot, ArmDriver)
    return (UrBridge if robot.kind == "ur" else Bridge)(PolledNode("bridge", job, context))


if __name__ == "__main__":
    run_node(ArmNode)
