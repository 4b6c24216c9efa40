"""Some of the joints on a JointState topic that several drivers share."""

from collections.abc import Sequence

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JobNode

_QUEUE = QoSProfile(depth=128, reliability=ReliabilityPolicy.BEST_EFFORT)  # 60 ms of two drivers at 1 kHz


class NamedJoints:
    """With a queue of one, a fast arm's messages would hide its gripper's, or the other way round."""

    def __init__(self, node: JobNode, topic: str, names: Sequence[str]) -> None:
        self._names, self._marks = names, [name.encode() + b"\0" for name in names]
        self._newest: bytes | None = None
        self._subscription = node.create_subscription(JointState, topic, self._keep_if_ours, _QUEUE, raw=True)

    def take(self) -> tuple[list[float], ...] | None:
        """Their newest positions, speeds and efforts, or None if there are none since the last call."""
        # Past the executor, which would cost 0.4 ms for each message.
        with (handle := self._subscription.handle):
            for _ in range(_QUEUE.depth):
                if not (taken := handle.take_message(JointState, True)):
                    break
                self._keep_if_ours(taken[0])
        newest, self._newest = self._newest, None
        return messages.to_joints(deserialize_message(newest, JointState), self._names) if newest else None

    def _keep_if_ours(self, serialized: bytes) -> None:
        if all(mark in serialized for mark in self._marks):
            self._newest = serialized
