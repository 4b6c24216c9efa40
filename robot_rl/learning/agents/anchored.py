"""The default agent: a clone that keeps learning from what works, and a correction that the critics must pay for."""

import torch
from torch import Tensor
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.data.replay.grips import HOLD
from robot_rl.learning.agents.forces import ForceConstraint
from robot_rl.learning.agents.sac import Agent, Step, Tensors
from robot_rl.learning.settings import AgentSettings

_CLONING, _GRIP_CLONING = 0.1, 0.02  # the losses' weights, which matter where they share the encoder
_PRESS_EMPHASIS = 3.0  # presses are few
_SLIP = 0.2  # of a large action
_FIRMNESS = 0.75  # the expectile of the operator's pushes that the clone makes
_MAX_CLONED = 0.98  # at 1 the tanh's input would grow without end, and no correction could move it


class Anchored(Agent):
    """The action is the clone's plus a correction, whose size costs `clone_weight` in every state.

    So the policy leaves the clone only as far as the critics' slope is steep, and the clone follows it only where
    that ended in success. The gripper is cloned alone.
    """

    def __init__(self, spec: Spec, settings: AgentSettings, backbone_size: int = 0) -> None:
        super().__init__(spec, settings, backbone_size)
        size, axes = self.policy.encoder.size, len(spec.axis_columns)
        self.forces = ForceConstraint(size, axes) if spec.arms and settings.reinforce else None
        self.draws = {"blur": (size,), "slip": (axes,), "slip_size": (1,)}

    def losses(self, batch: Tensors, step: Step) -> Tensors:
        # The encoder's gradient is half of an update's cost, so it is taken only on the actor's turns.
        trains_policy = step.clone or step.improve
        with torch.set_grad_enabled(trains_policy):
            features, offsets = self.policy.encoder.with_goal(batch["images"], batch["state"])
        losses: Tensors = {}
        imitated = batch["imitated"] * batch["weight"]
        if self.forces is not None:
            losses, excess = self.forces.losses(features.detach(), batch, self.force_limit)
            batch = {**batch, "reward": batch["reward"] - self.settings.takeover_penalty * excess}
            imitated[step.demo_count :] *= 1 - excess[step.demo_count :]
        if step.critics:
            losses |= self._critic_losses(features, batch)
        if not trains_policy:
            return losses
        if offsets is not None:
            losses["goal_loss"] = self._goal_loss(offsets, batch["to_goal"], batch["weight"][:, None])
        losses |= self._imitation_losses(features, batch, imitated, step.demo_count)
        if step.improve:
            losses |= self._correction_losses(features.detach(), batch)
        return losses

    def _unit(self, action: Tensor) -> Tensor:
        return action / self.policy.actor.scale

    def _imitation_losses(self, features: Tensor, batch: Tensors, weights: Tensor, demo_count: int) -> Tensors:
        actor, weights = self.policy.actor, weights / weights.sum().clamp(min=1)
        encoder, example = self.policy.encoder, batch["example"]
        action = torch.where(batch["demonstrated"][:, None], example, actor.unstretched(features, example))
        blur = encoder.blur * batch["blur"]
        # Each example is also shown from a little to the side of its path, with the action that steers back.
        slip = _SLIP * batch["slip"] * batch["slip_size"] * actor.scale * (encoder.response.abs().sum(1) > 0)
        along = F.normalize(action, dim=1)
        slip = slip - along * (slip * along).sum(1, keepdim=True)
        target = (action - slip).clamp(-_MAX_CLONED, _MAX_CLONED)
        mean, size = actor.estimates(encoder.displaced(features, slip) + blur)
        error = (mean - target) / actor.scale
        features = features + blur
        losses = {"clone_loss": _CLONING * (weights * error.square().sum(-1)).sum()}
        # From the operator alone, or exploration noise would enlarge the actions round after round.
        short = ((target.abs() - size) / actor.scale)[:demo_count]
        expectile = torch.where(short > 0, _FIRMNESS, 1 - _FIRMNESS) * short.square()
        losses["size_loss"] = _CLONING * (weights[:demo_count, None] * expectile).sum()
        if self.policy.gripper is not None:
            # From the operator alone too: a press is due a little before it came, so its own would creep ever earlier.
            # A residual must also learn where its base is right, which the operator never shows.
            count = len(features) if self.settings.network.residual else demo_count
            due, choices = batch["grips"][:count, :, 2], self.policy.gripper(features[:count])
            nll = F.cross_entropy(choices.transpose(1, 2), due, reduction="none")
            emphasis = torch.where(due == HOLD, 1.0, _PRESS_EMPHASIS)
            losses["gripper_clone_loss"] = _GRIP_CLONING * (weights[:count, None] * emphasis * nll).sum()
        return losses

    def _correction_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        actor = self.policy.actor
        action = actor.mode(features)
        losses = {"actor_loss": -self._value_of(action, features, batch)}
        departure = ((action - actor.cloned(features).tanh()) / actor.scale).square().sum(-1).mean()
        losses["anchor_loss"] = self.settings.clone_weight * departure
        if self.forces is not None:
            losses["gentleness_loss"] = self.forces.penalty(features, action, self.force_limit)
        return losses
