"""How the default agent reads its views: as whole pictures, and as keypoints."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.networks import backbones
from robot_rl.learning.networks.encoders import BackboneHead, ImageEncoder, image_encoder
from robot_rl.learning.settings import NetworkSettings

_KEYPOINTS = 16  # in each view
_SHARPNESS, _SPAN = 3.0, 2.5
_MEAN = 256.0  # of each colour in a view, once it is evenly lit
_DARKEST = 8.0  # added to a view's mean, so that a dark one is not all noise


class Keypoints(nn.Module):
    """A spatial softmax (Finn et al., 2016): where in the picture each of a few learned patterns is."""

    _places: Tensor

    def __init__(self, channels: int, height: int, width: int, kernel: int) -> None:
        super().__init__()
        self.patterns = nn.Conv2d(channels, _KEYPOINTS, kernel, padding=kernel // 2, bias=False)
        places = torch.cartesian_prod(torch.linspace(-_SPAN, _SPAN, height), torch.linspace(-_SPAN, _SPAN, width))
        self.register_buffer("_places", places, persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        """(N, channels, height, width) to (N, 2, keypoints)."""
        patterns = _SHARPNESS * self.patterns.weight
        if self.patterns.kernel_size == (1, 1):  # a convolution would first reorder a backbone's maps
            matches = torch.bmm(patterns.flatten(1).expand(maps.shape[0], -1, -1), maps.flatten(2)).float()
            return (matches.softmax(2) @ self._places).transpose(1, 2)
        matches = F.conv2d(maps, patterns, padding=self.patterns.padding).float()
        # With the channels last, as the maps lie in memory.
        return self._places.T @ matches.permute(0, 2, 3, 1).flatten(1, 2).softmax(1)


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
            maps = self.whole.first_map(_evenly_lit(images.flatten(0, 1)), _MEAN)
            whole = self.whole.project(maps).float()
        else:
            assert isinstance(self.whole, BackboneHead)
            images = images.float()
            maps = images.reshape(-1, backbones.CHANNELS, backbones.GRID, backbones.GRID)
            whole = self.whole(images).float()
        points = self.keypoints(maps).reshape(len(images), -1, 2 * _KEYPOINTS)
        views = torch.cat([F.layer_norm(whole, (int(whole.shape[-1]),)).tanh(), points], dim=2)
        return self.joined(views.transpose(0, 1).flatten(1)).relu()


def _evenly_lit(images: Tensor) -> Tensor:
    """(N, H, W, 3), with each colour scaled to one mean. That takes out the light's strength and its cast."""
    # A whole line at a time is several times quicker than three colours at a time.
    lines, width = images.flatten(2).to(torch.float32, copy=True), int(images.shape[2])
    means = lines[:, ::4].mean(1).reshape(-1, width, 3).mean(1, keepdim=True)
    return lines.mul_((_MEAN / (means + _DARKEST)).repeat(1, 1, width)).reshape(images.shape)
