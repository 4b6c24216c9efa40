"""Checks the controller behind `robot=crisp` or `robot=ur`. It only listens, and reads parameters."""

import math

from robot_rl.core.errors import RobotError
from robot_rl.core.pose import norm
from robot_rl.evaluation.findings import Findings
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JobNode
from robot_rl.nodes.devices.controller_gains import CAP_FIXES, ControllerGains
from robot_rl.nodes.devices.external_state import ExternalState
from robot_rl.nodes.devices.ur_status import PENDANT_FIX, UrStatus

_MAX_OFFSET = 2.0  # N
_SAME_PLACE, _SAME_TURN = 0.01, 0.05  # m, rad: the pendant's kinematics are calibrated, and the URDF's may not be


class BridgeChecks:
    """It needs no running cell. Spin the node for a while before `judge`."""

    def __init__(self, node: JobNode) -> None:
        self._config, self._gains, self._state = node.config, ControllerGains(node), ExternalState(node)
        self._ur = UrStatus(node) if node.config.robot.kind == "ur" else None

    def missing(self) -> list[str]:
        return [*self._state.missing(), *self._gains.missing()]

    def judge(self, findings: Findings) -> None:
        stop = self._ur.stop if self._ur else ""
        if self._ur:
            findings.add("UR program", not stop, stop or "no stop is reported", PENDANT_FIX)
        missing = ", ".join(self.missing())
        advice = PENDANT_FIX if stop else self._state.advice(controller_found=not self._gains.missing())
        findings.add("outside controller", not missing, f"nothing from {missing}" if missing else "it answers", advice)
        if self._ur and not self._state.missing():
            self._judge_sensor(self._ur, findings)
        if not self._gains.missing():
            self._judge_stiffness(findings)

    def _judge_stiffness(self, findings: Findings) -> None:
        try:
            self._gains.read_caps()
        except RobotError as error:
            findings.add("stiffness", False, str(error), "See the log of the controller manager.")
        else:
            excess, fix = self._gains.task_excess(), CAP_FIXES[self._config.robot.kind]
            findings.add("stiffness", not excess, excess or "the controller can give the task's", fix)

    def _judge_sensor(self, ur: UrStatus, findings: Findings) -> None:
        force = norm(messages.to_wrench(self._state.wrenches.message)[:3])
        detail = f"{force:.1f} N, to which the arm yields by {1000 * force / self._config.task.gains.stiffness:.0f} mm"
        fix = "If the tool touches nothing, correct the payload on the pendant, and call arm/tare or zero_ftsensor."
        findings.add("sensor offset", force < _MAX_OFFSET, detail, fix, needed=not self._config.robot.tare)
        if (tcp := ur.tcp()) is None:
            detail = f"{ur.tcp_poses.topic} does not tell it, so the wrench is taken to be in robot.tool_frame"
            findings.add("TCP", False, detail, "Set the pendant's TCP to that frame.", needed=False)
            return
        offset = messages.to_pose(self._state.poses.message.pose).offset_to(tcp)
        shift, turn = norm(offset[:3]), norm(offset[3:])
        detail = f"the pendant's is {1000 * shift:.0f} mm and {math.degrees(turn):.0f} degrees from robot.tool_frame"
        fix = "The wrench is measured there. We convert it, but FZI's ft_sensor_ref_link must be a link at that TCP."
        findings.add("TCP", shift < _SAME_PLACE and turn < _SAME_TURN, detail, fix, needed=False)
