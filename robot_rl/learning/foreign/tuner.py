"""Tunes a flow policy's own weights by policy gradient.

As in ReinFlow (Zhang et al., 2025), learned noise after each step of the flow makes that step a Gaussian, whose
likelihood is exact. The update is PPO's, with SimpleVLA-RL's wider clip for what did well (Li et al., 2025).
"""

import torch
from torch import Tensor, nn
from torch.distributions import Normal

from .flows import FLOWS, Step, features_of
from .host import Arrays, Host

_NOISE_RANGE, _NOISE_WIDTH = (0.08, 0.14), 64  # in the network's units of action
_EPOCHS, _RATE, _CLIP, _MAX_KL = 2, 3e-5, (0.8, 1.28), 0.05


class Tuner(Host):
    """It keeps what it samples until the next `learn`."""

    def __init__(self, folder: str, task: str, seed: int = 0) -> None:
        super().__init__(folder, task, seed)
        self._flow = flow = FLOWS[self.config.type](self.policy)
        self._noise = nn.Sequential(
            nn.LazyLinear(_NOISE_WIDTH), nn.Tanh(), nn.Linear(_NOISE_WIDTH, flow.steps * flow.shape[1])
        ).to(self.config.device)
        self._weights = [*flow.weights, *self._noise.parameters()]
        self._optimiser = torch.optim.Adam(self._weights, _RATE)
        self._kept: list[tuple[Tensor, ...]] = []

    @torch.no_grad()
    def explore(self, histories: Arrays, rollouts: list[int]) -> Arrays:
        """`act`, with the noise. `rollouts` has the number of each row's."""
        flow = self._flow
        condition = flow.condition(self.prepare(histories))
        step, chain = flow.stepper(condition), [torch.randn(len(rollouts), *flow.shape, device=self.config.device)]
        for number in range(flow.steps):
            chain.append(self._transition(step, features_of(condition), chain[-1], number).sample())
        self._kept.append((torch.tensor(rollouts, device=self.config.device), torch.stack(chain, 1), *condition))
        return self.finish(chain[-1][:, flow.played[0], flow.played[1]])

    def learn(self, arrays: Arrays) -> Arrays:
        """From `advantages`, one for each rollout by its number. Those of 0 teach nothing, and are left out."""
        (rollouts, chains, *condition), self._kept = map(torch.cat, zip(*self._kept, strict=True)), []
        advantages = torch.tensor(arrays["advantages"], device=self.config.device)[rollouts, None]
        telling = advantages[:, 0].nonzero()[:, 0]
        if not len(telling):
            return {}

        def likelihoods(rows: Tensor) -> Tensor:
            return self._log_likelihoods(tuple(each[rows] for each in condition), chains[rows])

        before = chains.new_zeros(len(chains), self._flow.steps)
        with torch.no_grad():
            for rows in telling.split(self._flow.minibatch):
                before[rows] = likelihoods(rows)
        for _ in range(_EPOCHS):
            for rows in telling[torch.randperm(len(telling))].split(self._flow.minibatch):
                if not self._improve(likelihoods(rows) - before[rows], advantages[rows]):
                    return {}
        return {}

    def save(self, arrays: Arrays, folder: str) -> Arrays:
        """The policy's config and weights, without the noise."""
        self.policy.save_pretrained(folder)
        return {}

    def _improve(self, log_ratio: Tensor, advantages: Tensor) -> bool:
        """False, and no step, once the policy has moved too far from the one that sampled."""
        ratio = log_ratio.exp()
        if not (ratio - 1 - log_ratio).mean() <= _MAX_KL:
            return False
        self._optimiser.zero_grad()
        (-torch.minimum(ratio * advantages, ratio.clamp(*_CLIP) * advantages).mean()).backward()
        nn.utils.clip_grad_norm_(self._weights, 1.0, error_if_nonfinite=True)
        self._optimiser.step()
        return True

    def _transition(self, step: Step, features: Tensor, sample: Tensor, number: int) -> Normal:
        share = self._noise(features).view(len(features), self._flow.steps, 1, -1)[:, number].sigmoid()
        low, high = _NOISE_RANGE
        return Normal(step(sample, number), low + (high - low) * share)

    def _log_likelihoods(self, condition: tuple[Tensor, ...], chains: Tensor) -> Tensor:
        """(B, steps), of the values that were played."""
        flow, step = self._flow, self._flow.stepper(condition)
        each = [
            self._transition(step, features_of(condition), chains[:, number], number).log_prob(chains[:, number + 1])
            for number in range(flow.steps)
        ]
        return torch.stack(each, 1)[:, :, flow.played[0], flow.played[1]].sum((2, 3))
