"""An arm's `robot_description` as shapes for the page's 3D view, and as the poses of its cameras."""

import importlib.util
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from robot_rl.control.urdf import parse_urdf
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Pose, from_rotvec, multiply

_MAX_SHAPES = 200
_BONE_RADIUS = 0.02  # m, of a link whose own shape is a mesh
_GREY = [0.8, 0.8, 0.82]


class ArmShapes:
    """Without Pinocchio, or with a description that has no joints, it knows of no link, and the tool is drawn alone."""

    def __init__(self, urdf: str, base: str, tool: str) -> None:
        self._chain: Any = None
        self._visuals: list[tuple[str, Pose, dict[str, Any]]] = []
        self._bones: list[tuple[str, str]] = []
        if not (urdf and importlib.util.find_spec("pinocchio")):
            return
        from robot_rl.control.kinematics import Chain

        try:
            robot = parse_urdf(urdf, "robot_description")
            if not any(joint.get("type") == "floating" for joint in robot.findall("joint")):
                self._read_shapes(robot)
                self._chain = Chain(urdf, base, tool, "robot_description")
        except (ConfigError, KeyError, ValueError):
            self._visuals, self._bones = [], []  # the arm's node says what is wrong with it

    def locate(self, joints: Mapping[str, float]) -> dict[str, Pose]:
        """Each link in the base frame, or none while a joint's position is not known."""
        if not (self._chain and joints.keys() >= set(self._chain.names)):
            return {}
        return self._chain.locate_links(np.array([joints[name] for name in self._chain.names]))

    def shapes(self, links: Mapping[str, Pose]) -> list[dict[str, Any]]:
        """A `rod` has two `ends` and a `radius`. A `box` has its `middle`, and three `edges` to its faces."""
        if not links:
            return []
        shapes = [
            {"ends": _rounded([links[one].position, links[other].position]), "radius": _BONE_RADIUS, "colour": _GREY}
            for one, other in self._bones
        ]
        for link, at, shape in self._visuals:
            middle, axes = (
                links[link].position + links[link].rotation @ at.position,
                (links[link].rotation @ at.rotation).T,
            )
            if "radius" in shape:
                half = shape["length"] / 2 * axes[2]
                placed = {"ends": _rounded([middle - half, middle + half]), "radius": shape["radius"]}
            else:
                placed = {"middle": _rounded(middle), "edges": _rounded(axes * np.reshape(shape["size"], (3, 1)) / 2)}
            shapes.append(placed | {"colour": shape["colour"]})
        return shapes

    def _read_shapes(self, robot: Element) -> None:
        meshed = set()
        for link in robot.findall("link"):
            for visual in link.findall("visual"):
                if shape := _shape(visual):
                    self._visuals.append((link.attrib["name"], _origin(visual), shape))
                else:
                    meshed.add(link.attrib["name"])
        for joint in robot.findall("joint"):
            parent, child = (joint.findall(end)[0].attrib["link"] for end in ("parent", "child"))
            if parent in meshed or not self._visuals:
                self._bones.append((parent, child))
        del self._visuals[_MAX_SHAPES:], self._bones[_MAX_SHAPES:]


def _shape(visual: Element) -> dict[str, Any] | None:
    colour = _numbers(visual.find("material/color"), "rgba", _GREY)[:3]
    if (box := visual.find("geometry/box")) is not None:
        return {"size": _numbers(box, "size", [0, 0, 0]), "colour": colour}
    for rod in (*visual.findall("geometry/cylinder"), *visual.findall("geometry/sphere")):
        return {"radius": float(rod.attrib["radius"]), "length": float(rod.get("length", 0)), "colour": colour}
    return None


def _origin(visual: Element) -> Pose:
    position, angles = (_numbers(visual.find("origin"), key, [0, 0, 0]) for key in ("xyz", "rpy"))
    roll, pitch, yaw = map(from_rotvec, np.diag(angles).astype(np.float64))
    return Pose.of(position, multiply(yaw, multiply(pitch, roll)))


def _numbers(element: Element | None, key: str, default: list[Any]) -> list[float]:
    return default if element is None or key not in element.attrib else list(map(float, element.attrib[key].split()))


def _rounded(values: Any) -> list[Any]:
    return np.round(values, 4).tolist()
