"""What the console hears of a cell."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from numpy.typing import ArrayLike
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_msgs.msg import String

from robot_rl.console.arm_shapes import ArmShapes
from robot_rl.console.playback import to_png
from robot_rl.core.pose import Pose, norm
from robot_rl.core.ros_images import to_rgb
from robot_rl.core.spec import ARMS, OPERATOR_VIEW
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, JobNode
from robot_rl.nodes.common.listeners import Latest, LatestStatus
from robot_rl.processes.job import ARM_PREFIXES

FRESH_SECONDS = 1.0
_NODE_SECONDS = 3.5  # of silence on /diagnostics, which each node writes to once a second
_GUEST_SECONDS = 10.0  # of silence, after which a node that another command started is taken to have left
_PEAK_READINGS = 10
_DIAGNOSTICS = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)


class ArmView:
    """One arm's pose, force and controller."""

    def __init__(self, node: JobNode, prefix: str, heard: Callable[[], None]) -> None:
        self._heard, self._robot, self._index = heard, node.config.robot, ARM_PREFIXES.index(prefix)
        self._own_config = node.config.model_dump(mode="json")
        self._target = Latest(node, PoseStamped, f"{prefix}target_pose", then=heard)
        self._joints = Latest(node, JointState, f"{prefix}joint_states", then=heard)
        self._description = Latest(node, String, f"{prefix}robot_description", LATCHED, self._description_callback)
        self._shapes = ArmShapes("", "", "")
        self.links: dict[str, Pose] = {}
        """In the base frame, as of the last `describe`."""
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
        config, pose = self._config.content or self._own_config, self.pose  # a running cell's own limits apply
        task, feels = config["task"], self._wrench.age < FRESH_SECONDS
        joints = self._joints.message if self._joints.age < FRESH_SECONDS else JointState()
        self.links = self._shapes.locate(dict(zip(joints.name, joints.position, strict=False)))
        target = messages.to_pose(self._target.message.pose) if self._target.age < FRESH_SECONDS else None
        return {
            "force": max(self._forces) if feels else None,
            "push": self.in_base_axes(messages.to_wrench(self._wrench.message)[:3]) if feels else None,
            "max_force": config["safety"]["max_force"],
            "stop_force": config["safety"]["stop_force"],
            "position": pose.position.tolist() if pose else None,
            "target": target.position.tolist() if target else None,
            "workspace": ((task.get("second_arm") or task) if self._index else task)["workspace"],
            "shapes": self._shapes.shapes(self.links),
        }

    def in_base_axes(self, vector: ArrayLike) -> list[float] | None:
        """A (3,) vector that is given in the tool's axes."""
        return (pose.rotation @ np.asarray(vector)).round(3).tolist() if (pose := self.pose) else None

    def _description_callback(self) -> None:
        self._shapes = ArmShapes(self._description.message.data, self._robot.base_frame, self._robot.tool_frame)
        self._heard()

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
        for source in {OPERATOR_VIEW, *map(spec.source_of, spec.cameras)}:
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
