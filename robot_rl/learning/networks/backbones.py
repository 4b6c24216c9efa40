"""Frozen pretrained image backbones, from Hugging Face or a folder."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.errors import ConfigError, DataError, RobotRLError, unknown_choice

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
GRID, CHANNELS = 8, 64
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# Later layers say more of what is in view and less of where: a linear read-out of the hole's offset gets worse.
_RESNET_STAGES, _DINO_LAYERS = 2, 9


class Backbone(nn.Module):
    """Images to an 8 by 8 map of 64 features, flattened. It never trains. Build it with `load_backbone`.

    `fingerprint` is the SHA-256 of the file that the weights came from.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, network: nn.Module, stride: int, fingerprint: str) -> None:
        super().__init__()
        self.network, self.fingerprint, self._stride = network, fingerprint, stride
        self.register_buffer("mean", 255 * torch.tensor(_IMAGENET_MEAN), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(_IMAGENET_STD), persistent=False)
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "Backbone":
        """Stay in eval mode, even inside a module that trains: batch statistics would change every feature."""
        return super().train(False)

    def size(self, height: int, width: int) -> int:
        """How many numbers one image gives. Every image is brought to the same grid."""
        return CHANNELS * GRID * GRID

    def forward(self, images: Tensor) -> Tensor:
        """uint8 RGB (N, H, W, 3) to float32 (N, D), ordered by channel, row and column."""
        if images.dtype != torch.uint8 or images.dim() != 4 or images.shape[3] != 3:
            raise ValueError(
                f"A backbone takes uint8 images of shape (N, H, W, 3), not {images.dtype} of {tuple(images.shape)}."
            )
        # Plain integers, because ONNX needs fixed kernels.
        given, unit = [int(side) for side in images.shape[1:3]], GRID * self._stride
        # A whole line at a time is several times quicker than three colours at a time.
        lines = (images.flatten(2).float() - self.mean.repeat(given[1])) / self.std.repeat(given[1])
        pixels = lines.reshape(-1, *given, 3).permute(0, 3, 1, 2)
        # The nearest size whose map pools evenly to the grid.
        pooling = [max(1, round(side / unit)) for side in given]
        if (wanted := [unit * cells for cells in pooling]) != given:
            pixels = F.interpolate(pixels, wanted, mode="bilinear")
        features = self.network(pixels)
        if pooling != [1, 1]:
            features = F.avg_pool2d(features, (pooling[0], pooling[1]))
        # Averaging neighbouring channels shrinks the cache at no cost in position, and needs no weights.
        groups = features.reshape(-1, CHANNELS, int(features.shape[1]) // CHANNELS, GRID * GRID)
        return groups.float().mean(2).flatten(1)


class _ResNetMap(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        from transformers import ResNetConfig, ResNetModel

        super().__init__()
        widths = [64, 128, 256, 512][:_RESNET_STAGES]
        config = ResNetConfig(layer_type="basic", depths=[2] * _RESNET_STAGES, hidden_sizes=widths)
        self.model = _fill(ResNetModel, config, {_from_timm(name): value for name, value in weights.items()})
        # It never trains, so each batch norm folds into its convolution.
        for layer in [each for each in self.model.eval().modules() if hasattr(each, "normalization")]:
            layer.convolution = nn.utils.fuse_conv_bn_eval(layer.convolution, layer.normalization)
            layer.normalization = nn.Identity()
        self.model.to(memory_format=torch.channels_last)  # as the images are

    def forward(self, pixels: Tensor) -> Tensor:
        return self.model(pixels).last_hidden_state


class _DinoMap(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        from transformers import Dinov2Config, Dinov2Model

        super().__init__()
        config = Dinov2Config(hidden_size=384, num_attention_heads=6, num_hidden_layers=_DINO_LAYERS, image_size=518)
        self.model = _fill(Dinov2Model, config, weights)

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.model(pixels).last_hidden_state[:, 1:]
        rows, columns = (int(side) // self.model.config.patch_size for side in pixels.shape[2:])
        return patches.transpose(1, 2).reshape(-1, self.model.config.hidden_size, rows, columns)


@dataclass(frozen=True)
class _Family:
    repository: str
    revision: str  # fixed, so that a name means the same weights for good, and a cached copy needs no network
    marks: tuple[dict[str, Any], ...]  # its config.json holds one of these
    network: Callable[[dict[str, Tensor]], nn.Module]
    stride: int


_FAMILIES = {
    "resnet18": _Family(
        "timm/resnet18.a1_in1k",
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        ({"architecture": "resnet18"}, {"model_type": "resnet", "layer_type": "basic", "depths": [2, 2, 2, 2]}),
        _ResNetMap,
        stride=2 ** (_RESNET_STAGES + 1),
    ),
    "dinov2_small": _Family(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        ({"model_type": "dinov2", "hidden_size": 384},),
        _DinoMap,
        stride=14,
    ),
}


def load_backbone(name: str) -> Backbone:
    """`resnet18`, `dinov2_small`, or a folder with the config.json and model.safetensors of either."""
    folder = Path(os.path.expanduser(name))
    if name not in _FAMILIES and not (name and os.path.isdir(folder)):
        raise ConfigError(f"{unknown_choice('backbone', name, _FAMILIES)} Or give a folder; '{name}' is not one.")
    _import_libraries()
    if name in _FAMILIES:
        folder = _download(_FAMILIES[name])
    family, path = _identify(folder), folder / _WEIGHTS
    if not path.is_file():
        raise DataError(f"{folder} holds no {_WEIGHTS}. Weights in other formats can run code, so they are not read.")
    try:
        content = path.read_bytes()
        network = family.network(safetensors.torch.load(content))
    except (OSError, safetensors.SafetensorError, DataError) as error:
        raise DataError(f"Cannot load {path}: {error}") from error
    return Backbone(network, family.stride, hashlib.sha256(content).hexdigest())


def _import_libraries() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    try:
        import transformers
    except ImportError as error:
        raise RobotRLError(
            f"A pretrained backbone needs {error.name or 'transformers'}. Install robot_rl with its extra 'pretrained'."
        ) from error
    # It would list the layers that are left out on purpose.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def _download(family: _Family) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(family.repository, file, revision=family.revision) for file in (_CONFIG, _WEIGHTS)]
    except Exception as error:  # the hub lets its HTTP client's errors through
        raise RobotRLError(
            f"Cannot download {family.repository} from Hugging Face ({type(error).__name__}). Check the network, or "
            f"copy its {_CONFIG} and {_WEIGHTS} into a folder and give that folder as the backbone. "
            "A new run can also do without, with agent.network.backbone=null."
        ) from error
    return Path(paths[0]).parent


def _identify(folder: Path) -> _Family:
    """The config only names the network. Nothing is built from it, so it cannot bring in code."""
    path = folder / _CONFIG
    try:
        config = json.loads(path.read_bytes())
    except FileNotFoundError as error:
        raise DataError(f"{folder} holds no {_CONFIG}, so it is not a model from Hugging Face.") from error
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read {path}: {error}") from error
    for family in _FAMILIES.values():
        if isinstance(config, dict) and any(mark.items() <= config.items() for mark in family.marks):
            return family
    known = " nor ".join(family.repository for family in _FAMILIES.values())
    raise DataError(f"{path} describes the network of neither {known}.")


def _fill(kind: Any, config: Any, weights: dict[str, Tensor]) -> Any:
    """A model with these weights. Left alone, transformers would make up any that are missing."""
    model, report = kind.from_pretrained(
        None,
        config=config,
        state_dict=weights,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    if unfit := sorted({*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}):
        raise DataError(f"{len(unfit)} of its tensors are missing or of another shape, such as '{unfit[0]}'.")
    return model


def _from_timm(name: str) -> str:
    """The name that transformers has for one of timm's ResNet tensors. timm itself would need torchvision."""
    parts = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}
    name = re.sub(r"^(conv|bn)1\.", lambda found: f"embedder.embedder.{parts[found[1]]}.", name)
    name = re.sub(r"^layer(\d)\.", lambda found: f"encoder.stages.{int(found[1]) - 1}.layers.", name)
    name = re.sub(r"\.(conv|bn)(\d)\.", lambda found: f".layer.{int(found[2]) - 1}.{parts[found[1]]}.", name)
    return re.sub(r"\.downsample\.([01])\.", lambda found: f".shortcut.{parts[found[1]]}.", name)
