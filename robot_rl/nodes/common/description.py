"""Publishes `robot_description`, and TF where nobody else does."""

import importlib.util
import math
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from std_msgs.msg import String

from robot_rl.control.urdf import add_joint, find_links, parse_urdf
from robot_rl.core.pose import Pose
from robot_rl.drivers.base import ArmReport
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, JobNode

if TYPE_CHECKING:
    from robot_rl.control.kinematics import Chain

_DISCOVERY_SECONDS, _TF_SECONDS = 2.0, 0.05


class Description:
    """An arm without a URDF is described as a tool that floats above its base."""

    def __init__(self, node: JobNode, urdf: str, prefix: str) -> None:
        self._node, self._base, self._tool = node, node.config.robot.base_frame, node.config.robot.tool_frame
        sources = node.config.camera.used_sources
        self._mounts = {
            f"{name}_optical": (mount.link, Pose.of(mount.position, mount.orientation))
            for name, source in sources.items()
            if (mount := source.mount)
        }
        described = self._with_cameras(parse_urdf(urdf, "robot.urdf") if urdf else self._bare())
        node.create_publisher(String, f"{prefix}robot_description", LATCHED).publish(String(data=described))
        self._chain: Chain | None = None
        self._tf: Any = None
        self._due = math.inf
        if not prefix and importlib.util.find_spec("tf2_msgs"):  # a second arm's links have the same names
            self._due = node.clock.steady() + _DISCOVERY_SECONDS
            if urdf and importlib.util.find_spec("pinocchio"):
                from robot_rl.control import kinematics

                self._chain = kinematics.Chain(described, self._base, self._tool, "robot_description")

    def publish_transforms(self, report: ArmReport, stamp: float) -> None:
        node = self._node
        if node.clock.steady() < self._due:
            return
        from tf2_msgs.msg import TFMessage

        self._due = node.clock.steady() + _TF_SECONDS
        if node.count_publishers("/tf") > bool(self._tf):  # a frame with two parents would flicker between them
            if self._tf:
                node.destroy_publisher(self._tf)
            self._tf = None
            return
        self._tf = self._tf or node.create_publisher(TFMessage, "/tf", 10)
        transforms = [
            messages.transform_message(pose, messages.header(stamp, parent), child)
            for child, (parent, pose) in self._frames(report).items()
        ]
        self._tf.publish(TFMessage(transforms=transforms))

    def _frames(self, report: ArmReport) -> dict[str, tuple[str, Pose]]:
        """Each frame's parent, and its pose in that."""
        frames = dict(self._mounts)
        joints = dict(zip(report.joint_names, np.ravel(report.joint_positions), strict=True))
        if self._chain and joints.keys() >= set(self._chain.names):
            links = self._chain.locate_links(np.array([joints[name] for name in self._chain.names]))
            frames |= {link: (self._base, pose) for link, pose in links.items() if link != self._base}
        return frames | {self._tool: (self._base, report.pose)}

    def _bare(self) -> Element:
        robot = Element("robot", name="arm")
        SubElement(robot, "link", name=self._base)
        add_joint(robot, self._base, self._tool, Pose.of([0, 0, 0]))[0].set("type", "floating")
        return robot

    def _with_cameras(self, robot: Element) -> str:
        needed = {"link for robot.base_frame": self._base, "link for robot.tool_frame": self._tool}
        needed |= {f"link for the mount of {name}": parent for name, (parent, _) in self._mounts.items()}
        links = find_links(robot, needed)
        for name, (parent, pose) in self._mounts.items():
            if name not in links:
                add_joint(robot, parent, name, pose)
        return tostring(robot, encoding="unicode")
