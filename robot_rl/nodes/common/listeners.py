"""Subscriptions that several nodes need."""

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import String

from robot_rl.control.teleop import TeleopMux
from robot_rl.core.state import ArmState
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, LATCHED, SENSOR, JobNode


class Latest:
    """The newest message on a topic. It is converted only when someone reads it."""

    def __init__(
        self, node: JobNode, kind: type, topic: str, qos: Any = SENSOR, then: Callable[[], None] = lambda: None
    ) -> None:
        """`then` is called after each arrival."""
        self.topic, self._clock, self._then = topic, node.clock, then
        self.message: Any = None
        self.heard_at = -math.inf
        node.create_subscription(kind, topic, self._callback, qos)

    @property
    def age(self) -> float:
        """Seconds since it arrived. A dead publisher stays listed for a while, so only this tells of life."""
        return self._clock.steady() - self.heard_at

    def _callback(self, message: Any) -> None:
        self.message, self.heard_at = message, self._clock.steady()
        self._then()


class LatestStatus(Latest):
    """Another node's latched JSON status; empty until it is heard."""

    def __init__(self, node: JobNode, topic: str, then: Callable[[], None] = lambda: None) -> None:
        super().__init__(node, String, topic, LATCHED, then)
        self.content: dict[str, Any] = {}

    def _callback(self, message: Any) -> None:
        self.content = messages.to_json(message)
        super()._callback(message)


class ArmListener:
    """The arm's pose, twist and wrench."""

    def __init__(
        self,
        node: JobNode,
        on_pose: Callable[[], None] = lambda: None,
        on_wrench: Callable[[], None] = lambda: None,
        prefix: str = "",
    ) -> None:
        self.twist = Latest(node, TwistStamped, f"{prefix}current_twist")
        self.wrench = Latest(node, WrenchStamped, f"{prefix}wrench", then=on_wrench)
        self.pose = Latest(node, PoseStamped, f"{prefix}current_pose", then=on_pose)
        self.topics = (self.pose, self.twist, self.wrench)

    @property
    def age(self) -> float:
        """Of the oldest of the three, in seconds."""
        return max(topic.age for topic in self.topics)

    def state(self) -> ArmState:
        """Valid once `age` is finite."""
        return ArmState(
            messages.to_pose(self.pose.message.pose),
            messages.to_twist(self.twist.message),
            messages.to_wrench(self.wrench.message),
        )


def listen_to_teleop(node: JobNode, prefix: str = "") -> TeleopMux:
    """A mux that `teleop/joy` keeps current."""
    teleop = node.config.teleop
    mux = TeleopMux(teleop.timeout, node.clock, teleop.buttons, node.config.task.gripper)
    mux.console_is_device = teleop.kind == "console"

    def callback(joy: Joy) -> None:
        mux.report(joy.header.frame_id, joy.axes, messages.stamp_of(joy) or node.clock.stamp(), joy.buttons)

    node.create_subscription(Joy, f"{prefix}teleop/joy", callback, JOY)
    return mux
