"""The pose and the wrench of a controller that runs elsewhere, and why they may be silent."""

from geometry_msgs.msg import PoseStamped, WrenchStamped

from robot_rl.nodes.common.base import JobNode
from robot_rl.nodes.common.listeners import Latest
from robot_rl.processes.discovery import describe_reach

_POSE_HINTS = {
    "crisp": "Activate CRISP's pose_broadcaster.",
    "ur": "FZI's controller publishes its pose only while it is active, and with solver.publish_state_feedback.",
}
_WRENCH_HINTS = {
    "crisp": "CRISP's demo launch publishes no wrench: spawn franka_robot_state_broadcaster too.",
    "ur": "Activate force_torque_sensor_broadcaster.",
}


class ExternalState:
    """It only listens."""

    def __init__(self, node: JobNode) -> None:
        bridge = node.config.robot.bridge
        assert bridge
        self._node = node
        self.poses, self.wrenches = Latest(node, PoseStamped, bridge.pose), Latest(node, WrenchStamped, bridge.wrench)

    def missing(self) -> list[str]:
        return [topic.topic for topic in (self.poses, self.wrenches) if topic.message is None]

    def advice(self, controller_found: bool) -> str:
        """The next step, while something is missing."""
        kind = self._node.config.robot.kind
        if not (controller_found or self.poses.message or self.wrenches.message):
            return f"Start the arm's driver and its controller, or correct robot.bridge. {describe_reach()}"
        if self.poses.message is None:
            return f"{_POSE_HINTS[kind]} {self._others('PoseStamped', 'pose')}"
        if self.wrenches.message is None:
            return f"{_WRENCH_HINTS[kind]} {self._others('WrenchStamped', 'wrench')}"
        return "Load that controller, or correct robot.bridge.controller."

    def _others(self, kind: str, key: str) -> str:
        node = self._node
        found = [
            topic
            for topic, kinds in node.get_topic_names_and_types()
            if f"geometry_msgs/msg/{kind}" in kinds
            and not topic.startswith(f"{node.job.namespace}/")
            and node.count_publishers(topic)
        ]
        return f"Or correct robot.bridge.{key}. Topics of its type: {', '.join(sorted(found)) or 'none'}."
