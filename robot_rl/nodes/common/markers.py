"""Draws the workspace, the keep-out boxes, the target and the force for RViz, while anyone looks."""

from collections.abc import Callable, Iterator

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from robot_rl.control.workspace import Box
from robot_rl.core.pose import Pose
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode
from robot_rl.nodes.common.listeners import ArmListener
from robot_rl.settings.config import Config

_PERIOD = 0.1  # s
_METRES_PER_NEWTON = 0.005
_GREEN, _RED, _BLUE, _ORANGE = (0.1, 0.7, 0.3, 0.15), (0.9, 0.1, 0.1, 0.4), (0.1, 0.4, 1.0, 1.0), (1.0, 0.6, 0.0, 1.0)


class Markers:
    def __init__(
        self, node: JobNode, arm: ArmListener, target: Callable[[], Pose | None], selected: Callable[[], Config]
    ) -> None:
        self._node, self._arm, self._target, self._selected = node, arm, target, selected
        self._publisher = node.create_publisher(MarkerArray, "markers", RELIABLE)
        node.create_timer(_PERIOD, self._timer_callback)

    def _timer_callback(self) -> None:
        if self._publisher.get_subscription_count():
            self._publisher.publish(MarkerArray(markers=list(self._draw())))

    def _draw(self) -> Iterator[Marker]:
        config = self._selected()
        yield self._box("workspace", 0, config.task.workspace, _GREEN)
        for index, box in enumerate(config.task.workspace.keep_out):
            yield self._box("keep_out", index, box, _RED)
        if target := self._target():
            yield self._marker("target", Marker.SPHERE, target, [0.006] * 3, _BLUE)
        if self._arm.age < config.safety.state_timeout:
            state = self._arm.state()
            arrow = self._marker("force", Marker.ARROW, state.pose, [0.003, 0.008, 0], _ORANGE)
            x, y, z = (state.wrench[:3] * _METRES_PER_NEWTON).tolist()
            arrow.points = [Point(), Point(x=x, y=y, z=z)]
            yield arrow

    def _box(self, name: str, index: int, box: Box, colour: tuple[float, ...]) -> Marker:
        middle = Pose.of(np.add(box.low, box.high) / 2)
        marker = self._marker(name, Marker.CUBE, middle, np.subtract(box.high, box.low), colour)
        marker.id = index
        return marker

    def _marker(self, name: str, shape: int, pose: Pose, size: ArrayLike, colour: tuple[float, ...]) -> Marker:
        placed = messages.pose_message(pose, messages.header(0.0, self._node.config.robot.base_frame))
        marker = Marker(header=placed.header, pose=placed.pose, ns=name, type=shape)
        marker.scale = Vector3(**dict(zip("xyz", np.asarray(size, np.float64).tolist(), strict=True)))
        marker.color = ColorRGBA(**dict(zip("rgba", colour, strict=True)))
        marker.lifetime.sec = 1
        return marker
