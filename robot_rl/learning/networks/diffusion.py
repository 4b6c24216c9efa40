"""A diffusion policy's head, which turns noise into a chunk of actions."""

import math

import torch
from torch import Tensor, nn

from robot_rl.learning.networks.layers import perceptron

_MIN_SPREAD = 0.1  # of each sampled step: with less, PPO's ratios explode at the last ones
_FREQUENCIES = 4


class Denoiser(nn.Module):
    """DDIM (Song et al., 2021) on a cosine schedule, predicting the clean action.

    Step 0 starts from pure noise whatever the number of `steps`, so a copy with one step is the start of a student.
    """

    signal: Tensor
    noise: Tensor
    spread: Tensor
    clock: Tensor

    def __init__(self, inputs: int, hidden: int, actions: int, steps: int) -> None:
        super().__init__()
        self.steps, self.size = steps, actions
        self.layers = perceptron(inputs + actions + 2 * _FREQUENCIES, hidden, actions)
        angles = torch.linspace(0, math.pi / 2, steps + 1)
        signal, noise = angles.sin(), angles.cos().clamp(min=0)
        ancestral = noise[1:] / noise[:-1] * (1 - (signal[:-1] / signal[1:]).square()).sqrt()
        phases = angles[:-1, None] * 2 ** torch.arange(_FREQUENCIES)
        buffers = {
            "signal": signal,
            "noise": noise,
            "spread": ancestral.clamp(min=_MIN_SPREAD),
            "clock": torch.cat([phases.sin(), phases.cos()], dim=1),
        }
        for name, value in buffers.items():
            self.register_buffer(name, value, persistent=False)

    def forward(self, features: Tensor, noisy: Tensor, step: Tensor | int) -> Tensor:
        """The clean actions (B, D) behind `noisy` (B, D), at one step or at each row's own."""
        return self.layers(torch.cat([features, noisy, self.clock[step].expand(len(noisy), -1)], dim=1)).float().tanh()

    def mode(self, features: Tensor, start: Tensor | None = None) -> Tensor:
        """(B, D), with no noise along the way. The default start is the most likely one."""
        noisy = features.new_zeros(len(features), self.size) if start is None else start
        for step in range(self.steps - 1):
            noisy = self._mean(features, noisy, step, self.noise[step + 1])
        return self(features, noisy, self.steps - 1)

    def chain(self, features: Tensor, noise: Tensor) -> Tensor:
        """A sampled chain from noise to actions, (B, steps + 1, D), from standard normal `noise` of that shape."""
        chain = [noise[:, 0]]
        for step in range(self.steps):
            mean = self._mean(features, chain[-1], step, self._kept(step))
            chain.append(mean + self.spread[step] * noise[:, step + 1])
        return torch.stack(chain, dim=1)

    def log_densities(self, features: Tensor, chain: Tensor) -> Tensor:
        """Of each step of `chain`, up to a constant: (B, steps)."""
        step = torch.arange(self.steps, device=chain.device).repeat(len(chain))
        features, noisy = features.repeat_interleave(self.steps, 0), chain[:, :-1].flatten(0, 1)
        error = chain[:, 1:].flatten(0, 1) - self._mean(features, noisy, step, self._kept(step))
        return -0.5 * (error / self.spread[step, None]).square().sum(-1).view(-1, self.steps)

    def loss(self, features: Tensor, action: Tensor, noise: Tensor) -> Tensor:
        """How badly `action` (B, D) is recovered from `noise` (B, D). The rows take the steps in turn."""
        step = torch.arange(len(action), device=action.device) % self.steps
        noisy = self.signal[step, None] * action + self.noise[step, None] * noise
        return (self(features, noisy, step) - action).square().sum(-1).mean()

    def _kept(self, step: Tensor | int) -> Tensor:
        """How much of the old noise stays, where a step adds some of its own."""
        return (self.noise[step + 1].square() - self.spread[step].square()).clamp(min=0).sqrt()

    def _mean(self, features: Tensor, noisy: Tensor, step: Tensor | int, kept: Tensor) -> Tensor:
        clean = self(features, noisy, step)
        noise = (noisy - self.signal[step, None] * clean) / self.noise[step, None]
        return self.signal[step + 1, None] * clean + kept[..., None] * noise
