"""The networks and losses of the RL-100 pipeline (Lei et al., 2025). `learner` says when each is trained."""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from robot_rl.core.spec import Spec
from robot_rl.learning.agents.offline import expectile_loss
from robot_rl.learning.agents.rl100.schedule import Kind
from robot_rl.learning.agents.sac import Agent, Step, Tensors
from robot_rl.learning.networks.diffusion import Denoiser
from robot_rl.learning.networks.layers import EnsembleLinear, perceptron
from robot_rl.learning.settings import AgentSettings

_MODELS, _MODEL_WIDTH = 5, 128
_HORIZON = 20  # control steps
_CLIP = 0.2
_FEATURE_BLUR = 0.05  # so that the student also follows its teacher a little beside the data


@dataclass(frozen=True)
class StageStep(Step):
    """An update in one stage of the pipeline."""

    kind: Kind


class Dynamics(nn.Module):
    """An ensemble that predicts what a chunk of actions leads to, in the encoder's features."""

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            EnsembleLinear(_MODELS, features + actions, _MODEL_WIDTH), nn.SiLU(),
            EnsembleLinear(_MODELS, _MODEL_WIDTH, _MODEL_WIDTH), nn.SiLU(),
            EnsembleLinear(_MODELS, _MODEL_WIDTH, features + 2),
        )  # fmt: skip

    def forward(self, features: Tensor, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The next features (B, F), the reward, and the logit of the episode's end. The models share the rows."""
        inputs = torch.cat([features, action], dim=1)
        padded = nn.functional.pad(inputs, (0, 0, 0, -len(inputs) % _MODELS))
        outputs = self.layers(padded.view(_MODELS, -1, inputs.shape[1])).flatten(0, 1)[: len(inputs)].float()
        return features + outputs[:, 2:], outputs[:, 0], outputs[:, 1]


class Rl100(Agent):
    """`policy` is the candidate, and `reference` the last accepted one, which drives the robot.

    Only cloning trains the encoder. The other stages' batches hold its `features` and `next_features`.
    """

    best_score: Tensor

    def __init__(self, spec: Spec, settings: AgentSettings, backbone_size: int = 0) -> None:
        super().__init__(spec, settings, backbone_size)
        network, features = settings.network, self.policy.encoder.size
        actions = network.chunk * len(spec.axis_columns)
        self.reference = copy.deepcopy(self.policy).requires_grad_(False)
        self.value = perceptron(features, network.hidden, 1)
        self.dynamics = Dynamics(features, actions)
        self.student = Denoiser(features, network.hidden, actions, steps=1)
        self.register_buffer("best_score", torch.tensor(0.0))
        self.draws = {"chain_noise": (network.denoising_steps + 1, actions), "blur": (features,)}

    def losses(self, batch: Tensors, step: Step) -> Tensors:
        assert isinstance(step, StageStep)
        if step.kind == "clone":
            return self._cloning_losses(batch, step)
        stages = {
            "value": self._value_losses,
            "offline": self._offline_losses,
            "online": self._online_losses,
            "distil": self._distil_losses,
        }
        return stages[step.kind](batch["features"], batch)

    @torch.no_grad()
    def estimate(self, actor: nn.Module, features: Tensor) -> float:
        """Uni-O4's score of an actor: the mean value along its rollouts through the models, from these `features`.

        A rollout that has ended goes on counting with its last reward, so that an early success scores the most.
        """
        assert isinstance(actor, Denoiser)
        low, high = features.amin(0), features.amax(0)
        alive, banked, scores = features.new_ones(len(features)), features.new_zeros(len(features)), []
        for _ in range(-(-_HORIZON // self.settings.network.chunk)):
            action = actor.mode(features)
            scores.append(banked + alive * self._bounded(self.critics(features, action).amin(0)))
            features, reward, ends = self.dynamics(features, action)
            # The models' reward is an average over going on and ending, so it already holds the chance of the end.
            banked, alive = banked + alive * self._bounded(reward), alive * (-ends).sigmoid()
            features = features.clamp(low, high)  # beyond the data, the models run away
        return float(torch.stack(scores).mean())

    def _cloning_losses(self, batch: Tensors, step: Step) -> Tensors:
        features, goal = self.policy.encoder.with_goal(batch["images"], batch["state"])
        losses = {
            "clone_loss": self.settings.clone_weight * self._sampler.loss(features, batch["action"], batch["noise"])
        }
        if goal is not None:
            losses["goal_loss"] = self._goal_loss(goal, batch["to_goal"])
        if self.policy.gripper is not None:
            losses |= self._gripper_losses(self.policy.gripper, features, batch, step)
        return losses

    def _value_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        """IQL's critics, and the models."""
        action, later = batch["action"], batch["next_features"]
        with torch.no_grad():
            target = batch["reward"] + batch["discount"] * self._bounded(self._value(later))
        advantage = self.target_critics(features, action).amin(0) - self._value(features)
        predicted, reward, ends = self.dynamics(features, action)
        ending_loss = nn.functional.binary_cross_entropy_with_logits(ends, (batch["discount"] == 0).float())
        return {
            "critic_loss": self.critics.loss(features, action, target),
            "value_loss": expectile_loss(advantage, self.settings.offline.expectile),
            "model_loss": (predicted - later).square().mean()
            + (reward - batch["reward"]).square().mean()
            + ending_loss,
            "q": target.mean(),
        }

    def _offline_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        with torch.no_grad():
            chain = self._accepted.chain(features, batch["chain_noise"])
            advantage = self.critics(features, chain[:, -1].clamp(-1, 1)).amin(0) - self._value(features)
        return self._clipped_losses(features, chain, advantage)

    def _online_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        value_loss = (self._value(features) - batch["to_go"]).square().mean()
        return self._clipped_losses(features, batch["chain"], batch["advantage"]) | {"value_loss": value_loss}

    def _clipped_losses(self, features: Tensor, chain: Tensor, advantage: Tensor) -> Tensors:
        """PPO over the denoising steps, which all share their action's advantage."""
        with torch.no_grad():
            before = self._accepted.log_densities(features, chain)
            advantage = ((advantage - advantage.mean()) / (advantage.std() + 1e-6))[:, None]
        ratio = (self._sampler.log_densities(features, chain) - before).clamp(max=5).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage)
        return {"actor_loss": -gain.mean(), "clipped": ((ratio - 1).abs() > _CLIP).float().mean()}

    def _distil_losses(self, features: Tensor, batch: Tensors) -> Tensors:
        """The student jumps to where the sampler's steps lead. Every other row has the start that is deployed."""
        start = batch["noise"] * (torch.arange(len(features), device=features.device) % 2)[:, None]
        features = features + _FEATURE_BLUR * batch["blur"]
        with torch.no_grad():
            target = self._accepted.mode(features, start)
        return {"distil_loss": (self.student.mode(features, start) - target).square().sum(-1).mean()}

    def _value(self, features: Tensor) -> Tensor:
        return self.value(features)[:, 0].float()

    @property
    def _sampler(self) -> Denoiser:
        assert isinstance(self.policy.actor, Denoiser)
        return self.policy.actor

    @property
    def _accepted(self) -> Denoiser:
        assert isinstance(self.reference.actor, Denoiser)
        return self.reference.actor
