"""Cuts an episode's frames into views as they are read, so that large frames never pile up."""

import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from robot_rl.core.errors import DataError
from robot_rl.core.frames import cut_view, to_jpeg
from robot_rl.core.spec import STATE, CameraSpec
from robot_rl.core.state import Image
from robot_rl.data.importing.limits import MAX_CAMERAS, MAX_EPISODE_BYTES, MAX_SIDE, require_at_most

LARGEST_VIEW = 256
"""No policy takes more pixels a side."""


@dataclass(frozen=True)
class ViewOptions:
    """Which views to make. Without `views`, each camera gives one of its own proportions, at most `size` a side."""

    views: Mapping[str, CameraSpec] | None = None
    cameras: Mapping[str, str] = field(default_factory=dict)
    """The file's camera behind a view, where it is not the view's namesake."""
    size: int = LARGEST_VIEW
    keep_video: bool = True


def view_name(camera: str) -> str:
    """A file's name for a camera, as a ROS name. It is safe in a path too."""
    name = "_".join(re.findall(r"[A-Za-z0-9]+", camera))[:64].rstrip("_")
    return name if name[:1].isalpha() and name != STATE else f"camera_{name}".rstrip("_")


def require_frame_size(height: int, width: int) -> None:
    require_at_most(max(height, width), MAX_SIDE, "pixels along a frame's side")


def decode_picture(packed: bytes) -> Image:
    """A JPEG or PNG image, as RGB."""
    picture = Pillow.open(io.BytesIO(packed), formats=["JPEG", "PNG"])
    require_frame_size(picture.height, picture.width)
    if picture.mode.startswith(("I", "F")):
        raise DataError("it has a depth image where a colour image is expected")
    return np.asarray(picture.convert("RGB"))


class ViewCutter:
    """The views of one episode. `cameras` are those of the file that some view needs."""

    def __init__(self, options: ViewOptions, cameras: Collection[str], frames: int = 0) -> None:
        """With the number of `frames` to come, an episode that is too large is refused at its first."""
        require_at_most(len(cameras), MAX_CAMERAS, "cameras")
        self._options, self._expected, self._bytes = options, frames, 0
        named = {view_name(camera): camera for camera in cameras}
        if len(named) < len(cameras):
            raise DataError(f"the names of its cameras differ only in punctuation: {', '.join(cameras)}")
        self.views = dict(options.views or {})
        self._behind = named if options.views is None else {name: self._find(name, named) for name in self.views}
        self.cameras = sorted(set(self._behind.values()))
        self._pictures: dict[str, list[Image]] = {name: [] for name in self._behind}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self.videos: dict[str, list[bytes]] = {}

    def add(self, camera: str, frame: NDArray) -> None:
        """Take the next frame of one of `cameras`."""
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
            raise DataError(f"a frame of '{camera}' is {frame.dtype} {frame.shape}, not uint8 height x width x 3")
        height, width, _ = frame.shape
        require_frame_size(height, width)
        if self._shapes.setdefault(camera, frame.shape) != frame.shape:
            raise DataError(f"the frames of '{camera}' change their size within an episode")
        shrunk = set()
        for name in (name for name, behind in self._behind.items() if behind == camera):
            if name not in self.views:
                scale = min(1.0, self._options.size / max(height, width))
                self.views[name] = CameraSpec(height=round(height * scale) or 1, width=round(width * scale) or 1)
            view = self.views[name]
            # A frame of the view's own size is that view already, and must not be cropped twice.
            self._pictures[name].append(frame if frame.shape == view.shape else cut_view(frame, view))
            self._bytes += self._pictures[name][-1].nbytes
            if frame.shape != view.shape and self._options.keep_video:
                shrunk.add(view.source or name)
        for source in shrunk:
            self.videos.setdefault(source, []).append(to_jpeg(frame))
            self._bytes += len(self.videos[source][-1])
        foreseen = self._expected * sum(3 * view.height * view.width for view in self.views.values())
        if max(self._bytes, foreseen) > MAX_EPISODE_BYTES:
            raise DataError(
                f"the images of one episode pass the limit of {MAX_EPISODE_BYTES >> 30} GiB. "
                "Give a smaller camera.size=, or camera.keep_video=false"
            )

    def repeat_last(self) -> None:
        """For a format that does not store the observation after the last step."""
        for pictures in self._pictures.values():
            pictures.append(pictures[-1])
        for video in self.videos.values():
            video.append(video[-1])

    def stack(self) -> dict[str, NDArray]:
        """Each view as (T + 1, H, W, 3). The cutter is empty afterwards."""
        return {name: np.stack(self._pictures.pop(name)) for name in list(self._pictures)}

    def _find(self, view: str, named: Mapping[str, str]) -> str:
        given = self._options.cameras.get(view)
        for name in [view_name(given)] if given else [self.views[view].source or "", view_name(view)]:
            if name in named:
                return named[name]
        raise DataError(
            f"it has no camera '{given or view}'. It has: {', '.join(sorted(named)) or 'none'}. "
            f"Name one with views.{view}=, or choose the views with camera="
        )
