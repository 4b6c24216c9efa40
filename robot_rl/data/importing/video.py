"""Takes the frames at given times from an MP4 file."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.state import Image
from robot_rl.data.importing.limits import blaming
from robot_rl.data.importing.views import require_frame_size


class Video:
    """Stays open between episodes, since opening reads the index of the whole file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with blaming(path), ExitStack() as stack:
            # Left to guess, FFmpeg would take a name for an address, and follow a playlist.
            file = stack.enter_context(path.open("rb"))
            self._container = stack.enter_context(av.open(file, "r", format="mp4"))
            self._stream = self._container.streams.video[0]
            codec = self._stream.codec_context
            require_frame_size(codec.height, codec.width)
            codec.options = {"err_detect": "explode"}  # else a damaged frame is patched up, silently
            codec.thread_count = 1
            self.close = stack.pop_all().close

    def frames(self, times: NDArray, period: float) -> Iterator[Image]:
        """The frame within half a `period` of each of the rising `times`, in seconds."""
        with blaming(self.path):
            assert self._stream.time_base
            self._container.seek(round(float(times[0]) / self._stream.time_base), stream=self._stream)
            decoded, frame = self._container.decode(self._stream), None
            for time in times:
                while frame is None or frame.time < time - period / 2:
                    if (frame := next(decoded, None)) is None:
                        raise DataError(f"it ends before the frame at {time:.3f} s")
                if frame.time > time + period / 2 or frame.is_corrupt:
                    raise DataError(f"its frame at {time:.3f} s is missing or damaged")
                require_frame_size(frame.height, frame.width)
                yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
