"""The gripper's node. It has a process of its own because a gripper's calls may block."""

from typing import Any

from robot_rl.drivers.base import GripperDriver
from robot_rl.drivers.plugins import open_plugin
from robot_rl.nodes.common.base import JobNode, run_node
from robot_rl.nodes.common.gripper_topics import GripperTopics
from robot_rl.nodes.devices.ros_grippers import ROS_GRIPPERS
from robot_rl.processes.job import Job

_PERIOD = 0.02  # s


class GripperNode(JobNode):
    """Follows `target_gripper`, and reports the opening from 0 to 1."""

    def __init__(self, job: Job, context: Any) -> None:
        self._driver = _open(job, context)
        super().__init__("gripper", job, context)
        self._topics = GripperTopics(self, self._driver)

    def problem(self) -> str:
        return self._topics.gripper.problem

    def spin(self, seconds: float) -> None:
        # No timer: its events would pile up behind a slow read.
        super().spin(min(seconds, _PERIOD))
        self._topics.tick()

    def close(self) -> None:
        self._driver.close()
        super().close()


def _open(job: Job, context: Any) -> GripperDriver:
    settings = job.config.robot.gripper
    if settings.kind == "franka":
        from robot_rl.drivers.franka import FrankaHand

        return FrankaHand(str(job.config.robot.host), settings)
    if settings.kind == "plugin":
        return open_plugin(settings, GripperDriver)
    return ROS_GRIPPERS[settings.kind](job, context)


if __name__ == "__main__":
    run_node(GripperNode)
