"""The actor and the critic ensemble."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.networks.diffusion import Denoiser
from robot_rl.learning.networks.encoders import Encoder
from robot_rl.learning.networks.hindsight import HindsightEncoder
from robot_rl.learning.networks.layers import EnsembleLinear, two_layers
from robot_rl.learning.settings import NetworkSettings

_LOG_STD_RANGE = (-4.0, 0.5)
_MIN_ACTION_SCALE = 0.1
_MAX_STRETCH = 2.5
_BREAKAWAY, _STILL = 3.0, 0.05  # times the push, below this share of a full action's speed
_MAX_BASE = 0.9  # beyond it the tanh is too flat for a clone to take the base's action back
_BASE_GRIP_LEAD = 2.0  # in logits
_BLUR = 0.75  # bin widths


class Actor(nn.Module):
    """A tanh-squashed Gaussian over actions."""

    def __init__(self, inputs: int, hidden: int, actions: int) -> None:
        super().__init__()
        self.body = two_layers(inputs, hidden)
        self.head = nn.Linear(hidden, 2 * actions)
        # A new policy makes small moves around zero.
        self.head.weight.data *= 0.1
        nn.init.zeros_(self.head.bias)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log of the standard deviation, each (B, A), before the tanh."""
        mean, spread = self.head(self.body(features)).float().chunk(2, dim=-1)
        low, high = _LOG_STD_RANGE
        return mean, low + (high - low) * spread.sigmoid()

    def mode(self, features: Tensor) -> Tensor:
        """The most likely actions, (B, A)."""
        return self(features)[0].tanh()

    def sample(self, features: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Actions (B, A) and their log-probabilities (B,), from standard normal `noise` (B, A)."""
        mean, log_std = self(features)
        raw = mean + noise * log_std.exp()
        gaussian = -0.5 * noise.square() - log_std - 0.5 * math.log(2 * math.pi)
        squash = 2 * (math.log(2) - raw - F.softplus(-2 * raw))  # log(1 - tanh²), without cancellation
        return raw.tanh(), (gaussian - squash).sum(-1)


class ResidualActor(Actor):
    """Adds at most `scale` to each axis of the base's action, with which the features end. At first it adds nothing."""

    _base_axes: Tensor

    def __init__(self, inputs: int, hidden: int, spec: Spec, scale: float) -> None:
        super().__init__(inputs, hidden, len(spec.axis_columns))
        nn.init.zeros_(self.head.weight)
        self._scale = scale
        self.register_buffer("_base_axes", _base_columns(inputs, spec), persistent=False)

    def mode(self, features: Tensor) -> Tensor:
        return self._added(features, super().mode(features))

    def sample(self, features: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probabilities are the correction's."""
        correction, log_probability = super().sample(features, noise)
        return self._added(features, correction), log_probability

    def _added(self, features: Tensor, correction: Tensor) -> Tensor:
        action = features[:, self._base_axes] + self._scale * correction
        # The gradient passes the limit: else nothing could bring back an action that lies beyond it.
        return action + (action.clamp(-1, 1) - action).detach()


class AnchoredActor(Actor):
    """A clone, and a correction to it before the tanh. At first it corrects nothing.

    The mean of pushes both ways is weaker than any of them, and often too weak for friction. So the clone also learns
    how hard the operator pushed along each axis, and stretches its mean action towards that. A tool that stands
    still is pushed harder yet, since static friction would else hold it, and its action with it, for good.
    """

    scale: Tensor
    """(A,): the size of a large action in the demos, from which its outputs and its noise take their own."""
    _speeds: Tensor
    """(inputs, A): 1 where a feature is part of the linear speed of the tool that an axis moves."""

    def __init__(self, inputs: int, hidden: int, spec: Spec) -> None:
        actions = len(spec.axis_columns)
        super().__init__(inputs, hidden, actions)
        nn.init.zeros_(self.head.weight)
        output = nn.Linear(hidden, 2 * actions)
        output.weight.data *= 0.1
        self.clone = two_layers(inputs, hidden).append(output)
        self.register_buffer("scale", torch.ones(actions))
        speeds = torch.zeros(inputs, actions)
        for number, (arm, columns) in enumerate(spec.layout):
            if not arm.wrench:  # the features begin with the state, in which the twist follows the pose
                speeds[columns.pose.stop : columns.pose.stop + 3, 6 * number : 6 * number + 6] = 1
        self.register_buffer("_speeds", speeds, persistent=False)

    def _cloned_push(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """`estimates`, before the tanh and in units of `scale`."""
        mean, size = self.clone(features).float().chunk(2, dim=1)
        return mean, size

    def estimates(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """What the clone learns: the mean action and its usual size on each axis, both (B, A)."""
        mean, size = self._cloned_push(features)
        return (self.scale * mean).tanh(), (self.scale * size).tanh()

    def cloned(self, features: Tensor) -> Tensor:
        """The clone's own actions (B, A), before the tanh. No gradient passes."""
        mean, size = (each.detach() for each in self._cloned_push(features))
        limit = torch.maximum(size, mean.abs())
        stretched = torch.maximum(torch.minimum(_MAX_STRETCH * mean, limit), -limit)
        stillness = self._speeds.amax(0) * torch.exp(-(features.detach().float() / _STILL).square() @ self._speeds)
        return self.scale * stretched * (1 + (_BREAKAWAY - 1) * stillness)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        correction, log_std = super().forward(features)
        return self.cloned(features) + self.scale * correction, log_std + self.scale.log()

    def sample(self, features: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probabilities are those of actions in `scale`."""
        action, log_probability = super().sample(features, noise)
        return action, log_probability + self.scale.log().sum()


class AnchoredResidualActor(AnchoredActor):
    """Its clone learns what to add to the base's action, with which the features end."""

    _base_axes: Tensor

    def __init__(self, inputs: int, hidden: int, spec: Spec) -> None:
        super().__init__(inputs, hidden, spec)
        for parameter in self.clone[-1].parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("_base_axes", _base_columns(inputs, spec), persistent=False)

    def _cloned_push(self, features: Tensor) -> tuple[Tensor, Tensor]:
        mean, size = super()._cloned_push(features)
        base = features[:, self._base_axes].float().clamp(-_MAX_BASE, _MAX_BASE)
        push = ((1 + base) / (1 - base)).log() / (2 * self.scale)  # the inverse of the tanh, which ONNX export lacks
        return push + mean, push.abs() + size


class Critics(nn.Module):
    """An ensemble of Q functions. LayerNorm bounds their values for actions far from the data."""

    def __init__(self, members: int, inputs: int, hidden: int, outputs: int = 1) -> None:
        super().__init__()
        self.members = members
        norm = nn.LayerNorm(hidden, elementwise_affine=False)
        self.layers = nn.Sequential(
            EnsembleLinear(members, inputs, hidden), norm, nn.ReLU(inplace=True),
            EnsembleLinear(members, hidden, hidden), norm, nn.ReLU(inplace=True),
            EnsembleLinear(members, hidden, outputs),
        )  # fmt: skip

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        """Values of shape (E, B)."""
        return self._outputs(features, action).squeeze(-1)

    def loss(self, features: Tensor, action: Tensor, target: Tensor) -> Tensor:
        """How far the values are from `target` (B,)."""
        return (self(features, action) - target).square().mean()

    def _outputs(self, features: Tensor, action: Tensor) -> Tensor:
        return self.layers(torch.cat([features, action], dim=1).expand(self.members, -1, -1)).float()


class BinnedCritics(Critics):
    """HL-Gauss (Farebrother et al., 2024): a value is the mean of a histogram, fitted to a blurred target."""

    edges: Tensor

    def __init__(self, members: int, inputs: int, hidden: int, bins: int, low: float, high: float) -> None:
        super().__init__(members, inputs, hidden, bins)
        # Two spare bins at each end, so that the blur does not pull the extreme values inwards.
        self._width, self._range = (high - low) / (bins - 5), (low, high)
        self.register_buffer("edges", low + self._width * (torch.arange(bins + 1) - 2.5), persistent=False)

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        return (self._outputs(features, action).softmax(-1) * (self.edges[1:] - self._width / 2)).sum(-1)

    def loss(self, features: Tensor, action: Tensor, target: Tensor) -> Tensor:
        mass = torch.special.ndtr((self.edges - target.clamp(*self._range)[:, None]) / (_BLUR * self._width)).diff()
        surprise = -self._outputs(features, action).log_softmax(-1)
        # The scale gives the encoder a gradient of about the size that squared error does.
        return self._width * (surprise * (mass / mass.sum(-1, keepdim=True))).sum(-1).mean()


class GripperCritic(nn.Module):
    """HIL-SERL's values of closing, holding and opening, as that of holding and what each press adds to it."""

    def __init__(self, inputs: int, hidden: int, grippers: int) -> None:
        super().__init__()
        self.body, self.head = two_layers(inputs, hidden), nn.Linear(hidden, 3 * grippers)
        # A new policy holds.
        self.head.weight.data *= 0.01
        self.head.bias.data = torch.tensor([-0.05, 0.0, -0.05]).repeat(grippers)

    def forward(self, features: Tensor) -> Tensor:
        """(B, grippers, 3)."""
        closing, holding, opening = self.head(self.body(features)).float().reshape(len(features), -1, 3).unbind(-1)
        return torch.stack([holding + closing, holding, holding + opening], dim=-1)


class ResidualGripper(GripperCritic):
    """The base's choices, with which the features end, have a lead that cloning must overcome."""

    def __init__(self, inputs: int, hidden: int, spec: Spec) -> None:
        super().__init__(inputs, hidden, len(spec.grip_columns))
        self._base_grips = [column - spec.action_size for column in spec.grip_columns]

    def forward(self, features: Tensor) -> Tensor:
        grips = features[:, self._base_grips]
        return super().forward(features) + _BASE_GRIP_LEAD * torch.stack([-grips, 1 - grips.abs(), grips], -1).relu()


class PolicyNetwork(nn.Module):
    """The part of the agent that goes to the robot."""

    def __init__(self, spec: Spec, settings: NetworkSettings, backbone_size: int = 0) -> None:
        """With a backbone, it takes the `backbone_size` features of each view in place of its pixels."""
        super().__init__()
        self.encoder: Any = (HindsightEncoder if settings.anchored else Encoder)(spec, settings, backbone_size)
        size = self.encoder.size
        self.actor: Any = _build_actor(spec, settings, size)
        self.gripper, self._is_gym = _build_gripper(spec, settings, size), bool(spec.outside)
        self._reach, self._base_axes = settings.residual, _base_columns(size, spec).tolist()
        self._chunk, self._base_grips = settings.chunk, [column - spec.action_size for column in spec.grip_columns]
        self._order = torch.tensor(spec.axis_columns + spec.grip_columns).argsort().tolist()

    def calibrate(self, states: Tensor, actions: Tensor, next_states: Tensor) -> None:
        """Fit the scales of a Gymnasium environment's networks to the demos' N steps. An arm's are physical."""
        if self._is_gym and isinstance(self.encoder, HindsightEncoder):
            self.encoder.calibrate(states, actions, next_states)
        if self._is_gym and isinstance(self.actor, AnchoredActor):
            self.actor.scale.copy_((2 * actions.square().mean(0).sqrt()).clamp(_MIN_ACTION_SCALE, 1))

    def actions(self, features: Tensor, axes: Tensor) -> Tensor:
        """(chunk, A): the actor's `axes` for a batch of one, with the best grips, or a residual's base's."""
        axes = axes.view(self._chunk, -1)
        if self._reach:
            base = features[:, self._base_axes]
            axes = base + (axes - base).clamp(-self._reach, self._reach)
        if not self._base_grips:
            return axes
        grips = self.gripper(features).argmax(-1).float() - 1 if self.gripper else features[:, self._base_grips]
        return torch.cat([axes, F.pad(grips, (0, 0, 0, self._chunk - 1))], dim=1)[:, self._order]


def _build_actor(spec: Spec, settings: NetworkSettings, inputs: int) -> nn.Module:
    hidden, axes = settings.hidden, len(spec.axis_columns)
    if settings.denoising_steps:
        return Denoiser(inputs, hidden, settings.chunk * axes, settings.denoising_steps)
    if settings.anchored:
        return (AnchoredResidualActor if settings.residual else AnchoredActor)(inputs, hidden, spec)
    return ResidualActor(inputs, hidden, spec, settings.residual) if settings.residual else Actor(inputs, hidden, axes)


def _build_gripper(spec: Spec, settings: NetworkSettings, inputs: int) -> GripperCritic | None:
    """A residual of the goal agent leaves the grippers to its base."""
    if not spec.grip_columns or (settings.residual and not settings.anchored):
        return None
    if settings.residual:
        return ResidualGripper(inputs, settings.hidden, spec)
    return GripperCritic(inputs, settings.hidden, len(spec.grip_columns))


def _base_columns(inputs: int, spec: Spec) -> Tensor:
    """Where a residual's features hold the axes of its base's action."""
    return torch.tensor(spec.axis_columns) + inputs - spec.action_size
