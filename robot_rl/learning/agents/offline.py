"""Agents that learn from stored episodes alone, and can go on from there on the robot."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from robot_rl.core.spec import Spec
from robot_rl.learning.agents.sac import Agent, Step, Tensors
from robot_rl.learning.networks.layers import perceptron
from robot_rl.learning.settings import AgentSettings

_MAX_WEIGHT = 100.0
_SAMPLES = 10  # actions of each kind, for each row
_GRIP_CLONE_WEIGHT = 0.05


def expectile_loss(error: Tensor, expectile: float) -> Tensor:
    """Squared error, with weight `expectile` where the estimate is too low, and the rest where it is too high."""
    return (torch.where(error > 0, expectile, 1 - expectile) * error.square()).mean()


class _Offline(Agent):
    def _gripper_losses(self, critic: nn.Module, features: Tensor, batch: Tensors, step: Step) -> Tensors:
        """Nothing corrects the value of a press that the data never made, so every row's choice is cloned."""
        losses = super()._gripper_losses(critic, features, batch, replace(step, clone=False))
        nll = self._grip_nll(critic(features), batch["grips"][..., 2])
        return losses | {"gripper_clone_loss": _GRIP_CLONE_WEIGHT * nll}


class Iql(_Offline):
    """Implicit Q-learning (Kostrikov et al., 2021). It values no action but those in the data."""

    def __init__(self, spec: Spec, settings: AgentSettings, backbone_size: int = 0) -> None:
        super().__init__(spec, settings, backbone_size)
        self.value = perceptron(self.policy.encoder.size, settings.network.hidden, 1)

    def targets(self, batch: Tensors) -> Tensor:
        later = self.value(self._next_features(batch))[:, 0].float()
        return batch["reward"] + batch["discount"] * self._bounded(later)

    def _critic_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        value_loss = expectile_loss(self._advantage(features, batch["action"]), self.settings.offline.expectile)
        return super()._critic_losses(features, batch) | {"value_loss": value_loss}

    def _actor_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        with torch.no_grad():
            sharpness = self.settings.offline.sharpness * self.settings.offline.value_scale
            weight = (sharpness * self._advantage(features, batch["action"])).exp().clamp(max=_MAX_WEIGHT)
        # A plain Gaussian around the squashed mean: under a squashed one, a full push would be infinitely unlikely.
        mean, log_std = self.policy.actor(features)
        nll = 0.5 * ((batch["action"] - mean.tanh()) / log_std.exp()).square() + log_std
        return {"actor_loss": (weight * (nll + 0.5 * math.log(2 * math.pi)).sum(-1)).mean()}

    def _advantage(self, features: Tensor, action: Tensor) -> Tensor:
        features = features.detach()
        return self.target_critics(features, action).amin(0) - self.value(features)[:, 0].float()


class CalQl(_Offline):
    """Cal-QL (Nakamoto et al., 2023). It lowers the value of unseen actions, but not below what the data earned."""

    def __init__(self, spec: Spec, settings: AgentSettings, backbone_size: int = 0) -> None:
        super().__init__(spec, settings, backbone_size)
        self.draws = dict.fromkeys(("backups", "anywhere", "now", "later"), (_SAMPLES, len(spec.axis_columns)))

    def targets(self, batch: Tensors) -> Tensor:
        """By the best of several next actions, which offsets the pessimism."""
        features = self._next_features(batch)
        actions = self._sample(self.averaged_policy.actor, features, batch["backups"])[0]
        value = self._values(self.target_critics, features, actions).amin(0).amax(-1)
        return batch["reward"] + batch["discount"] * self._bounded(value)

    def _critic_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        with torch.no_grad():
            anywhere = 2 * torch.special.ndtr(batch["anywhere"]) - 1
            now, now_density = self._sample(self.policy.actor, features, batch["now"])
            later, later_density = self._sample(self.policy.actor, self._next_features(batch), batch["later"])
        values = self._values(self.critics, features, torch.cat([batch["action"][:, None], anywhere, now, later], 1))
        taken, uniform, proposed = values.split([1, _SAMPLES, 2 * _SAMPLES], dim=-1)
        values = torch.cat([uniform, proposed.maximum(batch["to_go"][:, None])], dim=-1)
        uniform_density = torch.full_like(now_density, anywhere.shape[-1] * math.log(0.5))
        densities, scale = (
            torch.cat([uniform_density, now_density, later_density], 1),
            self.settings.offline.value_scale,
        )
        excess = ((scale * values - densities).logsumexp(-1) - scale * taken[..., 0]).mean()
        penalty = self.settings.offline.conservatism * excess / scale**2
        return super()._critic_losses(features, batch) | {"conservative_loss": penalty}

    def _actor_value(self, values: Tensor) -> Tensor:
        return values.amin(0).mean()

    @staticmethod
    def _sample(actor: nn.Module, features: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Actions (B, N, A) and their log-densities (B, N)."""
        return actor.sample(features[:, None], noise)  # type: ignore[operator]

    @staticmethod
    def _values(critics: nn.Module, features: Tensor, actions: Tensor) -> Tensor:
        """(E, B, N), of actions (B, N, A)."""
        rows, count, _ = actions.shape
        return critics(features.repeat_interleave(count, 0), actions.flatten(0, 1)).unflatten(1, (rows, count))
