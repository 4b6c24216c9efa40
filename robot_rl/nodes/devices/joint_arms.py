"""Opens an arm that takes joint positions."""

from typing import Any

from robot_rl.control.cartesian import require_reach
from robot_rl.control.kinematics import Chain
from robot_rl.control.urdf import read_urdf
from robot_rl.core.errors import ConfigError
from robot_rl.drivers.joint_arm import JointArm
from robot_rl.nodes.common.base import PolledNode
from robot_rl.nodes.devices.ros2_control import Ros2Control
from robot_rl.processes.job import Job
from robot_rl.settings.hardware import RobotSettings


def open_joint_arm(job: Job, context: Any) -> JointArm:
    """Raises `ConfigError` if the task is out of its reach. `teach` and `conform` work where the tool is."""
    robot = job.config.robot
    arm = open_so101(robot) if robot.kind == "so101" else Ros2Control(PolledNode("bridge", job, context))
    try:
        if job.kind not in ("teach", "probe"):
            require_reach(arm.chain, job.config.task.reset_workspace, arm.joints)
    except ConfigError:
        arm.close()
        raise
    return arm


def open_so101(robot: RobotSettings) -> JointArm:
    from robot_rl.drivers.servo_bus import ServoBus
    from robot_rl.drivers.so101 import So101

    urdf = robot.urdf or "so101"
    chain = Chain(read_urdf(urdf), robot.base_frame, robot.tool_frame, f"robot.urdf={urdf}")
    return So101(ServoBus(robot.so101, "follower", "robot.so101"), chain, robot.joints)
