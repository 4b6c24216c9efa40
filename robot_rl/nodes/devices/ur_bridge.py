"""The bridge to a UR under FZI's controller: a stiff arm that yields to whatever its force sensor reads."""

import numpy as np
from std_srvs.srv import Trigger

from robot_rl.core.errors import DeviceError
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.drivers.base import ArmReport
from robot_rl.drivers.guard import refuse_large_tare
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import PolledNode
from robot_rl.nodes.devices.bridge import Bridge
from robot_rl.nodes.devices.pending import PendingCall
from robot_rl.nodes.devices.ur_status import PENDANT_FIX, UrStatus, driver_name

_RESTART_SECONDS = 2.0


class UrBridge(Bridge):
    """Adds the clip that the controller lacks, and the sensor, the stops and the TCP of the UR's driver."""

    def __init__(self, node: PolledNode) -> None:
        self._zero, self._unlock, self._play = (
            node.create_client(Trigger, driver_name(node, name))
            for name in (
                "io_and_status_controller/zero_ftsensor",
                "dashboard_client/unlock_protective_stop",
                "dashboard_client/play",
            )
        )
        self._status = UrStatus(node)
        self._zeroing: PendingCall | None = None
        self._zero_failed = False
        self._sent: Pose | None = None
        """The controller's target. None from a stop until the next report: the arm may be anywhere by then."""
        super().__init__(node)
        if self._robot.tare:
            self._zero_where_it_stands()

    def read(self) -> ArmReport | None:
        report = super().read()
        if report and self._sent is None:
            self._sent = report.pose
        return report

    def set_target(self, target: Pose) -> None:
        if not (self._sent and self._last):
            return
        pose, clip = self._last[1], np.repeat([self._gains.clip, self._gains.rotation_clip], 3)
        clipped = pose.moved(pose.offset_to(target).clip(-clip, clip))
        # The clip may hold the spring's end back, but never take it away from the target. Else any force above
        # stiffness times clip, real or not, would drag the end along with the arm for ever.
        left = target.offset_to(self._sent)
        self._sent = target.moved(target.offset_to(clipped).clip(np.minimum(left, 0), np.maximum(left, 0)))
        super().set_target(self._sent)

    def release(self) -> None:
        self._sent = None

    def zero_sensor(self) -> bool:
        self._zeroing = PendingCall(self._node, self._zero, Trigger.Request())
        return True

    def recover(self) -> None:
        self._node.take_newest()
        super().recover()
        if not self._node.spin_until(lambda: not self._status.stop, _RESTART_SECONDS):
            raise DeviceError(f"{self._status.stop}. {PENDANT_FIX}")
        if self._zero_failed:
            self.zero_sensor()

    def _check(self) -> None:
        if stop := self._status.stop:
            self._sent = self._last = None
            raise DeviceError(stop)
        super()._check()
        if self._zeroing and self._zeroing.over:
            reply, self._zeroing = self._zeroing.reply, None
            self._zero_failed = not (reply and reply.success)
            if self._zero_failed:
                raise DeviceError(f"{self._zero.srv_name} did not zero the force sensor. See the UR driver's log.")

    def _wrench(self, tool: Pose) -> Array:
        if self._settings.wrench_axes == "base" or (tcp := self._status.tcp()) is None:
            return super()._wrench(tool)
        wrench = tcp.to_parent_axes(super()._wrench(tool))
        wrench[3:] += np.cross(tcp.position - tool.position, wrench[:3])
        return tool.to_own_axes(wrench)

    def _call_recoveries(self) -> None:
        status = self._status
        if self._recoveries:
            super()._call_recoveries()
        # A program that merely stands may have been stopped by a person, so it takes one's confirm to play it.
        elif status.in_protective_stop or (status.stop and self._robot.attended and not status.in_other_safety_stop):
            unlocked = self._node.call(self._unlock, Trigger.Request())
            if status.in_protective_stop and not unlocked.success:  # as in its first five seconds
                raise DeviceError(f"{self._unlock.srv_name} refused: {unlocked.message}")
            self._node.call(self._play, Trigger.Request())

    def _missing(self) -> list[str]:
        unready = self._robot.tare and not self._zero.service_is_ready()
        return [*super()._missing(), *([self._zero.srv_name] if unready else [])]

    def _advice(self) -> str:
        if self._status.stop:
            return f"{self._status.stop}. {PENDANT_FIX}"
        if super()._missing():
            return super()._advice()
        return "Activate io_and_status_controller, or zero the sensor yourself and give robot.tare=false."

    def _zero_where_it_stands(self) -> None:
        """Before the first report. The offset has stretched the spring, which would pull back once it is gone."""
        refuse_large_tare(norm(messages.to_wrench(self._state.wrenches.message)[:3]))
        self._node.spin_until(self._targets.get_subscription_count, _RESTART_SECONDS)
        here = messages.to_pose(self._state.poses.message.pose)
        self.zero_sensor()
        assert self._zeroing
        self._zeroing.wait()
        self._check()
        if self._state.poses.message.header.frame_id == self._robot.base_frame:  # else `read` refuses it
            super().set_target(here)
