"""The standard ROS messages that a bag may hold, as numbers and frames."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys import Stores, get_typestore

from robot_rl.core.errors import DataError
from robot_rl.core.ros_images import EncodingError, to_rgb
from robot_rl.core.state import Image
from robot_rl.data.importing.views import decode_picture, require_frame_size


def _xyz(vector: Any) -> list[float]:
    return [vector.x, vector.y, vector.z]


def _joints(message: Any) -> list[float]:
    """In the order of their names, since each message may have an order of its own."""
    if not len(message.position):
        raise DataError("a JointState of it has no positions, and velocities and efforts are not read")
    if not message.name:
        return list(message.position)
    return [position for _, position in sorted(zip(message.name, message.position, strict=True))]


def _also_stamped(name: str, convert: Callable[[Any], list[float]]) -> dict[str, Callable[[Any], Any]]:
    kind = f"geometry_msgs/msg/{name}"
    return {kind: convert, f"{kind}Stamped": lambda message: convert(getattr(message, name.lower()))}


def _raw_frame(message: Any) -> Image:
    require_frame_size(message.height, message.width)
    try:
        return to_rgb(message)
    except EncodingError as error:
        raise DataError(str(error)) from error


POSES = _also_stamped("Pose", lambda pose: [*_xyz(pose.position), *_xyz(pose.orientation), pose.orientation.w])
TWISTS = _also_stamped("Twist", lambda twist: _xyz(twist.linear) + _xyz(twist.angular))
WRENCHES = _also_stamped("Wrench", lambda wrench: _xyz(wrench.force) + _xyz(wrench.torque))
_SCALAR_NAMES = ("Bool", "Float32", "Float64", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16")
SCALARS = {f"std_msgs/msg/{name}": lambda message: [message.data] for name in _SCALAR_NAMES}
NUMBERS: dict[str, Callable[[Any], Any]] = {
    **POSES,
    **TWISTS,
    **WRENCHES,
    **SCALARS,
    **{f"std_msgs/msg/Float{bits}MultiArray": lambda message: list(message.data) for bits in (32, 64)},
    "sensor_msgs/msg/JointState": _joints,
    "sensor_msgs/msg/Joy": lambda message: list(message.axes),
}
FRAMES: dict[str, Callable[[Any], Any]] = {
    "sensor_msgs/msg/Image": _raw_frame,
    "sensor_msgs/msg/CompressedImage": lambda message: decode_picture(message.data.tobytes()),
}


@cache
def _types() -> Any:
    # These types are the same in every release of ROS 2, so a bag's own definitions are never compiled.
    return get_typestore(Stores.ROS2_HUMBLE)


class Decoded(NamedTuple):
    """A message's numbers or frame, its `frame_id` if it has one, and the names of its joints if it has any."""

    values: np.ndarray
    frame_id: str
    joints: tuple[str, ...]


def decode(kind: str, content: bytes) -> Decoded:
    message = _types().deserialize_cdr(content, kind)
    frame_id = message.header.frame_id if hasattr(message, "header") else ""
    joints = tuple(sorted(getattr(message, "name", ())))
    return Decoded(np.asarray((NUMBERS.get(kind) or FRAMES[kind])(message)), frame_id, joints)
