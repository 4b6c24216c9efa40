"""The teleop device's node: a SpaceMouse, a leader arm, a plug-in, or another Joy topic, onto `teleop/joy`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from numpy.typing import ArrayLike
from sensor_msgs.msg import Joy

from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Pose
from robot_rl.drivers.base import TeleopDriver
from robot_rl.drivers.plugins import open_plugin
from robot_rl.drivers.replug import Replugged
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, JobNode, run_node
from robot_rl.nodes.common.listeners import Latest, LatestStatus
from robot_rl.processes.job import Job, arm_prefixes

_PERIOD = 0.02  # s
_QUEUE = 10  # so that a report with a press is not replaced by the next one


class TeleopNode(JobNode):
    """Reports steadily while its device is there. After an unplug it sends one zero, then falls silent.

    With two arms, the device is a pair of SpaceMice.
    """

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("teleop", job, context)
        self._settings = settings = job.config.teleop
        self._device: Replugged[Any] | None = None
        self._reporting = False
        needs_pose = settings.frame == "tool" or settings.kind in ("leader", "plugin")
        self._controller = LatestStatus(self, "controller/state") if settings.kind == "leader" else None
        arms = arm_prefixes(job.config)
        self._poses = [Latest(self, PoseStamped, f"{arm}current_pose") if needs_pose else None for arm in arms]
        self._sticks = [self.create_publisher(Joy, f"{arm}teleop/joy", _QUEUE) for arm in arms]
        self._at_rest = [(np.zeros(6), ())] * len(arms)
        if settings.kind == "joy":
            # Passed on as they come, so that the actor's one timeout covers their source too.
            self.create_subscription(Joy, str(settings.topic), self._joy_callback, JOY)
        else:
            self._device = Replugged("The teleop device", self._open, self.clock)
            self.create_timer(_PERIOD, self._timer_callback)

    def problem(self) -> str:
        return self._device.problem if self._device else ""

    def close(self) -> None:
        self._publish(self._at_rest)
        if self._device:
            self._device.close()
        super().close()

    def _open(self) -> TeleopDriver:
        if self._settings.kind == "plugin":
            return open_plugin(self._settings, TeleopDriver)
        if self._settings.kind == "leader":
            from robot_rl.drivers.leader import LeaderArm
            from robot_rl.drivers.servo_bus import ServoBus

            return LeaderArm(ServoBus(self._settings.leader, "leader", "teleop.leader"), self.config.task.action_scale)
        from robot_rl.drivers.spacemouse import SpaceMice
        from robot_rl.drivers.spacemouse_pair import SpaceMousePair

        ports = self._settings.ports
        return SpaceMousePair(ports) if self.config.task.second_arm else SpaceMice(self._settings.devices, ports)

    def _read(self, device: Any) -> list[Any]:
        if self.config.task.second_arm:
            return device.read_each()
        # A reset is the time to bring a leader arm back, which must not count as a push that interrupts it.
        resetting = self._controller and self._controller.content.get("mode") == "reset"
        return [report] if (report := device.read(None if resetting else self._tool(0))) else []

    def _tool(self, arm: int) -> Pose | None:
        poses = self._poses[arm]
        return messages.to_pose(poses.message.pose) if poses and poses.age < self.config.safety.state_timeout else None

    def _timer_callback(self) -> None:
        assert self._device
        reports = self._device.use(self._read)
        if reports or self._reporting:
            self._publish(reports or self._at_rest)
        self._reporting = bool(reports)

    def _joy_callback(self, joy: Joy) -> None:
        try:
            self._publish([(self._settings.pick(joy.axes), joy.buttons)])
        except IndexError as error:
            raise ConfigError(f"{self._settings.topic} has {len(joy.axes)} axes, too few for teleop.axes.") from error

    def _publish(self, reports: Sequence[tuple[ArrayLike, Sequence[int]]]) -> None:
        """The axes and buttons for each arm."""
        head = messages.header(self.clock.stamp(), self._settings.driver or self._settings.topic or self._settings.kind)
        for arm, (axes, buttons) in enumerate(reports):
            self._sticks[arm].publish(messages.joy_message(self._settings.shape(axes, self._tool(arm)), head, buttons))


if __name__ == "__main__":
    run_node(TeleopNode)
