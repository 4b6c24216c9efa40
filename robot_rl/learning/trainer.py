"""Makes an agent's gradient steps, as fast as the device allows."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robot_rl.data.replay.buffer import Batch
from robot_rl.learning.agents.sac import Agent, Step, Tensors, to_arrays
from robot_rl.learning.graphs import GraphedUpdate


class Trainer:
    """An agent's optimiser and running averages. With `agent.tuned=false` it takes no shortcut."""

    def __init__(self, agent: Agent, device: torch.device) -> None:
        self.agent, self._device, self._settings = agent.to(device), device, agent.settings
        tuned = self._settings.tuned
        graphed = tuned and device.type == "cuda"
        self._trained = {name: value for name, value in agent.named_parameters() if value.requires_grad}
        self._optimiser = torch.optim.Adam(
            self._trained.values(), self._settings.learning_rate, fused=tuned, foreach=False, capturable=graphed
        )
        self._slow: list[Tensor] = [*agent.target_critics.parameters(), *agent.averaged_policy.parameters()]
        self._fast: list[Tensor] = [*agent.critics.parameters(), *agent.policy.parameters()]
        self._bf16 = self._settings.precision == "bf16"
        self._losses = torch.compile(agent.all_losses, dynamic=False) if self._settings.compile else agent.all_losses
        self._run: Callable[[Tensors, Step], Tensors] = GraphedUpdate(self._step) if graphed else self._step

    def update(self, batch: Batch | SimpleNamespace, step: Step, rng: np.random.Generator) -> Tensors:
        """One gradient step. All its randomness is drawn here, so every device makes the same one."""
        noise, next_noise = rng.standard_normal((2, *batch.action.shape), np.float32)
        pair = rng.permutation(self._settings.network.critics)[:2]
        arrays = {**vars(batch), "noise": noise, "next_noise": next_noise, "pair": pair}
        for name, shape in self.agent.draws.items():
            arrays[name] = rng.standard_normal((len(noise), *shape), np.float32)
        arrays.pop("demo_count", None)
        return self._run({name: torch.as_tensor(array, device=self._device) for name, array in arrays.items()}, step)

    def set_rate(self, rate: float) -> None:
        """Change the learning rate."""
        (group,) = self._optimiser.param_groups
        if group["lr"] != rate:
            group["lr"], self._run = rate, self._step  # a captured graph would keep the old one

    def forget(self) -> None:
        """Restart the optimiser's moments. They stay where they are in memory, for a captured graph's sake."""
        for moments in self._optimiser.state.values():
            for moment in moments.values():
                moment.zero_()

    def arrays(self) -> dict[str, NDArray]:
        """A copy of every parameter and of the optimiser's state."""
        tensors = {f"model/{name}": value for name, value in self.agent.state_dict().items()}
        for name, parameter in self._trained.items():
            for moment, value in self._optimiser.state.get(parameter, {}).items():
                tensors[f"optimiser/{name}/{moment}"] = value
        return to_arrays(tensors)

    def restore(self, arrays: dict[str, NDArray]) -> None:
        """The inverse of `arrays`. The learning rate stays as configured."""
        self.agent.load_state_dict({name: torch.tensor(arrays[f"model/{name}"]) for name in self.agent.state_dict()})
        for key, array in arrays.items():
            if key.startswith("optimiser/"):
                _, name, moment = key.split("/")
                place = self._device if self._settings.tuned or moment != "step" else "cpu"
                self._optimiser.state[self._trained[name]][moment] = torch.tensor(array, device=place)

    def _step(self, batch: Tensors, step: Step) -> Tensors:
        with torch.autocast(self._device.type, torch.bfloat16, self._bf16, cache_enabled=False):
            losses = self._losses(batch, step)
        self._optimiser.zero_grad()
        torch.stack([loss for name, loss in losses.items() if name.endswith("_loss")]).sum().backward()
        self._optimiser.step()
        with torch.no_grad():
            if self._settings.tuned:
                torch._foreach_lerp_(self._slow, self._fast, self._settings.target_rate)
            else:
                for slow, fast in zip(self._slow, self._fast, strict=True):
                    slow += self._settings.target_rate * (fast - slow)
        return {name: loss.detach() for name, loss in losses.items()}
