"""A camera that has a ROS driver of its own."""

from sensor_msgs.msg import CompressedImage, Image

from robot_rl.core import state
from robot_rl.core.errors import ConfigError, DeviceError
from robot_rl.core.frames import from_jpeg
from robot_rl.core.ros_images import EncodingError, to_rgb
from robot_rl.drivers.base import CameraDriver
from robot_rl.drivers.settings import SourceSettings
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, SENSOR, JobNode
from robot_rl.nodes.common.listeners import Latest


class TopicCamera(CameraDriver):
    """The images of a driver that is already running. They keep their stamps."""

    def __init__(self, settings: SourceSettings, node: JobNode) -> None:
        self._node, self._stamp, topic = node, 0.0, str(settings.topic)
        kind = CompressedImage if topic.endswith("/compressed") else Image  # as image_transport names them
        self._images = Latest(node, kind, topic, RELIABLE if settings.reliable else SENSOR)

    def read(self, timeout: float) -> tuple[state.Image, float] | None:
        images = self._images
        # A driver whose camera has stalled may repeat its last image, with the same stamp.
        if not self._node.spin_until(
            lambda: images.message and messages.stamp_of(images.message) != self._stamp, timeout
        ):
            return None
        self._stamp = messages.stamp_of(images.message)
        try:
            return _decode(images.message), self._stamp
        except EncodingError as error:  # opening it again would not help
            raise ConfigError(f"Cannot use the images on {images.topic}: {error}.") from error
        except (ValueError, OSError) as error:
            raise DeviceError(f"An image on {images.topic} is damaged: {error}.") from error

    def close(self) -> None:
        self._node.close()


def _decode(message: Image | CompressedImage) -> state.Image:
    if isinstance(message, Image):
        return to_rgb(message)
    if not any(name in message.format.lower() for name in ("jpeg", "jpg")):
        raise EncodingError(f"their format is '{message.format}', not JPEG. Choose the camera's raw topic")
    return from_jpeg(bytes(message.data))
