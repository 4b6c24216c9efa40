"""Reads an arm's URDF, and adds links to one."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.pose import Pose

MAX_URDF_BYTES = 4 << 20
_PACKAGED = Path(__file__).parents[1] / "sim" / "arms"


def find_urdf(name: str) -> Path:
    """`name` is a path, or that of a packaged arm such as `so101`."""
    packaged = {path.stem: path for path in _PACKAGED.glob("*.urdf")}
    return packaged.get(name, Path(name).expanduser())


def read_urdf(name: str) -> str:
    """The URDF's text. A xacro file is refused, since expanding one runs the Python in it."""
    path = find_urdf(name)
    if not path.is_file():
        raise ConfigError(f"There is no URDF at {path}.")
    if path.stat().st_size > MAX_URDF_BYTES:
        raise ConfigError(f"{path} is larger than {MAX_URDF_BYTES >> 20} MB, the limit for a URDF.")
    return ElementTree.tostring(parse_urdf(path.read_bytes(), str(path)), encoding="unicode")


def parse_urdf(text: str | bytes, source: str) -> Element:
    """The `<robot>` element. `source` names the text in messages."""
    try:
        robot = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ConfigError(f"{source} is not XML: {error}.") from error
    if robot.tag != "robot":
        raise ConfigError(f"{source} is no URDF: its first element is <{robot.tag}>, not <robot>.")
    if any("xacro" in element.tag for element in robot.iter()):
        raise ConfigError(f"{source} has xacro macros. Expand them first: xacro FILE > arm.urdf")
    return robot


def find_links(robot: Element, needed: Mapping[str, str]) -> list[str]:
    """Its links' names. Raises `ConfigError` if it lacks a `needed` one, each of which is keyed by what it is for."""
    links = [str(link.get("name")) for link in robot.findall("link")]
    for purpose, link in needed.items():
        if link not in links:
            raise unknown_choice(purpose, link, links)
    return links


def add_joint(robot: Element, parent: str, child: str, at: Pose) -> tuple[Element, Element]:
    """Fix a new link `child` to `parent`, in whose frame it is `at`. Returns the joint and the link."""
    joint = SubElement(robot, "joint", name=f"{child}_mount", type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    add_origin(joint, at)
    return joint, SubElement(robot, "link", name=child)


def add_origin(element: Element, at: Pose) -> None:
    turn = at.normalised().rotation
    # Roll is taken from what the yaw leaves, so that it stays exact at a pitch of a quarter turn.
    yaw = math.atan2(turn[1, 0], turn[0, 0])
    cosine, sine = math.cos(yaw), math.sin(yaw)
    pitch = math.atan2(-turn[2, 0], cosine * turn[0, 0] + sine * turn[1, 0])
    roll = math.atan2(sine * turn[0, 2] - cosine * turn[1, 2], cosine * turn[1, 1] - sine * turn[0, 1])
    SubElement(element, "origin", xyz=numbers(at.position), rpy=numbers([roll, pitch, yaw]))


def numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.10g}" for value in values)
