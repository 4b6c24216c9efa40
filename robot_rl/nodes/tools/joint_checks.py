"""Checks an arm that takes joint positions, also when its cell will not start. It commands nothing."""

from contextlib import closing

from robot_rl.control.cartesian import require_reach
from robot_rl.core.errors import RobotRLError
from robot_rl.evaluation.findings import Findings
from robot_rl.nodes.common.base import JobNode, PolledNode
from robot_rl.nodes.devices.joint_arms import open_so101
from robot_rl.nodes.devices.joint_controller import JointController
from robot_rl.nodes.tools.protection import judge_protection

_SECONDS = 3.0


def judge_joint_arm(node: JobNode, findings: Findings, cell_runs: bool) -> None:
    """A running cell has passed the checks of the joints, and has the SO-101's port."""
    judge_protection(node.config, findings)
    if cell_runs:
        return
    try:
        detail, passed = _examine(node), True
    except RobotRLError as error:
        detail, passed = str(error), False
    findings.add("joints", passed, detail, "A cell refuses to start until this is mended.")


def _examine(node: JobNode) -> str:
    if node.config.robot.kind == "so101":
        with closing(open_so101(node.config.robot)) as arm:
            arm.recover()  # it only reads, and raises a servo's alarm
            chain, joints = arm.chain, arm.joints
    else:
        with closing(PolledNode("joint_checks", node.job, node.context)) as listener:
            outside = JointController(listener, _SECONDS)
            chain, joints = outside.chain, outside.first_reading().positions
    require_reach(chain, node.config.task.reset_workspace, joints)
    return f"{', '.join(chain.names)} answer, and the task is within their reach"
