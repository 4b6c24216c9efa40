"""What a UR's driver tells beside the controller's state: whether the arm is stopped, and the pendant's TCP."""

from contextlib import suppress

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool

from robot_rl.core.pose import Pose, multiply
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, JobNode
from robot_rl.nodes.common.listeners import Latest

PENDANT_FIX = "Remove the cause, clear it on the pendant, and play the External Control program."
_PROTECTIVE_STOP = 3
_WORKING_MODES = (0, 1, 2)  # unknown, normal and reduced
_SAFETY_MODES = {
    _PROTECTIVE_STOP: "a protective stop",
    4: "recovery mode",
    **dict.fromkeys((5, 12), "a safeguard stop"),
    **dict.fromkeys((6, 7), "an emergency stop"),
    13: "a stop by its enabling device",
}
_HALF_TURN = Pose.of([0, 0, 0], [0, 0, 1, 0])  # from a UR's `base` to its `base_link`


def driver_name(node: JobNode, name: str) -> str:
    """The UR driver's names lie beside the controller's, since one controller manager runs them all."""
    assert node.config.robot.bridge
    namespace, slash, _ = node.config.robot.bridge.controller.rpartition("/")
    return namespace + slash + name


class UrStatus:
    """It only listens."""

    def __init__(self, node: JobNode) -> None:
        self._robot, status = node.config.robot, driver_name(node, "io_and_status_controller")
        self._running = Latest(node, Bool, f"{status}/robot_program_running", LATCHED)
        self.tcp_poses = Latest(node, PoseStamped, driver_name(node, "tcp_pose_broadcaster/pose"))
        self._safety: Latest | None = None
        with suppress(ImportError):  # it has no wheel, and the program stops in every one of these modes anyway
            from ur_dashboard_msgs.msg import SafetyMode

            self._safety = Latest(node, SafetyMode, f"{status}/safety_mode", LATCHED)

    @property
    def in_protective_stop(self) -> bool:
        return self._safety_mode == _PROTECTIVE_STOP

    @property
    def in_other_safety_stop(self) -> bool:
        return self._safety_mode not in (*_WORKING_MODES, _PROTECTIVE_STOP)

    @property
    def stop(self) -> str:
        """Why the arm follows no target; empty if it does."""
        if (mode := self._safety_mode) not in _WORKING_MODES:
            return f"The UR is in {_SAFETY_MODES.get(mode, f'safety mode {mode}')}"
        if self._running.message and not self._running.message.data:
            return "The UR's program is not running" + ("" if self._safety_mode else ", as after a protective stop")
        return ""

    def tcp(self) -> Pose | None:
        """The pendant's TCP in the base frame. None if the driver does not tell it, or in a frame that we lack."""
        if self.tcp_poses.age > self._robot.target_timeout:
            return None
        pose, frame = messages.to_pose(self.tcp_poses.message.pose), self.tcp_poses.message.header.frame_id
        if f"{frame}_link" == self._robot.base_frame:
            return Pose(_HALF_TURN.rotation @ pose.position, multiply(_HALF_TURN.quaternion, pose.quaternion))
        return pose if frame == self._robot.base_frame else None

    @property
    def _safety_mode(self) -> int:
        return self._safety.message.mode if self._safety and self._safety.message else 0
