"""The default agent's encoder, which learns from hindsight where the tool is to go."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.control.action import FULLY_OPEN
from robot_rl.core.spec import Spec
from robot_rl.data.replay.options import HORIZONS, LANDMARKS
from robot_rl.learning.networks.encoders import MAX_INPUT, ZOOM, physical_scales
from robot_rl.learning.networks.gym_roles import find_places, find_speeds
from robot_rl.learning.networks.perception import Perception
from robot_rl.learning.settings import NetworkSettings

_SCENE_FEATURES = 16
_MIN_SPREAD = 0.02  # of a Gymnasium state's entry: one that never moved in the demos must not blow up later
# Noise on the clone's inputs while it learns, in their own scales. What tells 20 demos apart, or lets it repeat its
# last motion, is blurred, and the offsets are not.
_SCENE_BLUR, _POSE_BLUR, _TWIST_BLUR, _WRENCH_BLUR, _GYM_STATE_BLUR, _MOTION_BLUR = 0.3, 1.0, 0.5, 0.1, 0.2, 0.3
_SETTLING = 2.0  # an action goes on moving the robot after its own step
_PLACE_UNIT = 3.0  # in large actions, as an arm's is in full ones
_MAX_SPREAD = 2.0  # of a place, in its units, so that it is seldom clamped


class HindsightEncoder(nn.Module):
    """The scaled state, a few features of the scene, and the predicted offsets to the landmarks, side by side.

    Without cameras it is the scaled state alone. A residual's state and features both end with its base's action.
    """

    state_centre: Tensor
    state_scale: Tensor
    blur: Tensor
    """(size,): the standard deviations of the noise that keeps a clone from learning its demos by heart."""
    response: Tensor
    shown: Tensor
    """(S,): 0 for the entries of the state that it leaves out, and else 1."""
    _poses: Tensor

    def __init__(self, spec: Spec, settings: NetworkSettings, backbone_size: int) -> None:
        super().__init__()
        self._is_gym = bool(spec.outside)
        self.register_buffer("state_centre", torch.zeros(spec.state_size))
        self.register_buffer("state_scale", physical_scales(spec))
        self.register_buffer("shown", torch.ones(spec.state_size))
        poses = [column for _, columns in spec.layout for column in range(columns.pose.start, columns.pose.stop)]
        self.register_buffer("_poses", torch.tensor(poses or range(spec.state_size)), persistent=False)
        # How far a unit of each action moves the tool, in `goal_scale`. A wrench moves it nowhere that is known.
        moves = [0.0 if arm.wrench else 1 / 3 for arm, _ in spec.layout for _ in range(6)]
        response = torch.diag(torch.tensor(moves)) if moves else torch.zeros(spec.action_size, spec.state_size)
        self.register_buffer("response", response)
        self._motion = spec.motion_columns
        self.images = Perception(spec, settings, backbone_size) if spec.cameras else None
        blur = torch.zeros(spec.state_size)
        if self.images is not None:
            # The fingers and the way that the task runs say which stage it is in.
            self._stages = spec.stage_columns
            seen, width = self.images.size, LANDMARKS * len(self._poses)
            self.offsets = nn.Linear(seen, width << len(self._stages))
            self.scene = nn.Linear(seen, _SCENE_FEATURES)
            self.own_place = nn.Parameter(torch.zeros(LANDMARKS, len(self._poses)))
            offsets = torch.tensor([0.0] * (LANDMARKS - len(HORIZONS)) + [_MOTION_BLUR] * len(HORIZONS))
            offsets = offsets.repeat_interleave(len(self._poses))
            blur = torch.cat([_state_blur(spec), torch.full((_SCENE_FEATURES,), _SCENE_BLUR), offsets, 3 * offsets])
        self._base_size = spec.action_size if settings.residual else 0
        blur = F.pad(blur, (0, self._base_size))
        self.register_buffer("blur", blur)
        self.size = len(blur)

    @property
    def goal_scale(self) -> Tensor:
        """The units of the predicted offsets."""
        return self.state_scale[self._poses].repeat(LANDMARKS)

    def calibrate(self, states: Tensor, actions: Tensor, next_states: Tensor, large: Tensor) -> None:
        """Learn a Gymnasium state's scales and roles from the demos' N steps. `large` (A,) is a large action."""
        states, next_states = (each[:, : len(self.state_scale)] for each in (states, next_states))
        self.state_centre.copy_(states.mean(0))
        self.state_scale.copy_(states.std(0, correction=0).clamp(min=_MIN_SPREAD))
        if self.images is None:
            return
        places = find_places(states, actions[:, self._motion], next_states)
        for place in places:
            unit = _PLACE_UNIT * abs(place.gain) * large[self._motion].max()
            self.state_scale[place.entry] = unit = unit.maximum(states[:, place.entry].std() / _MAX_SPREAD)
            self.response[self._motion[place.axis], place.entry] = _SETTLING * place.gain / unit
            self.blur[place.entry] = _POSE_BLUR
        if places:  # the speeds then tell only of the last action, which a clone would learn to repeat
            self.shown.copy_(~find_speeds(states, next_states))

    def forward(self, images: Tensor, state: Tensor) -> Tensor:
        """Views (cameras, B, ...) and (B, S) to (B, size)."""
        return self.with_goal(images, state)[0]

    def with_goal(self, images: Tensor, state: Tensor) -> tuple[Tensor, Tensor | None]:
        """The features, and the predicted offsets (B, `LANDMARKS` x P) in `goal_scale`."""
        state, base_action = state.split([len(self.state_scale), self._base_size], dim=1)
        scaled = self.scaled(state)
        if self.images is None:
            return torch.cat([scaled, base_action], dim=1), None
        seen = self.images(images)
        offsets = self.offsets(seen).float()
        for column in self._stages:
            off, on = offsets.chunk(2, dim=1)
            offsets = torch.where(state[:, column, None] > FULLY_OPEN, on, off)
        if self._is_gym:
            # A fixed camera shows where a thing is, and the robot knows better where it is itself.
            offsets = (offsets - (5 * self.own_place * scaled[:, None]).flatten(1)) * self.shown.repeat(LANDMARKS)
        # The second copy spreads out the last millimetres, where the action must change the most.
        known = offsets.detach()
        scene = self.scene(seen).float().tanh()
        return torch.cat([scaled, scene, known, (ZOOM * known).tanh(), base_action], dim=1), offsets

    def displaced(self, features: Tensor, move: Tensor) -> Tensor:
        """The features that it would give had the tool made one more `move`, (B, A) in actions."""
        if self.images is None:
            return features
        width = LANDMARKS * len(self._poses)
        before = self.size - 2 * width - self._base_size
        others, offsets, _, base_action = features.split([before, width, width, self._base_size], dim=1)
        offsets = offsets - (move @ self.response).repeat(1, LANDMARKS)
        return torch.cat([others, offsets, (ZOOM * offsets).tanh(), base_action], dim=1)

    def scaled(self, state: Tensor) -> Tensor:
        return ((state - self.state_centre) / self.state_scale).clamp(-MAX_INPUT, MAX_INPUT) * self.shown


def _state_blur(spec: Spec) -> Tensor:
    if spec.outside:
        return torch.full((spec.state_size,), _GYM_STATE_BLUR)
    blur = torch.zeros(spec.state_size)
    for _, columns in spec.layout:
        first = columns.pose.start
        blur[first : first + 18] = torch.tensor([_POSE_BLUR, _TWIST_BLUR, _WRENCH_BLUR]).repeat_interleave(6)
    return blur
