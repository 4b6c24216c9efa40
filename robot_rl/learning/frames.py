"""Replay's frames where torch is needed: on a GPU, or as a frozen backbone's features."""

import logging
import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robot_rl.core.errors import ConfigError
from robot_rl.core.spec import Spec
from robot_rl.data.replay.buffer import rows_within
from robot_rl.data.replay.frames import Frames, HostFrames, Rows, check_memory, draw_shifts
from robot_rl.data.replay.photometric import jitter
from robot_rl.learning.networks.backbones import Backbone
from robot_rl.learning.settings import AgentSettings

_DEVICE_SHARE = 0.7  # of a GPU's free memory
_ENCODING_BATCH = 32
_log = logging.getLogger(__name__)


class DeviceFrames:
    """`HostFrames` on a device, with the same draws, so that only row numbers cross the bus."""

    def __init__(self, spec: Spec, capacity: int, shift: int, device: torch.device) -> None:
        self.capacity, self._shift, self._device = capacity, shift, device
        self._images = torch.empty((len(spec.cameras), capacity, *spec.view_shape), dtype=torch.uint8, device=device)

    def put(self, camera: int, rows: Rows, images: NDArray[np.uint8]) -> None:
        self._images[camera, self._tensor(rows)] = self._tensor(images)

    def take(self, rows: Rows, rng: np.random.Generator) -> Tensor:
        cameras, _, height, width, _ = self._images.shape
        down, right = self._tensor(draw_shifts(self._shift, cameras, len(rows), rng))[..., None, None]
        camera, line, column = (torch.arange(count, device=self._device) for count in (cameras, height, width))
        return self._images[
            camera[:, None, None, None],
            self._tensor(rows)[:, None, None],
            (line[:, None] + down).clamp(0, height - 1),
            (column + right).clamp(0, width - 1),
        ]

    def _tensor(self, array: NDArray) -> Tensor:
        return torch.tensor(array, device=self._device)


class CachedFeatures:
    """Each frame's backbone features, computed once for a few augmented views. The first view is the plain one."""

    def __init__(self, spec: Spec, settings: AgentSettings, backbone: Backbone, device: torch.device) -> None:
        self._settings, self._device, self._backbone = settings, device, backbone.to(device)
        cameras, views, size = len(spec.cameras), settings.cached_views, backbone.size(*spec.view_shape[:2])
        row_bytes = 2 * cameras * views * size
        self.capacity = _capacity(spec, settings, row_bytes)
        place = device if _fits(self.capacity * row_bytes, device) else torch.device("cpu")
        if place.type == "cpu":
            check_memory(self.capacity, row_bytes)
        self._features = torch.empty((cameras, self.capacity, views, size), dtype=torch.float16, device=place)

    @torch.no_grad()
    def put(self, camera: int, rows: Rows, images: NDArray[np.uint8]) -> None:
        # The images fix their own views, so that a resumed run caches the same ones.
        rng = np.random.default_rng(int(images.sum()))
        for view in range(self._settings.cached_views):
            varied = torch.tensor(self._augment(images, rng) if view else images, device=self._device)
            encoded = torch.cat([self._backbone(part) for part in varied.split(_ENCODING_BATCH)])
            self._features[camera, torch.from_numpy(rows), view] = encoded.to(self._features)

    def take(self, rows: Rows, rng: np.random.Generator) -> Tensor:
        cameras, capacity, views, size = self._features.shape
        places = (np.arange(cameras)[:, None] * capacity + rows) * views + rng.integers(0, views, (cameras, len(rows)))
        index = torch.from_numpy(places.ravel()).to(self._features.device)
        return self._features.view(-1, size).index_select(0, index).view(cameras, len(rows), size)

    def _augment(self, images: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
        shift, (count, height, width, _) = self._settings.shift, images.shape
        padded = np.pad(images, ((0, 0), (shift, shift), (shift, shift), (0, 0)), mode="edge")
        corners = zip(padded, *(draw_shifts(shift, 1, count, rng)[:, 0] + shift), strict=True)
        shifted = np.stack([image[top : top + height, left : left + width] for image, top, left in corners])
        return jitter(shifted, self._settings.photometric, rng)


def build_frames(spec: Spec, settings: AgentSettings, backbone: Backbone | None, device: torch.device) -> Frames:
    """The store that suits this encoder and this device, with as many rows as replay's budget allows."""
    if spec.cameras and 2 * settings.shift >= min(spec.view_shape[:2]):
        raise ConfigError(f"agent.shift={settings.shift} must be less than half of an image's side.")
    if backbone:
        return CachedFeatures(spec, settings, backbone, device)
    row_bytes = len(spec.cameras) * math.prod(spec.view_shape)
    capacity = _capacity(spec, settings, row_bytes)
    if device.type == "cuda" and settings.tuned and spec.cameras and not settings.photometric:
        if _fits(capacity * row_bytes, device):
            return DeviceFrames(spec, capacity, settings.shift, device)
        _log.info("Replay's %.1f GB do not fit the GPU, so the frames stay on the host.", capacity * row_bytes / 1e9)
    return HostFrames(spec, capacity, settings.shift, settings.photometric)


def _capacity(spec: Spec, settings: AgentSettings, row_bytes: int) -> int:
    rows = rows_within(settings.replay_bytes, spec, row_bytes, settings.replay_options)
    if rows < 2:
        raise ConfigError(f"agent.replay_bytes={settings.replay_bytes} has no room for one step of these cameras.")
    return min(rows, settings.replay_capacity)


def _fits(size: int, device: torch.device) -> bool:
    return device.type == "cuda" and size < _DEVICE_SHARE * torch.cuda.mem_get_info(device)[0]
