"""Runs a LeRobot checkpoint, through LeRobot's own classes."""

from typing import Any

import numpy as np
import torch
from lerobot.configs.policies import PreTrainedConfig
from lerobot.policies.factory import get_policy_class, make_pre_post_processors
from lerobot.policies.utils import prepare_observation_for_inference
from numpy.typing import NDArray
from torch import Tensor

Arrays = dict[str, NDArray]


class Host:
    """`histories` hold B runs of n observations, oldest first: (B, n, size) float32 or (B, n, H, W, 3) uint8."""

    def __init__(self, folder: str, task: str, seed: int = 0) -> None:
        self._task = task
        self.config = config = PreTrainedConfig.from_pretrained(folder)
        config.device = "cuda" if torch.cuda.is_available() else "cpu"
        if hasattr(config, "pretrained_backbone_weights"):  # the checkpoint has them, so nothing need be downloaded
            config.pretrained_backbone_weights = None
        self.policy = get_policy_class(config.type).from_pretrained(folder, config=config, strict=True)
        on_device = {"device_processor": {"device": config.device}}
        self._before, self._after = make_pre_post_processors(config, folder, preprocessor_overrides=on_device)
        torch.manual_seed(seed)

    @torch.inference_mode()
    def act(self, histories: Arrays, first: bool) -> Arrays:
        """`actions`, (B, H, D). `first` marks the start of an episode."""
        for part in (self.policy, self._before, self._after) if first else ():
            part.reset()
        batch = self.prepare(histories)
        if getattr(self.config, "temporal_ensemble_coeff", None) is not None:
            return self.finish(self.policy.select_action(batch)[:, None])
        return self.finish(self.policy.predict_action_chunk(batch)[:, : self.config.n_action_steps])

    def prepare(self, histories: Arrays) -> dict[str, Any]:
        """A batch like those of its training."""
        count = next(iter(histories.values())).shape[1]
        steps = [
            self._prepare_one({name: array[:, step] for name, array in histories.items()}) for step in range(count)
        ]
        batch = {name: value for name, value in steps[-1].items() if value is not None}
        if self.config.observation_delta_indices:  # they have an axis of time
            inputs = batch.keys() & self.config.input_features.keys()
            batch |= {name: torch.stack([each[name] for each in steps], 1) for name in inputs}
        return batch

    def finish(self, chunks: Tensor) -> Arrays:
        """From the network's units to the dataset's."""
        return {"actions": np.ascontiguousarray(self._after(chunks).float().cpu().numpy())}

    def _prepare_one(self, observations: Arrays) -> dict[str, Any]:
        device, size = torch.device(self.config.device), len(next(iter(observations.values())))
        rows = [{name: array[row].copy() for name, array in observations.items()} for row in range(size)]
        tensors = [prepare_observation_for_inference(row, device) for row in rows]
        batch = {name: torch.cat([row[name] for row in tensors]) for name in observations}
        return self._before(batch | {"task": [self._task] * size})
