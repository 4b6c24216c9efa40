"""Runs a policy's weights on the robot's side."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robot_rl.core.chunks import ChunkedPolicy
from robot_rl.core.episode import CHAINS, PLANNED_AT
from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import Observation
from robot_rl.data.weights import FINGERPRINT, Weights
from robot_rl.learning.networks.actor_critic import PolicyNetwork
from robot_rl.learning.networks.backbones import Backbone, load_backbone
from robot_rl.learning.networks.diffusion import Denoiser
from robot_rl.learning.settings import NetworkSettings

_NOISE_MEMORY = 0.5


def open_backbone(spec: Spec, settings: NetworkSettings) -> tuple[Backbone | None, int]:
    """The frozen backbone, if there is one, and how many features it makes of a view."""
    if not (settings.backbone and spec.cameras):
        return None, 0
    backbone = load_backbone(settings.backbone)
    return backbone, backbone.size(*spec.view_shape[:2])


class TorchPolicy(ChunkedPolicy):
    """A policy on the CPU. It takes its most likely action until `explore` is called."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        settings = NetworkSettings.model_validate({k: v for k, v in weights.network.items() if k != FINGERPRINT})
        self.spec = settings.own_spec(weights.spec)
        """What it sees and does."""
        self.backbone, backbone_size = open_backbone(self.spec, settings)
        if self.backbone and self.backbone.fingerprint != weights.network[FINGERPRINT]:
            raise DataError(f"The backbone {settings.backbone} has other weights than this policy was trained with.")
        self.network = PolicyNetwork(self.spec, settings, backbone_size)
        self._cameras, self._axes = self.spec.camera_names, len(self.spec.axis_columns)
        self._noise: torch.Generator | None = None
        self._state_size = self.spec.state_size + (self.spec.action_size if settings.residual else 0)
        self._steps = 0
        # Noise that lasts moves the tool to places that the policy would miss; a new draw at each step averages out.
        self._noise_memory = _NOISE_MEMORY if settings.anchored else 0.0
        self._drift: Tensor | None = None
        self._chains: dict[int, NDArray] = {}
        self.load(weights)
        # The first call sets up kernels, which must not delay a command.
        self.plan(self.blank_observation())

    @property
    def version(self) -> int:
        return self.weights.version

    def load(self, weights: Weights) -> None:
        """Switch to other weights of the same network."""
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.arrays.items()})
        self.weights = weights

    def explore(self, seed: int | None) -> None:
        """Sample actions from now on, with noise that `seed` fixes. None goes back to the most likely action."""
        self._noise = None if seed is None else torch.Generator().manual_seed(seed)

    def features(self, images: Tensor, state: Tensor) -> Tensor:
        """uint8 (cameras, H, W, 3) and (S,) to the actor's input, as a batch of one."""
        return self.network.encoder((self.backbone(images) if self.backbone else images)[:, None], state[None])

    def blank_observation(self) -> Observation:
        """Zeros, in the shapes of its inputs. A residual's state ends with its base's action."""
        blank = self.spec.blank_observation()
        return blank | {STATE: np.zeros(self._state_size, np.float32)}

    def begin(self) -> None:
        super().begin()
        self._steps, self._chains, self._drift = 0, {}, None

    def act(self, observation: Observation) -> NDArray[np.float32]:
        action = super().act(observation)
        self._steps += 1
        return action

    @torch.inference_mode()
    def plan(self, observation: Observation) -> NDArray[np.float32]:
        images = torch.from_numpy(np.array([observation[name] for name in self._cameras], np.uint8))
        features = self.features(images, torch.tensor(observation[STATE]))
        return self.network.actions(features, self._choose_axes(features)).numpy()

    def notes(self, steps: int, last: Observation) -> dict[str, NDArray]:
        """A diffusion policy's samples, which PPO needs whole."""
        planned = [step for step in self._chains if step < steps]
        return {PLANNED_AT: np.array(planned), CHAINS: np.stack([self._chains[s] for s in planned])} if planned else {}

    def _next_noise(self) -> Tensor:
        """(1, axes), standard normal."""
        noise, memory = torch.randn(1, self._axes, generator=self._noise), self._noise_memory
        self._drift = noise if self._drift is None else memory * self._drift + math.sqrt(1 - memory**2) * noise
        return self._drift

    def _choose_axes(self, features: Tensor) -> Tensor:
        actor = self.network.actor
        if self._noise is None:
            return actor.mode(features)
        if not isinstance(actor, Denoiser):
            return actor.sample(features, actor.search(self._steps) * self._next_noise())[0]
        chain = actor.chain(features, torch.randn(1, actor.steps + 1, actor.size, generator=self._noise))
        self._chains[self._steps] = chain[0].numpy()
        return chain[:, -1].clamp(-1, 1)
