"""Where replay keeps its images, and how they are varied when drawn."""

import math
import os
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from robot_rl.core.errors import ConfigError
from robot_rl.core.spec import Spec
from robot_rl.data.replay.photometric import jitter

Rows = NDArray[np.int64]
_PIXEL = np.dtype("V3")


class Frames(Protocol):
    """One image of each camera in each of `capacity` rows."""

    capacity: int

    def put(self, camera: int, rows: Rows, images: NDArray[np.uint8]) -> None:
        """Store one camera's images (N, H, W, 3)."""

    def take(self, rows: Rows, rng: np.random.Generator) -> Any:
        """An array or tensor (cameras, N, ...) for the encoder, augmented."""


class HostFrames:
    """Each frame once, as uint8. Memory is taken from the system only as rows fill."""

    def __init__(self, spec: Spec, capacity: int, shift: int, photometric: float = 0.0) -> None:
        self.capacity, self._shift, self._photometric = capacity, shift, photometric
        self._shape = spec.view_shape
        size = len(spec.cameras) * capacity * math.prod(self._shape)
        check_memory(capacity, size // capacity)
        # A margin lets the first and the last frame be read with a shift too.
        self._margin = 3 * shift * (self._shape[1] + 1)
        self._bytes = np.empty(size + 2 * self._margin + math.prod(self._shape), np.uint8)
        self._images = self._bytes[self._margin : self._margin + size].reshape(-1, capacity, *self._shape)
        self._windows = sliding_window_view(self._bytes, math.prod(self._shape))

    def put(self, camera: int, rows: Rows, images: NDArray[np.uint8]) -> None:
        self._images[camera, rows] = images

    def take(self, rows: Rows, rng: np.random.Generator) -> NDArray[np.uint8]:
        """Randomly shifted, with repeated edges.

        A shift is one straight copy from a little before or after the frame, which is far quicker than indexing
        pixels. What it drags in from neighbouring lines and frames is then painted over.
        """
        cameras, (height, width, _) = len(self._images), self._shape
        if not (cameras and len(rows)):
            return np.empty((cameras, len(rows), *self._shape), np.uint8)
        down, right = draw_shifts(self._shift, cameras, len(rows), rng).reshape(2, -1)
        frames = (np.arange(cameras)[:, None] * self.capacity + rows).ravel()
        images = self._windows[self._margin + 3 * ((frames * height + down) * width + right)].reshape(-1, *self._shape)
        pixels = images.view(_PIXEL)[..., 0]
        _repeat_edges(pixels.transpose(0, 2, 1), right, self._shift)
        _repeat_edges(images, down, self._shift)
        if self._photometric:
            images = jitter(images, self._photometric, rng)
        return images.reshape(cameras, len(rows), *self._shape)


def draw_shifts(shift: int, cameras: int, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """(2, cameras, count): how many pixels further down and right each image is read."""
    return rng.integers(-shift, shift + 1, (2, cameras, count))


def check_memory(capacity: int, row_bytes: int) -> None:
    """Refuse now what would otherwise get the learner killed hours into a run."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if capacity * row_bytes > memory:
        raise ConfigError(
            f"A replay of {capacity} observations needs {capacity * row_bytes / 1e9:.0f} GB for these cameras, and "
            f"this machine has {memory / 1e9:.0f} GB. To use half of that, set agent.replay_bytes={memory / 2e9:.1f}e9."
        )


def _repeat_edges(images: NDArray, offsets: NDArray[np.int64], shift: int) -> None:
    """Along the second axis, which was read `offsets` too far on."""
    for size in range(1, shift + 1):
        early, late = np.flatnonzero(offsets == -size), np.flatnonzero(offsets == size)
        images[early, :size] = images[early, size : size + 1]
        images[late, -size:] = images[late, -size - 1 : -size]
