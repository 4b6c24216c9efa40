"""Says what protects people and parts from an arm that takes joint positions."""

from robot_rl.evaluation.findings import Findings
from robot_rl.settings.config import Config
from robot_rl.settings.hardware import RobotSettings


def has_force_sensor(robot: RobotSettings) -> bool:
    return robot.kind == "ros2_control" and robot.ros2_control.wrench is not None


def judge_protection(config: Config, findings: Findings) -> None:
    sensor, joints = has_force_sensor(config.robot), config.robot.joints
    left = f"the workspace, the speed limits, the stall check and a lead of {joints.max_lead:g} rad at each joint"
    if sensor:
        detail = f"the tool gives way to its force sensor. The links feel nothing, and have {left}"
    else:
        detail = (
            "there is no force sensor, so the arm does not give way. safety.max_force and stop_force see only what "
            f"the motors' load shows, if it is reported, beyond a tenth of their torque. What is left: {left}"
        )
    fix = "Keep people out of reach, set the arm's own collision limits, and prefer tasks without hard contact."
    findings.add("force stop", sensor, detail, fix, needed=False)
