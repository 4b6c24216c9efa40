"""The steps by which LeRobot's Diffusion and SmolVLA turn noise into a chunk, one at a time and with gradients."""

from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor

Step = Callable[[Tensor, int], Tensor]
"""From a sample, (B, *shape), and the step's number to the next sample."""
_MAX_DDIM_STEPS = 10


class Flow(Protocol):
    steps: int
    shape: tuple[int, int]
    """A sample's: the horizon, and the values in an action."""
    played: tuple[slice, slice]
    """The part of a sample that reaches the arm."""
    minibatch: int
    """How many samples fit an update."""
    weights: list[torch.nn.Parameter]
    """Those that make actions. The ones that see stay frozen."""

    def condition(self, batch: dict[str, Any]) -> tuple[Tensor, ...]:
        """What the frozen weights make of a batch, in tensors of B rows. The first has features on its last axis."""

    def stepper(self, condition: tuple[Tensor, ...]) -> Step: ...


class DiffusionFlow:
    """DDIM's steps follow the model's probability flow. It makes a policy that sampled by DDPM take them too."""

    minibatch = 128

    def __init__(self, policy: Any) -> None:
        from diffusers import DDIMScheduler

        self._model, config = policy.diffusion, policy.config
        self.steps = min(self._model.num_inference_steps, _MAX_DDIM_STEPS)
        config.noise_scheduler_type, config.num_inference_steps = "DDIM", self.steps
        self._scheduler = DDIMScheduler.from_config(self._model.noise_scheduler.config)
        self._scheduler.set_timesteps(self.steps)
        self.shape, now = (config.horizon, config.action_feature.shape[0]), config.n_obs_steps - 1
        self.played = (slice(now, now + config.n_action_steps), slice(None))
        self.weights, self._cameras = list(self._model.unet.parameters()), list(config.image_features)

    def condition(self, batch: dict[str, Any]) -> tuple[Tensor, ...]:
        if self._cameras:
            batch = batch | {"observation.images": torch.stack([batch[name] for name in self._cameras], dim=-4)}
        return (self._model._prepare_global_conditioning(batch),)

    def stepper(self, condition: tuple[Tensor, ...]) -> Step:
        def step(sample: Tensor, number: int) -> Tensor:
            time = self._scheduler.timesteps[number]
            predicted = self._model.unet(sample, time.expand(len(sample)).to(sample.device), global_cond=condition[0])
            return self._scheduler.step(predicted, time, sample).prev_sample

        return step


class SmolVlaFlow:
    """Euler's steps along the action expert's velocities, from noise at time 1."""

    minibatch = 8

    def __init__(self, policy: Any) -> None:
        self._policy, config = policy.float(), policy.config  # bfloat16 would round small updates away
        self.steps, self.shape = config.num_steps, (config.chunk_size, config.max_action_dim)
        self.played = (slice(config.n_action_steps), slice(config.action_feature.shape[0]))
        named = policy.model.named_parameters()
        self.weights = [
            each for name, each in named if each.requires_grad and ("lm_expert" in name or "action_" in name)
        ]

    def condition(self, batch: dict[str, Any]) -> tuple[Tensor, ...]:
        policy, text = self._policy, [batch[f"observation.language.{name}"] for name in ("tokens", "attention_mask")]
        return policy.model.embed_prefix(*policy.prepare_images(batch), *text, state=policy.prepare_state(batch))

    def stepper(self, condition: tuple[Tensor, ...]) -> Step:
        from lerobot.policies.smolvla.modeling_smolvla import make_att_2d_masks

        model, (prefix, present, blocks) = self._policy.model, condition
        with torch.no_grad():
            _, cache = model.vlm_with_expert.forward(
                attention_mask=make_att_2d_masks(present, blocks),
                position_ids=present.cumsum(1) - 1,
                inputs_embeds=[prefix, None],
                use_cache=True,
            )

        def step(sample: Tensor, number: int) -> Tensor:
            time = sample.new_full((len(sample),), 1 - number / self.steps)
            return sample - model.denoise_step(present, cache, sample, time) / self.steps

        return step


def features_of(condition: tuple[Tensor, ...]) -> Tensor:
    """(B, F), with any tokens averaged."""
    seen = condition[0].float()
    return seen.reshape(len(seen), -1, seen.shape[-1]).mean(1)


FLOWS: dict[str, Callable[[Any], Flow]] = {"diffusion": DiffusionFlow, "smolvla": SmolVlaFlow}
