"""The actor's end of the cameras' topics."""

from collections.abc import Iterable

from sensor_msgs.msg import CompressedImage, Image

from robot_rl.core import state
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode
from robot_rl.nodes.common.listeners import Latest


class FrameListener:
    """The newest image of each view and, where asked for, the uncropped frame that it was cut from."""

    def __init__(self, node: JobNode) -> None:
        self._node, self._spec = node, node.config.spec
        self._views = {name: Latest(node, Image, f"camera/{name}/image_raw") for name in self._spec.cameras}
        self._full: dict[str, Latest] = {}

    def listen_to_full(self, sources: Iterable[str]) -> None:
        for source in sources:
            self._full[source] = Latest(self._node, CompressedImage, f"camera/{source}/full/compressed", RELIABLE)

    @property
    def topics(self) -> list[Latest]:
        return [*self._views.values(), *self._full.values()]

    @property
    def stamp(self) -> float | None:
        """That of the oldest image. None if there are no views."""
        return min((messages.stamp_of(view.message) for view in self._views.values()), default=None)

    @property
    def whole(self) -> bool:
        """Whether all that is at hand of each camera belongs to one frame."""
        stamps = {source: full.message.header.stamp for source, full in self._full.items()}
        return all(
            stamps.setdefault(self._spec.source_of(name), view.message.header.stamp) == view.message.header.stamp
            for name, view in self._views.items()
        )

    def images(self) -> dict[str, state.Image]:
        views = self._spec.cameras
        return {name: messages.to_image(self._views[name].message, name, view) for name, view in views.items()}

    def full_frames(self) -> dict[str, bytes]:
        return {source: bytes(full.message.data) for source, full in self._full.items()}
