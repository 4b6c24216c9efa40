"""Runs a flow policy in two halves, so that its caller can choose the noise from what the policy sees."""

import numpy as np
import torch

from .flows import FLOWS, features_of
from .host import Arrays, Host

_STEERED_ACTIONS = 8  # of a chunk: SAC cannot search the noise of many more


class Steered(Host):
    def __init__(self, folder: str, task: str, seed: int = 0) -> None:
        super().__init__(folder, task, seed)
        self._flow = flow = FLOWS[self.config.type](self.policy)
        first = flow.played[0].start or 0
        self._steered = (0, slice(first, first + _STEERED_ACTIONS), flow.played[1])

    @torch.no_grad()
    def see(self, histories: Arrays) -> Arrays:
        """For a batch of one: its `features`, (F,), and a draw of the `noise` that can be steered, (N,)."""
        self._condition = self._flow.condition(self.prepare(histories))
        self._sample = torch.randn(1, *self._flow.shape, device=self.config.device)
        found = {"features": features_of(self._condition)[0], "noise": self._sample[self._steered].flatten()}
        return {name: np.array(values.cpu().numpy()) for name, values in found.items()}

    @torch.no_grad()
    def denoise(self, arrays: Arrays) -> Arrays:
        """`act` on what it saw last, with this `noise`."""
        flow, sample, step = self._flow, self._sample, self._flow.stepper(self._condition)
        sample[self._steered] = sample.new_tensor(arrays["noise"]).view_as(sample[self._steered])
        for number in range(flow.steps):
            sample = step(sample, number)
        return self.finish(sample[:, flow.played[0], flow.played[1]])
