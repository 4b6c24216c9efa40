"""The encoder, which turns an observation into the features that the actor and the critics share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from robot_rl.control.action import FULLY_OPEN
from robot_rl.core.errors import ConfigError
from robot_rl.core.spec import Spec
from robot_rl.learning.networks.layers import EnsembleLinear
from robot_rl.learning.settings import NetworkSettings

ZOOM = 6.0
MAX_INPUT = 5.0
_OPENING_SCALE = 0.25  # of the stroke: fingers on a thin part must differ from empty ones
_MIN_SIDE, _MAX_FEATURE_MAP = 16, 8


class ImageEncoder(nn.Module):
    """Strided convolutions shared by the cameras, then a projection for each."""

    def __init__(self, cameras: int, height: int, width: int, features: int, channels: int) -> None:
        super().__init__()
        if min(height, width) < _MIN_SIDE:
            raise ConfigError(f"An image of {height} by {width} pixels is too small: each side needs {_MIN_SIDE}.")
        self.patches = nn.Conv2d(3, channels, kernel_size=4, stride=4)
        height, width, deeper = height // 4, width // 4, 2 * channels
        self.convolutions = nn.ModuleList()
        while not self.convolutions or (max(height, width) > _MAX_FEATURE_MAP and min(height, width) > 2):
            self.convolutions.append(nn.Conv2d(channels, deeper, kernel_size=3, stride=2))
            height, width, channels = (height - 1) // 2, (width - 1) // 2, deeper
        self.projection = EnsembleLinear(cameras, channels * height * width, features)

    def forward(self, images: Tensor) -> Tensor:
        """Pixels (cameras, B, H, W, 3), from 0 to 255, to (cameras, B, features)."""
        return self.project(self.first_map(images.float().flatten(0, 1)))

    def first_map(self, pixels: Tensor, grey: float = 128) -> Tensor:
        """(N, H, W, 3), whose middle value is `grey`, to (N, channels, H / 4, W / 4)."""
        # The scaling of pixels to ±2 is folded into the weights, which saves two passes over the images.
        weight = self.patches.weight / 64
        bias = self.patches.bias - grey * weight.sum((1, 2, 3))  # type: ignore[operator]
        return F.conv2d(pixels.permute(0, 3, 1, 2), weight, bias, stride=4).relu_()

    def project(self, hidden: Tensor) -> Tensor:
        """The first maps of one camera after another, to (cameras, B, features)."""
        for convolution in self.convolutions:
            hidden = convolution(hidden).relu_()
        cameras, inputs, _ = self.projection.weight.shape
        return self.projection(hidden.permute(0, 2, 3, 1).reshape(cameras, -1, inputs))


class BackboneHead(nn.Module):
    """The trained part behind a frozen backbone: a projection for each camera."""

    def __init__(self, cameras: int, inputs: int, features: int) -> None:
        super().__init__()
        self.projection = EnsembleLinear(cameras, inputs, features)

    def forward(self, encoded: Tensor) -> Tensor:
        """(cameras, B, inputs) to (cameras, B, features)."""
        # Adam moves every weight alike, so a layer this wide would otherwise jump at each update.
        return self.projection(F.layer_norm(encoded.float(), (self.projection.weight.shape[1],))) / 4


def image_encoder(spec: Spec, settings: NetworkSettings, backbone_size: int) -> ImageEncoder | BackboneHead | None:
    """From each view's pixels, or its backbone's features, to (cameras, B, features). None without cameras."""
    if not spec.cameras:
        return None
    if backbone_size:
        return BackboneHead(len(spec.cameras), backbone_size, settings.features)
    return ImageEncoder(len(spec.cameras), *spec.view_shape[:2], settings.features, settings.channels)


def physical_scales(spec: Spec) -> Tensor:
    """(S,): the state's units. Not statistics: a value that never moved in the demos must not blow up later."""
    scales = []
    for arm, _ in spec.layout:
        step = (arm.action_scale.translation, arm.action_scale.rotation)
        triples = [3 * step[0], 3 * step[1], step[0] * spec.rate_hz, step[1] * spec.rate_hz, 10.0, 1.0]
        scales += [scale for scale in triples for _ in range(3)]
        if arm.gripper:
            scales.append(_OPENING_SCALE)
    return torch.tensor(scales + [1.0] * (spec.state_size - len(scales)))


class GoalHead(nn.Linear):
    """Predicts the offset to the next key pose. Each stage has outputs of its own, since each has another goal."""

    def __init__(self, spec: Spec, inputs: int) -> None:
        self._switches = spec.stage_columns
        super().__init__(inputs, spec.pose_size << len(self._switches))

    def forward(self, features: Tensor, state: Tensor) -> Tensor:  # type: ignore[override]
        offsets = super().forward(features).float()
        for column in self._switches:
            off, on = offsets.chunk(2, dim=1)
            offsets = torch.where(state[:, column, None] > FULLY_OPEN, on, off)
        return offsets


class Encoder(nn.Module):
    """The scaled state, each view's features, and the predicted offset to the goal, side by side."""

    state_scale: Tensor
    _poses: Tensor
    _others: Tensor

    def __init__(self, spec: Spec, settings: NetworkSettings, backbone_size: int) -> None:
        super().__init__()
        features = self._features = settings.features
        self.size = features * len(spec.cameras) + spec.state_size
        self.images = image_encoder(spec, settings, backbone_size)
        self.goal_head: GoalHead | None = None
        # A tool that is pushed about on a spring has no pose to go to.
        has_goal = spec.pose_size and not any(arm.wrench for arm in spec.arms.values())
        if spec.cameras and settings.predict_goal and has_goal:
            self.goal_head = GoalHead(spec, features * len(spec.cameras))
            self.size += 2 * spec.pose_size
        self.goal_only = settings.goal_only and self.goal_head is not None
        if self.goal_only:
            self.size -= features * len(spec.cameras) + spec.pose_size
        self._residual = bool(settings.residual)
        if self._residual:
            self.size += spec.action_size
        is_pose = torch.zeros(spec.state_size, dtype=torch.bool)
        for _, columns in spec.layout:
            is_pose[columns.pose] = True
        self.register_buffer("state_scale", physical_scales(spec))
        self.register_buffer("_poses", is_pose.nonzero()[:, 0], persistent=False)
        self.register_buffer("_others", (~is_pose).nonzero()[:, 0], persistent=False)

    @property
    def goal_scale(self) -> Tensor:
        """The units of the predicted offset, in m and rad."""
        return self.state_scale[self._poses]

    def forward(self, images: Tensor, state: Tensor) -> Tensor:
        """Views (cameras, B, ...) and (B, S) to (B, size). A residual's both end with its base's action."""
        return self.with_goal(images, state)[0]

    def with_goal(self, images: Tensor, state: Tensor) -> tuple[Tensor, Tensor | None]:
        """The features, and the predicted offset to the goal: (B, 6 for each arm), in `goal_scale`."""
        if self._residual:
            state, base_action = state[:, : len(self.state_scale)], state[:, len(self.state_scale) :]
        parts, goal = [self.scaled(state)], None
        if self.images is not None:
            parts.append(F.layer_norm(self.images(images).float(), (self._features,)).tanh().transpose(0, 1).flatten(1))
        if self.goal_head is not None:
            goal = self.goal_head(parts[-1], state)
            if self.goal_only:
                # Looks and the pose since the start tell 20 demos apart, so a policy would learn each by heart.
                parts = [parts[0][:, self._others]]
            # The second copy spreads out the last millimetres, where the action must change the most.
            parts += [goal.detach(), (ZOOM * goal.detach()).tanh()]
        return torch.cat([*parts, base_action] if self._residual else parts, dim=1), goal

    def scaled(self, state: Tensor) -> Tensor:
        return (state / self.state_scale).clamp(-MAX_INPUT, MAX_INPUT)
