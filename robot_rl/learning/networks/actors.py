"""The actors, which turn the encoder's features into an action's axes."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.core.spec import Spec
from robot_rl.learning.networks.gym_roles import continues, find_levels
from robot_rl.learning.networks.layers import two_layers

_LOG_STD_RANGE = (-4.0, 0.5)
_MIN_ACTION_SCALE = 0.1
_MAX_STRETCH = 2.5
_BREAKAWAY, _STILL = 3.0, 0.05  # times the push, below this share of a full action's speed
_MAX_BASE = 0.9  # beyond it the tanh is too flat for a clone to take the base's action back
_NOISE = 0.125  # of a large action
_MAX_SEARCH, _SEARCH_BY = 7.0, 1.5  # times the noise, by this many times a demo's steps
_PRESS = 0.25  # of the way from holding to a press: presses are few, so their mean is weak
_MAX_LEVEL = 0.9999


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

    def search(self, step: int) -> float:
        """How many times its usual noise this step of an exploring episode gets."""
        return 1.0


class ResidualActor(Actor):
    """Adds at most `scale` to each axis of the base's action, with which the features end. At first it adds nothing."""

    _base_axes: Tensor

    def __init__(self, inputs: int, hidden: int, spec: Spec, scale: float) -> None:
        super().__init__(inputs, hidden, len(spec.axis_columns))
        nn.init.zeros_(self.head.weight)
        self._scale = scale
        self.register_buffer("_base_axes", base_columns(inputs, spec), persistent=False)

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

    The mean of pushes both ways is weaker than any of them, and often too weak for an arm's friction. So the clone also
    learns how hard the operator pushed along each axis, and stretches its mean action towards that. A tool that stands
    still is pushed harder yet, since static friction would else hold it, and its action with it, for good.

    Its noise is fixed. SAC would widen it wherever the critics are flat, until no exploring episode succeeds.
    """

    scale: Tensor
    """(A,): the size of a large action in the demos, from which its outputs and its noise take their own."""
    demo_steps: Tensor
    """The mean length of a demo; 0 without any."""
    continuous: Tensor
    """(A,): 0 for a Gymnasium environment's gripper, which is a switch and gets no noise or correction. Else 1."""
    levels: Tensor
    """(3,): that switch's values, before the tanh."""
    thresholds: Tensor
    """(2,): the mean actions that lie between them."""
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
        self.register_buffer("demo_steps", torch.zeros(()))
        self.register_buffer("continuous", torch.ones(actions))
        self.register_buffer("levels", torch.zeros(3))
        self.register_buffer("thresholds", torch.zeros(2))
        self._is_gym, self._may_switch = bool(spec.outside), spec.ends_with_gripper
        speeds = torch.zeros(inputs, actions)
        for number, (arm, columns) in enumerate(spec.layout):
            if not arm.wrench:  # the features begin with the state, in which the twist follows the pose
                speeds[columns.pose.stop : columns.pose.stop + 3, 6 * number : 6 * number + 6] = 1
        self.register_buffer("_speeds", speeds, persistent=False)

    def calibrate(self, states: Tensor, actions: Tensor, next_states: Tensor) -> None:
        """Take the demos' length, and a Gymnasium environment's sizes of action and its gripper, from their N steps."""
        self.demo_steps.copy_(len(states) / (1 + (~continues(states, next_states)).sum()))
        if self._is_gym:
            self.scale.copy_((2 * actions.square().mean(0).sqrt()).clamp(_MIN_ACTION_SCALE, 1))
        if self._may_switch and (levels := find_levels(actions[:, -1])) is not None:
            self.continuous[-1], self.scale[-1] = 0, 1
            self.levels.copy_(levels[[0, 1, -1]].clamp(-_MAX_LEVEL, _MAX_LEVEL).atanh())
            holds = len(levels) == len(self.levels)
            self.thresholds.copy_(levels[1].lerp(levels[::2], _PRESS) if holds else levels.mean())

    def search(self, step: int) -> float:
        """An episode that lasts longer than the demos is likely stuck, and has less to lose. Without demos none is."""
        if not self.demo_steps:
            return 1.0
        late = (step / float(self.demo_steps) - 1) / (_SEARCH_BY - 1)
        return 1 + (_MAX_SEARCH - 1) * min(max(late, 0), 1)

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
        mean, stretch = self._mean_and_stretch(features)
        push = self.scale * mean * stretch
        level = self.levels[(push[:, -1:].tanh() > self.thresholds).sum(1, keepdim=True)]
        return torch.where(self.continuous > 0, push, level)

    def unstretched(self, features: Tensor, action: Tensor) -> Tensor:
        """The mean (B, A) that would give this `action`. Its own actions, cloned as they are, would grow each round."""
        if self._is_gym:
            return action
        return (action.clamp(-_MAX_LEVEL, _MAX_LEVEL).atanh() / self._mean_and_stretch(features)[1]).tanh()

    @torch.no_grad()
    def _mean_and_stretch(self, features: Tensor) -> tuple[Tensor, Tensor]:
        mean, size = self._cloned_push(features)
        if self._is_gym:  # its robots follow their targets closely, and a stretched action overshoots
            return mean, torch.ones_like(mean)
        stillness = self._speeds.amax(0) * torch.exp(-(features.float() / _STILL).square() @ self._speeds)
        return mean, (size / (mean.abs() + 1e-8)).clamp(1, _MAX_STRETCH) * (1 + (_BREAKAWAY - 1) * stillness)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        correction = super().forward(features)[0]
        log_std = (_NOISE * self.scale).log().expand_as(correction)
        return self.cloned(features) + self.continuous * self.scale * correction, log_std

    def sample(self, features: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probabilities are those of actions in `scale`."""
        action, log_probability = super().sample(features, self.continuous * noise)
        return action, log_probability + self.scale.log().sum()


class AnchoredResidualActor(AnchoredActor):
    """Its clone learns what to add to the base's action, with which the features end."""

    _base_axes: Tensor

    def __init__(self, inputs: int, hidden: int, spec: Spec) -> None:
        super().__init__(inputs, hidden, spec)
        self._may_switch = False  # at first it must act just as its base does
        for parameter in self.clone[-1].parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("_base_axes", base_columns(inputs, spec), persistent=False)

    def _cloned_push(self, features: Tensor) -> tuple[Tensor, Tensor]:
        mean, size = super()._cloned_push(features)
        base = features[:, self._base_axes].float().clamp(-_MAX_BASE, _MAX_BASE)
        push = ((1 + base) / (1 - base)).log() / (2 * self.scale)  # the inverse of the tanh, which ONNX export lacks
        return push + mean, push.abs() + size


def base_columns(inputs: int, spec: Spec) -> Tensor:
    """Where a residual's features hold the axes of its base's action."""
    return torch.tensor(spec.axis_columns) + inputs - spec.action_size
