"""How the default agent reads its views: as whole pictures, and as keypoints."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.networks import backbones
from robot_rl.learning.networks.encoders import GREY, BackboneHead, ImageEncoder, image_encoder
from robot_rl.learning.settings import NetworkSettings

_KEYPOINTS = 16  # in each view
_SHARPNESS, _SPAN = 3.0, 2.5
_CONTRAST = 2.0
_DARKEST = 8.0  # added to a view's mean, so that a dark one is not all noise


class Keypoints(nn.Module):
    """A spatial softmax (Finn et al., 2016): where in the picture each of a few learned patterns is."""

    _places: Tensor

    def __init__(self, channels: int, height: int, width: int, kernel: int) -> None:
        super().__init__()
        self.patterns = nn.Conv2d(channels, _KEYPOINTS, kernel, padding=kernel // 2)
        places = torch.cartesian_prod(torch.linspace(-_SPAN, _SPAN, height), torch.linspace(-_SPAN, _SPAN, width))
        self.register_buffer("_places", places, persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        """(N, channels, height, width) to (N, keypoints, 2)."""
        return (_SHARPNESS * self.patterns(maps).float()).flatten(2).softmax(-1) @ self._places


class Perception(nn.Module):
    """Whole pictures show the last millimetre. Keypoints carry over to layouts of the parts that no demo had."""

    def __init__(self, spec: Spec, settings: NetworkSettings, backbone_size: int) -> None:
        super().__init__()
        self.whole = image_encoder(spec, settings, backbone_size)
        height, width, _ = spec.view_shape
        if backbone_size:
            self.keypoints = Keypoints(backbones.CHANNELS, backbones.GRID, backbones.GRID, kernel=1)
        else:
            self.keypoints = Keypoints(settings.channels, height // 4, width // 4, kernel=3)
        self.size = settings.hidden
        self.joined = nn.Linear(len(spec.cameras) * (settings.features + 2 * _KEYPOINTS), self.size)

    def forward(self, images: Tensor) -> Tensor:
        """Each view's pixels, or its backbone's features, (cameras, B, ...) to (B, size)."""
        if isinstance(self.whole, ImageEncoder):
            maps = self.whole.first_map(_evenly_lit(images.flatten(0, 1)))
            whole = self.whole.project(maps).float()
        else:
            assert isinstance(self.whole, BackboneHead)
            maps = images.float().reshape(-1, backbones.CHANNELS, backbones.GRID, backbones.GRID)
            whole = self.whole(images).float()
        points = self.keypoints(maps).reshape(len(images), -1, 2 * _KEYPOINTS)
        views = torch.cat([F.layer_norm(whole, (int(whole.shape[-1]),)).tanh(), points], dim=2)
        return self.joined(views.transpose(0, 1).flatten(1)).relu()


def _evenly_lit(images: Tensor) -> Tensor:
    """(N, H, W, 3), with each colour scaled to one mean. That takes out the light's strength and its cast."""
    gain = _CONTRAST * GREY / (images[:, ::4, ::4].float().mean((1, 2), keepdim=True) + _DARKEST)
    # A whole line at a time is several times quicker than three colours at a time.
    lines = images.flatten(2).float() * gain.flatten(2).repeat(1, 1, images.shape[2])
    return lines.sub_((_CONTRAST - 1) * GREY).reshape(images.shape)
