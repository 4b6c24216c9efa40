import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from robot_rl.core.errors import RobotRLError
from robot_rl.core.pose import Pose
from robot_rl.core.spec import CameraSpec
from robot_rl.nodes.common import messages

HEAD = messages.header(1_800_000_000.25, "base")


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.float64])
def test_numbers_of_any_type_arrive_with_their_values(dtype):
    values = np.arange(1, 8, dtype=dtype)
    pose = over_the_wire(messages.pose_message(Pose(values[:3], values[3:]), HEAD))
    assert messages.to_pose(pose.pose).as_list() == [1, 2, 3, 4, 5, 6, 7]
    assert messages.stamp_of(pose) == 1_800_000_000.25
    assert messages.to_twist(over_the_wire(messages.twist_message(values[:6], HEAD))).tolist() == [1, 2, 3, 4, 5, 6]
    assert messages.to_wrench(over_the_wire(messages.wrench_message(values[:6], HEAD))).tolist() == [1, 2, 3, 4, 5, 6]
    assert list(over_the_wire(messages.joy_message(values[:2], HEAD)).axes) == [1, 2]
    assert list(over_the_wire(messages.joints_message(["a"], (values[:1],) * 3, HEAD)).position) == [1]


def test_images_arrive_unchanged_with_or_without_padded_lines():
    image = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    message = over_the_wire(messages.image_message(image, HEAD))
    np.testing.assert_equal(messages.to_image(message, "wrist", CameraSpec(height=4, width=6)), image)
    message.width = 5
    np.testing.assert_equal(messages.to_image(message, "wrist", CameraSpec(height=4, width=5)), image[:, :5])
    message.encoding = "bgr8"
    with pytest.raises(RobotRLError, match=r"camera/wrist/image_raw.*bgr8"):
        messages.to_image(message, "wrist", CameraSpec(height=4, width=5))


def test_an_arms_fault_arrives():
    for fault in ("", "reflex"):
        assert messages.to_fault(over_the_wire(messages.status_message("arm", "twin", fault))) == fault
