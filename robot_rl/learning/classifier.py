"""Trains a success classifier on labelled frames."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import CameraSpec, Spec
from robot_rl.data.replay.frames import HostFrames
from robot_rl.data.success_labels import Labelled
from robot_rl.learning.networks.encoders import ImageEncoder

_FEATURES, _CHANNELS, _GROUP_SIZE = 32, 16, 16
_SHIFT, _PHOTOMETRIC = 2, 0.5  # pixels, and the strength of the changes of colour
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.05
_OPSET = 17


class _Network(nn.Module):
    def __init__(self, views: int, height: int, width: int) -> None:
        super().__init__()
        self.images = ImageEncoder(views, height, width, _FEATURES, _CHANNELS)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(views * _FEATURES, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, images: Tensor) -> Tensor:
        """(views, B, H, W, 3) to the (B,) log-odds of success."""
        return self.head(self.images(images).transpose(0, 1).flatten(1))[:, 0]


def train_classifier(
    episodes: Sequence[Labelled],
    views: Mapping[str, CameraSpec],
    updates: int,
    seed: int,
    on_update: Callable[[int], None] = lambda done: None,
) -> bytes:
    """The ONNX model of `data.classifier.ClassifierFile`. It trains on the CPU."""
    spec = Spec(rate_hz=1, arms={}, cameras=dict(views))
    labels, close = (np.concatenate([getattr(each, name) for each in episodes]) for name in ("labels", "close"))
    marked = np.concatenate([each.close & each.false_success for each in episodes])
    frames, first = HostFrames(spec, len(labels), _SHIFT, _PHOTOMETRIC), 0
    for episode in episodes:
        for view, images in enumerate(episode.images):
            frames.put(view, first + np.arange(len(images)), images)
        first += len(episode.labels)
    # Most frames are far from the goal and teach nothing, so each of these groups gets an equal part of a batch.
    masks = (labels == 0, labels == 1, close & (labels == 0), close & (labels == 1), marked)
    groups = [np.flatnonzero(mask) for mask in masks if mask.any()]

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = _Network(len(views), *spec.view_shape[:2])
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    rng = np.random.default_rng(seed)
    for update in range(updates):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min((update + 1) / (0.05 * updates), 1 - update / updates)
        rows = np.concatenate([rng.choice(group, _GROUP_SIZE) for group in groups])
        scores = network(torch.from_numpy(frames.take(rows, rng)))
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(scores, torch.from_numpy(labels[rows]).float()).backward()
        optimiser.step()
        on_update(update + 1)
    return _to_onnx(network, torch.from_numpy(episodes[0].images[:, :2]))


def _to_onnx(network: _Network, example: Tensor) -> bytes:
    model = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (example,),
            model,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["log_odds"],
            dynamic_axes={"images": {1: "batch"}, "log_odds": {0: "batch"}},
            opset_version=_OPSET,
            dynamo=False,
        )
    return model.getvalue()
