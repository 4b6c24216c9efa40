"""Soft actor-critic (Haarnoja et al., 2018). RLPD (Ball et al., 2023) is this with demos in each batch."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.networks.actor_critic import BinnedCritics, Critics, PolicyNetwork
from robot_rl.learning.settings import AgentSettings

Tensors = dict[str, Tensor]
_GRIP_GAP = 0.05  # the lead in value at which cloning takes a choice to be e times as likely
_GRIP_CLONING = 0.2  # times `clone_weight`


@dataclass(frozen=True)
class Step:
    """What one update trains. The first `demo_count` rows of its batch are from the demo buffer."""

    demo_count: int
    critics: bool
    clone: bool
    improve: bool
    """Whether the actor follows the critics."""


@dataclass(frozen=True)
class CriticStep(Step):
    """An update that must leave the policy as it is, with its encoder."""


class Agent(nn.Module):
    """The networks and their losses. An agent from outside the package overrides `targets` or `losses`.

    A batch maps names to tensors of B rows: `images`, `state`, `action`, `reward`, `discount`, `next_images`,
    `next_state` and the other arrays of replay's `Batch`; standard normal `noise` and `next_noise` (B, A); and `pair`,
    the numbers of two critics.
    """

    def __init__(self, spec: Spec, settings: AgentSettings, backbone_size: int = 0) -> None:
        super().__init__()
        self.settings, network = settings, settings.network
        self.policy = PolicyNetwork(spec, network, backbone_size)
        _, actions, privileged = settings.replay_options.widths(spec)
        sizes = (network.critics, self.policy.encoder.size + privileged + actions, network.hidden)
        if network.bins and settings.value_bounds:
            low, high = settings.value_bounds
            self.critics: Critics = BinnedCritics(*sizes, network.bins, low, high)
        else:
            self.critics = Critics(*sizes)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        # A running average. It gives the critics steady targets, and it is what drives the robot.
        self.averaged_policy = copy.deepcopy(self.policy).requires_grad_(False)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(settings.temperature)))
        self._target_entropy = settings.entropy_per_axis * len(spec.axis_columns)
        self.draws: dict[str, tuple[int, ...]] = {}
        """More standard normal noise for its batches: the shape of one row, by name."""
        self.force_limit = math.inf
        """The task's, in N."""

    def calibrate(self, states: Tensor, actions: Tensor, next_states: Tensor) -> None:
        """Fit the networks' scales to the demos' N steps, before the first update."""
        for policy in (self.policy, self.averaged_policy):
            policy.calibrate(states, actions, next_states)

    def all_losses(self, batch: Tensors, step: Step) -> Tensors:
        """Its `losses`, and the encoder's own if they leave that out: the policy sees through its predictions."""
        losses = self.losses(batch, step)
        if "goal_loss" in losses or "images" not in batch or not (step.clone or step.improve):
            return losses
        goal = self.policy.encoder.with_goal(batch["images"], batch["state"])[1]
        return losses if goal is None else losses | {"goal_loss": self._goal_loss(goal, batch["to_goal"])}

    def losses(self, batch: Tensors, step: Step) -> Tensors:
        """Scalars by name. Those that end in `_loss` are summed and minimised; the others are only logged."""
        # One pass of the encoder serves every loss.
        features, goal = self.policy.encoder.with_goal(batch["images"], batch["state"])
        if isinstance(step, CriticStep):
            return self._critic_losses(features.detach(), batch)
        losses: Tensors = {}
        if step.critics:
            with torch.no_grad():
                batch = {**batch, "next_features": self._next_features(batch)}
            losses |= self._critic_losses(features, batch)
        if step.clone:
            count = step.demo_count
            losses["clone_loss"] = self._clone_loss(features[:count], batch["action"][:count])
        if self.policy.gripper is not None:
            losses |= self._gripper_losses(self.policy.gripper, features, batch, step)
        if goal is not None and (step.clone or step.improve):
            losses["goal_loss"] = self._goal_loss(goal, batch["to_goal"])
        if step.improve:
            losses |= self._actor_losses(features, batch)
        return losses

    def targets(self, batch: Tensors) -> Tensor:
        """(B,), by the lower of two critics. Entropy is left out, as suits sparse rewards."""
        features = self._next_features(batch)
        action = self.averaged_policy.actor.sample(features, batch["next_noise"])[0]
        value = self.target_critics(self._for_critics(features, batch["next_privileged"]), self._unit(action))
        return batch["reward"] + batch["discount"] * self._bounded(value[batch["pair"]].amin(0))

    def _critic_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        with torch.no_grad():
            target = self.targets(batch)
        seen = self._for_critics(features, batch["privileged"])
        return {"critic_loss": self.critics.loss(seen, self._unit(batch["action"]), target), "q": target.mean()}

    def _for_critics(self, features: Tensor, privileged: Tensor) -> Tensor:
        """They keep the actor's view beside the truth: else they would value actions that it cannot find."""
        return torch.cat([features, privileged], dim=1) if self.settings.network.privileged else features

    def _unit(self, action: Tensor) -> Tensor:
        """An action as the critics take it."""
        return action

    def _next_features(self, batch: Tensors) -> Tensor:
        if "next_features" in batch:
            return batch["next_features"]
        return self.averaged_policy.encoder(batch["next_images"], batch["next_state"])

    def _bounded(self, value: Tensor) -> Tensor:
        """A value that no return can have is an error that must not spread."""
        return value.clamp(*self.settings.value_bounds) if self.settings.value_bounds else value

    def _gripper_losses(self, critic: nn.Module, features: Tensor, batch: Tensors, step: Step) -> Tensors:
        """Double DQN with a penalty on toggling, as in HIL-SERL. Cloning raises the due choice above the others."""
        values, losses = critic(features), {}
        choice, toggled, due = batch["grips"].unbind(-1)
        if step.critics:
            assert self.averaged_policy.gripper is not None
            with torch.no_grad():
                later = self._next_features(batch)
                value = self.averaged_policy.gripper(later).gather(-1, critic(later).argmax(-1, keepdim=True))[..., 0]
                reward = batch["reward"][:, None] - self.settings.gripper_penalty * toggled
                target = reward + batch["discount"][:, None] * self._bounded(value)
            losses["gripper_loss"] = (values.gather(-1, choice[..., None])[..., 0] - target).square().mean()
        if step.clone:
            count = step.demo_count
            losses["gripper_clone_loss"] = self.settings.clone_weight * self._grip_nll(values[:count], due[:count])
        return losses

    def _grip_nll(self, values: Tensor, due: Tensor) -> Tensor:
        return _GRIP_CLONING * F.cross_entropy(values.flatten(0, 1) / _GRIP_GAP, due.flatten())

    def _clone_loss(self, features: Tensor, action: Tensor) -> Tensor:
        """Also trains the encoder: an operator's action says where the goal is long before a reward does."""
        return self.settings.clone_weight * (self.policy.actor.mode(features) - action).square().sum(-1).mean()

    def _goal_loss(self, predicted: Tensor, to_goal: Tensor, weight: Tensor | float = 1.0) -> Tensor:
        """Where a successful episode grasped, let go or ended is a label for each of its frames, and it comes free."""
        label = to_goal / self.policy.encoder.goal_scale
        return ((predicted - label.nan_to_num()).abs() * label.isfinite() * weight).mean()

    def _actor_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        features = features.detach()  # an actor that may bend the shared features learns to fool the critics
        action, log_probability = self.policy.actor.sample(features, batch["noise"])
        value = self._value_of(action, features, batch)
        entropy, temperature = -log_probability.mean(), self.log_temperature.detach().exp()
        return {
            "actor_loss": -value - temperature * entropy,
            "temperature_loss": self.log_temperature * (entropy.detach() - self._target_entropy),
            "entropy": entropy,
            "temperature": temperature,
        }

    def _value_of(self, action: Tensor, features: Tensor, batch: Tensors) -> Tensor:
        """A scalar whose gradient reaches the actions, and leaves the critics alone."""
        frozen = {name: value.detach() for name, value in self.critics.named_parameters()}
        seen = self._for_critics(features, batch["privileged"])
        return self._actor_value(torch.func.functional_call(self.critics, frozen, (seen, self._unit(action))))

    def _actor_value(self, values: Tensor) -> Tensor:
        """What the actor raises, of the critics' `values` (E, B)."""
        return values.mean()


def to_arrays(tensors: Tensors) -> dict[str, NDArray]:
    """Copies on the host, which later updates cannot change."""
    return {name: np.array(value.detach().cpu().numpy(), order="C") for name, value in tensors.items()}
