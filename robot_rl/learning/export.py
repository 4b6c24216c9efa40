"""Turns a policy into an ONNX model."""

import io
import warnings

import torch
from torch import Tensor, nn

from robot_rl.learning.policy import TorchPolicy

_OPSET = 17


class _MostLikelyAction(nn.Module):
    """One observation, as `RobotEnv` gives it, to one action (A,), or to a chunk (H, A)."""

    def __init__(self, policy: TorchPolicy) -> None:
        super().__init__()
        self.network, self.backbone, self._features = policy.network, policy.backbone, policy.features
        self._chunked = policy.weights.network.get("chunk", 1) > 1

    def forward(self, state: Tensor, *images: Tensor) -> Tensor:
        features = self._features(torch.stack(images) if images else state, state)
        actions = self.network.actions(features, self.network.actor.mode(features))
        return actions if self._chunked else actions[0]


def to_onnx(policy: TorchPolicy) -> bytes:
    """A ModelProto whose inputs are named like the observation's keys, and whose output is `action`."""
    blank, model = policy.blank_observation(), io.BytesIO()
    # The tracing exporter needs no onnxscript and takes a fraction of a second. Its result is checked afterwards.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _MostLikelyAction(policy).eval(),
            tuple(map(torch.from_numpy, blank.values())),
            model,  # type: ignore[arg-type]
            input_names=list(blank),
            output_names=["action"],
            opset_version=_OPSET,
            dynamo=False,
        )
    return model.getvalue()
