"""What the console hears of a cell."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from robot_rl.console.playback import to_png
from robot_rl.core.pose import Pose, norm
from robot_rl.core.ros_images import to_rgb
from robot_rl.core.spec import ARMS
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JobNode
from robot_rl.nodes.common.listeners import Latest, LatestStatus

FRESH_SECONDS = 1.0
_NODE_SECONDS = 3.5  # of silence on /diagnostics, which each node writes to once a second
_GUEST_SECONDS = 10.0  # of silence, after which a node that another command started is taken to have left
_PEAK_READINGS = 10
_DIAGNOSTICS = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)


class ArmView:
    """One arm's pose, force and controller."""

    def __init__(self, node: JobNode, prefix: str, heard: Callable[[], None]) -> None:
        self._heard, self._limits = heard, node.config.safety.model_dump()
        self._pose = Latest(node, PoseStamped, f"{prefix}current_pose", then=heard)
        self._wrench = Latest(node, WrenchStamped, f"{prefix}wrench", then=self._wrench_callback)
        self._forces: deque[float] = deque(maxlen=_PEAK_READINGS)
        self.controller = LatestStatus(node, f"{prefix}controller/state", heard)
        self._config = LatestStatus(node, f"{prefix}controller/config", heard)

    @property
    def pose(self) -> Pose | None:
        return messages.to_pose(self._pose.message.pose) if self._pose.age < FRESH_SECONDS else None

    def describe(self) -> dict[str, Any]:
        """The force is the largest of the last few, so that a knock between two of the page's states is shown."""
        limits, pose = self._config.content.get("safety", self._limits), self.pose  # a running cell's own apply
        return {
            "force": max(self._forces) if self._wrench.age < FRESH_SECONDS else None,
            "max_force": limits["max_force"],
            "stop_force": limits["stop_force"],
            "position": pose.position.tolist() if pose else None,
        }

    def _wrench_callback(self) -> None:
        self._forces.append(norm(messages.to_wrench(self._wrench.message)[:3]))
        self._heard()


class Pictures:
    """Each view as `view/<name>`, and as `camera/<source>` the uncropped frame, where a camera node offers one."""

    def __init__(self, node: JobNode, heard: Callable[[], None]) -> None:
        spec = node.config.spec
        self._topics = {
            f"view/{name}": Latest(node, Image, f"camera/{name}/image_raw", then=heard) for name in spec.cameras
        }
        for source in set(map(spec.source_of, spec.cameras)):
            topic = f"camera/{source}/full/compressed"
            self._topics[f"camera/{source}"] = Latest(node, CompressedImage, topic, then=heard)
        self._packed: dict[str, tuple[object, bytes]] = {}

    def fresh(self) -> list[str]:
        return [name for name, topic in self._topics.items() if topic.age < FRESH_SECONDS]

    def newest(self) -> dict[str, bytes]:
        """Packed only when asked for, and once for all pages."""
        for name in self.fresh():
            message = self._topics[name].message
            if name not in self._packed or self._packed[name][0] is not message:
                try:
                    packed = to_png(to_rgb(message)) if isinstance(message, Image) else bytes(message.data)
                except ValueError:
                    continue  # the actor says what is wrong with it
                self._packed[name] = message, packed
        return {name: packed for name, (_, packed) in self._packed.items()}


class Health:
    """What the nodes of this cell say on `/diagnostics`."""

    def __init__(self, node: JobNode, heard: Callable[[], None]) -> None:
        self._clock, self._prefix = node.clock, node.job.namespace.rstrip("/") + "/"
        self._spaces = {node.job.namespace, self._prefix + ARMS[1]}
        self._own = node.job.nodes
        self._nodes: dict[str, tuple[float, str]] = {}
        node.create_subscription(DiagnosticArray, "/diagnostics", partial(self._callback, heard), _DIAGNOSTICS)

    def describe(self) -> list[dict[str, str]]:
        rows = []
        for name, (heard_at, problem) in sorted(self._nodes.items()):
            age = self._clock.steady() - heard_at
            if age > _GUEST_SECONDS and name not in self._own:
                continue
            silent = age > _NODE_SECONDS
            level = "silent" if silent else "warning" if problem else "ok"
            rows.append({"name": name, "level": level, "text": "Silent" if silent else problem})
        return rows

    def _callback(self, heard: Callable[[], None], message: DiagnosticArray) -> None:
        for status in message.status:
            if status.hardware_id in self._spaces:
                problem = "" if status.level == DiagnosticStatus.OK else status.message
                self._nodes[status.name.removeprefix(self._prefix)] = self._clock.steady(), problem
        heard()
