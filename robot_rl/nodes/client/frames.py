"""The actor's end of the cameras' topics."""

from collections.abc import Iterable

from sensor_msgs.msg import CompressedImage, Image

from robot_rl.core import state
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode
from robot_rl.nodes.common.listeners import Latest
from robot_rl.settings.cell_tasks import CellViews


class FrameListener:
    """The newest image of each view and, where asked for, the uncropped frame that it was cut from."""

    def __init__(self, node: JobNode) -> None:
        self._node, self._cell = node, CellViews(node.job.cell_tasks)
        self._all = {name: Latest(node, Image, f"camera/{name}/image_raw") for name in self._cell.views}
        self._full: dict[str, Latest] = {}
        self.select(next(iter(node.job.cell_tasks)))

    def select(self, task: str) -> None:
        """From now on, give the views of this one of the cell's tasks."""
        self._spec = self._node.job.cell_tasks[task].spec
        self._views = {name: self._all[topic] for name, topic in self._cell.topics[task].items()}

    def unheard(self) -> list[str]:
        """The topics of any task on which nothing has arrived yet."""
        return [view.topic for view in self._all.values() if view.message is None]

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
