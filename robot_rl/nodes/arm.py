"""A real arm's node: any `ArmDriver` behind the arm's topics."""

from typing import Any

from robot_rl.drivers.base import ArmDriver
from robot_rl.drivers.guard import GuardedArm
from robot_rl.drivers.plugins import open_plugin
from robot_rl.nodes.common.arm_topics import ArmTopics
from robot_rl.nodes.common.base import JobNode, PolledNode, run_node
from robot_rl.nodes.devices.bridge import Bridge
from robot_rl.nodes.devices.ur_bridge import UrBridge
from robot_rl.processes.job import Job

_PERIOD = 0.02  # s


class ArmNode(JobNode):
    """Publishes state at 50 Hz."""

    def __init__(self, job: Job, context: Any) -> None:
        driver, robot = _open(job, context), job.config.robot
        super().__init__("arm", job, context)
        self._arm = GuardedArm(driver, job.config.task.gains, robot.target_timeout, robot.tare, self.clock)
        self._topics = ArmTopics(self, self._arm)
        self.offer("arm/tare", self._arm.tare)
        self.create_timer(_PERIOD, lambda: self._topics.publish(self._arm.tick(), self.clock.stamp()))

    def problem(self) -> str:
        return self._arm.fault or self._topics.joint_limits.problem

    def close(self) -> None:
        self._arm.close()
        super().close()


def _open(job: Job, context: Any) -> ArmDriver:
    robot = job.config.robot
    if robot.kind == "franka":
        from robot_rl.drivers.franka import Franka

        return Franka(str(robot.host), robot.franka)
    if robot.kind == "plugin":
        return open_plugin(robot, ArmDriver)
    return (UrBridge if robot.kind == "ur" else Bridge)(PolledNode("bridge", job, context))


if __name__ == "__main__":
    run_node(ArmNode)
