"""The twin's sharp frames for the operator. They are rendered only while someone looks."""

import itertools
from collections.abc import Iterable

from sensor_msgs.msg import CompressedImage

from robot_rl.core.frames import to_jpeg
from robot_rl.core.spec import OPERATOR_VIEW, CameraSpec
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode
from robot_rl.twin.cameras import Cameras
from robot_rl.twin.simulation import Twin

_VIEW = CameraSpec(height=160, width=160)  # whose whole frame is twice the size


class TwinFrames:
    """Of the `sources` and of the operator's own view, on `camera/<source>/full/compressed` as a real camera's are."""

    def __init__(self, node: JobNode, twin: Twin, sources: Iterable[str]) -> None:
        views = dict.fromkeys([*sources, OPERATOR_VIEW], _VIEW)
        self._cameras, self._turns = Cameras(twin, views), itertools.cycle(views)
        self._cameras.whole_frame(OPERATOR_VIEW)  # the first render compiles shaders
        self._publishers = {
            source: node.create_publisher(CompressedImage, f"camera/{source}/full/compressed", RELIABLE)
            for source in views
        }

    def publish_next(self, stamp: float) -> None:
        """One camera at a time, so that the physics never waits long."""
        source = next(self._turns)
        if self._publishers[source].get_subscription_count():
            frame = to_jpeg(self._cameras.whole_frame(source))
            self._publishers[source].publish(messages.jpeg_message(frame, messages.header(stamp, f"{source}_optical")))

    def close(self) -> None:
        self._cameras.close()
