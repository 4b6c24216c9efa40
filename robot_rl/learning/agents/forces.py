"""A learned constraint on contact forces, inside the controller's hard limits."""

import math

import torch
from torch import Tensor, nn

from robot_rl.learning.networks.layers import perceptron

_QUANTILE = 0.9
_MARGIN = 0.8  # the share of the task's limit from which the actor pays
_TIMES_USUAL = 2.0
_UNUSUAL_COST, _LIMIT_COST = 0.05, 0.3
_HIDDEN = 64
_FLOOR = 5.0  # N. Forces are learned as log(force + this), so that noise and inertia count for little.
_UNKNOWN_FORCE = 100.0  # N: what is usual until demos show otherwise


class ForceConstraint(nn.Module):
    """Learns how hard an action may hit in the next few steps, and how hard the demos did in such a state.

    A force is allowed up to the task's limit, and up to a few times the demos'. So where they touch nothing,
    nothing is to be touched.
    """

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.expected, self.usual = perceptron(features + actions, _HIDDEN, 1), perceptron(features, _HIDDEN, 1)

    def losses(self, features: Tensor, batch: dict[str, Tensor], limit: float) -> tuple[dict[str, Tensor], Tensor]:
        """Its own losses, and by how much each row's force was more than allowed: (B,), from 0 to 1."""
        measured, level = batch["force"].isfinite(), (batch["force"].nan_to_num() + _FLOOR).log()
        expected, usual = self._expected(features, batch["action"]), self._usual(features)
        loss = _quantile_loss(level - expected, measured) + _quantile_loss(level - usual, measured & batch["in_demo"])
        allowed = (usual.detach() + math.log(_TIMES_USUAL)).clamp(max=math.log(limit + _FLOOR))
        return {"force_loss": loss}, (4 * (level - allowed)).clamp(0, 1) * measured

    def penalty(self, features: Tensor, action: Tensor, limit: float) -> Tensor:
        """What the actor pays for actions that may hit too hard. It does not train these networks."""
        frozen = {name: value.detach() for name, value in self.expected.named_parameters()}
        expected = torch.func.functional_call(self.expected, frozen, torch.cat([features, action], 1))[:, 0].float() + 2
        unusual = (expected - self._usual(features).detach() - math.log(_TIMES_USUAL)).relu()
        beyond = (expected - math.log(_MARGIN * limit + _FLOOR)).relu()
        return (_UNUSUAL_COST * unusual + _LIMIT_COST * beyond).mean()

    def _expected(self, features: Tensor, action: Tensor) -> Tensor:
        return self.expected(torch.cat([features, action], dim=1))[:, 0].float() + 2

    def _usual(self, features: Tensor) -> Tensor:
        return self.usual(features)[:, 0].float() + math.log(_UNKNOWN_FORCE + _FLOOR)


def _quantile_loss(error: Tensor, counts: Tensor) -> Tensor:
    """A mask keeps the shapes fixed, as a CUDA graph needs."""
    pinball = torch.maximum(_QUANTILE * error, (_QUANTILE - 1) * error)
    return (pinball * counts).sum() / counts.sum().clamp(min=1)
