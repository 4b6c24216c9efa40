"""The critic ensemble, and the policy's network as a whole."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.networks.actors import Actor, AnchoredActor, AnchoredResidualActor, ResidualActor, base_columns
from robot_rl.learning.networks.diffusion import Denoiser
from robot_rl.learning.networks.encoders import Encoder
from robot_rl.learning.networks.hindsight import HindsightEncoder
from robot_rl.learning.networks.layers import EnsembleLinear, two_layers
from robot_rl.learning.settings import NetworkSettings

_BASE_GRIP_LEAD = 2.0  # in logits
_BLUR = 0.75  # bin widths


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
        self._reach, self._base_axes = settings.residual, base_columns(size, spec).tolist()
        self._chunk, self._base_grips = settings.chunk, [column - spec.action_size for column in spec.grip_columns]
        self._order = torch.tensor(spec.axis_columns + spec.grip_columns).argsort().tolist()

    def calibrate(self, states: Tensor, actions: Tensor, next_states: Tensor) -> None:
        """Fit the default's networks to the demos' N steps. An arm's scales are physical, and stay."""
        if isinstance(self.actor, AnchoredActor):
            self.actor.calibrate(states, actions, next_states)
            if self._is_gym:
                self.encoder.calibrate(states, actions, next_states, self.actor.scale)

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
