"""The only place where values become ROS messages and back.

rclpy sends a NumPy float32 or an int in a float64 field as garbage, without a word. So every number
here goes through `_floats`.
"""

import array
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs import msg as geometry
from numpy.typing import ArrayLike
from sensor_msgs import msg as sensor
from std_msgs.msg import Float64MultiArray, Header, String, UInt8MultiArray

from robot_rl.core.errors import RobotRLError
from robot_rl.core.pose import Array, Pose
from robot_rl.core.spec import CameraSpec, Gains
from robot_rl.core.state import Image


def _floats(values: ArrayLike) -> list[float]:
    return np.asarray(values, dtype=np.float64).ravel().tolist()


def _fill(field: Any, values: ArrayLike) -> None:
    field.x, field.y, field.z = _floats(values)


def _xyz(field: Any) -> tuple[float, float, float]:
    return field.x, field.y, field.z


def header(stamp: float, frame: str) -> Header:
    """`stamp` is in seconds."""
    seconds, fraction = divmod(stamp, 1)
    return Header(stamp=Time(sec=int(seconds), nanosec=int(fraction * 1e9)), frame_id=frame)


def stamp_of(message: Any) -> float:
    """A stamped message's time, in seconds."""
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec


def _pose(pose: Pose) -> geometry.Pose:
    message = geometry.Pose()
    _fill(message.position, pose.position)
    turn = message.orientation
    turn.x, turn.y, turn.z, turn.w = _floats(pose.quaternion)
    return message


def pose_message(pose: Pose, head: Header) -> geometry.PoseStamped:
    return geometry.PoseStamped(header=head, pose=_pose(pose))


def poses_message(poses: Sequence[Pose], head: Header) -> geometry.PoseArray:
    return geometry.PoseArray(header=head, poses=[_pose(pose) for pose in poses])


def transform_message(pose: Pose, head: Header, child: str) -> geometry.TransformStamped:
    message = geometry.TransformStamped(header=head, child_frame_id=child)
    _fill(message.transform.translation, pose.position)
    message.transform.rotation = _pose(pose).orientation
    return message


def to_pose(message: geometry.Pose) -> Pose:
    return Pose.of(_xyz(message.position), (*_xyz(message.orientation), message.orientation.w))


def twist_message(twist: Array, head: Header) -> geometry.TwistStamped:
    message = geometry.TwistStamped(header=head)
    _fill(message.twist.linear, twist[:3])
    _fill(message.twist.angular, twist[3:])
    return message


def to_twist(message: geometry.TwistStamped) -> Array:
    return np.array([*_xyz(message.twist.linear), *_xyz(message.twist.angular)])


def wrench_message(wrench: Array, head: Header) -> geometry.WrenchStamped:
    message = geometry.WrenchStamped(header=head)
    _fill(message.wrench.force, wrench[:3])
    _fill(message.wrench.torque, wrench[3:])
    return message


def to_wrench(message: geometry.WrenchStamped) -> Array:
    return np.array([*_xyz(message.wrench.force), *_xyz(message.wrench.torque)])


def joints_message(names: Sequence[str], joints: Sequence[ArrayLike], head: Header) -> sensor.JointState:
    """`joints` are positions, speeds and torques."""
    position, velocity, effort = map(_floats, joints)
    return sensor.JointState(header=head, name=list(names), position=position, velocity=velocity, effort=effort)


def opening_message(opening: float, head: Header) -> sensor.JointState:
    return joints_message(["gripper"], ([opening], [], []), head)


def to_joints(message: sensor.JointState, names: Sequence[str]) -> tuple[list[float], ...] | None:
    """The named joints' positions, speeds and efforts, wherever they stand in the message. None if one is missing."""
    if not set(names) <= set(message.name) or len(message.position) != len(message.name):
        return None
    places = [list(message.name).index(name) for name in names]
    columns = (message.position, message.velocity, message.effort)
    return tuple([column[place] for place in places] if len(column) == len(message.name) else [] for column in columns)


def values_message(values: ArrayLike) -> Float64MultiArray:
    return Float64MultiArray(data=_floats(values))


def gains_message(gains: Gains) -> Float64MultiArray:
    return values_message([value for _, value in gains])


def to_gains(message: Float64MultiArray) -> Gains | None:
    """None unless it holds six values within their ranges."""
    try:
        return Gains(**dict(zip(Gains.model_fields, message.data, strict=True)))
    except ValueError:
        return None


def joy_message(axes: ArrayLike, head: Header, buttons: Sequence[int] = ()) -> sensor.Joy:
    return sensor.Joy(header=head, axes=_floats(axes), buttons=[int(bool(down)) for down in buttons])


def image_message(image: Image, head: Header) -> sensor.Image:
    height, width, _ = image.shape
    data = array.array("B", image.tobytes())  # any other type is converted byte by byte
    return sensor.Image(header=head, height=height, width=width, encoding="rgb8", step=3 * width, data=data)


def to_image(message: sensor.Image, name: str, view: CameraSpec) -> Image:
    """A copy of the pixels. Raises `RobotRLError` unless the image is what the spec says."""
    found = (message.encoding, message.height, message.width)
    if found != ("rgb8", view.height, view.width) or len(message.data) != message.step * message.height:
        raise RobotRLError(
            f"camera/{name}/image_raw carries {message.width}x{message.height} {message.encoding} images "
            f"of {len(message.data)} bytes, not {view.width}x{view.height} rgb8. Check camera.size."
        )
    lines = np.frombuffer(message.data, np.uint8).reshape(view.height, message.step)
    return lines[:, : 3 * view.width].reshape(view.shape).copy()


def jpeg_message(jpeg: bytes, head: Header) -> sensor.CompressedImage:
    return sensor.CompressedImage(header=head, format="jpeg", data=array.array("B", jpeg))


def camera_info_message(view: CameraSpec, intrinsics: Sequence[float] | None, head: Header) -> sensor.CameraInfo:
    """A view as a pinhole camera, from its frame's `CameraDriver.intrinsics`. Zeros say that they are unknown."""
    matrix = np.zeros((3, 3))
    if intrinsics:
        (fx, fy, cx, cy), (left, top, right, bottom) = intrinsics, view.crop
        across, down = view.width / (right - left), view.height / (bottom - top)
        matrix = np.diag([fx * across, fy * down, 1.0])
        matrix[:2, 2] = (cx - left) * across - 0.5, (cy - top) * down - 0.5
    return sensor.CameraInfo(
        header=head,
        height=view.height,
        width=view.width,
        distortion_model="plumb_bob",
        d=_floats(np.zeros(5)),
        k=_floats(matrix),
        r=_floats(np.eye(3)),
        p=_floats(matrix @ np.eye(3, 4)),
    )


def status_message(name: str, hardware_id: str, problem: str, level: bytes = DiagnosticStatus.ERROR) -> Any:
    """OK if `problem` is empty, else `level`."""
    return DiagnosticStatus(
        name=name, hardware_id=hardware_id, level=level if problem else DiagnosticStatus.OK, message=problem or "OK"
    )


def to_fault(message: DiagnosticStatus) -> str:
    """What an `arm/state` reports as wrong; empty unless its level is ERROR or worse."""
    return (message.message or "no cause given") if message.level >= DiagnosticStatus.ERROR else ""


def json_message(content: dict[str, Any]) -> String:
    return String(data=json.dumps(content))


def to_json(message: String) -> dict[str, Any]:
    return json.loads(message.data)


def bytes_message(blob: bytes) -> UInt8MultiArray:
    return UInt8MultiArray(data=array.array("B", blob))


def to_bytes(message: UInt8MultiArray) -> bytes:
    return bytes(message.data)
