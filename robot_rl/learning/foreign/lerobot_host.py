"""Runs a LeRobot checkpoint: `python lerobot_host.py FOLDER DESCRIPTOR`. It imports nothing of robot_rl.

A request on the pipe is the task's text, and then a safetensors file of the last observations, oldest first: (n, size)
float32 or (n, H, W, 3) uint8. The reply is a file with `actions`, (H, D), or with the bytes of an `error`.
"""

import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray


class Host:
    def __init__(self, folder: str) -> None:
        from lerobot.configs.policies import PreTrainedConfig
        from lerobot.policies.factory import get_policy_class, make_pre_post_processors

        torch.manual_seed(0)
        self.config = config = PreTrainedConfig.from_pretrained(folder)
        config.device = "cuda" if torch.cuda.is_available() else "cpu"
        if hasattr(config, "pretrained_backbone_weights"):  # the checkpoint has them, so nothing need be downloaded
            config.pretrained_backbone_weights = None
        self.policy = get_policy_class(config.type).from_pretrained(folder, config=config, strict=True)
        on_device = {"device_processor": {"device": config.device}}
        self.before, self.after = make_pre_post_processors(config, folder, preprocessor_overrides=on_device)

    def reset(self) -> None:
        for part in (self.policy, self.before, self.after):
            part.reset()

    @torch.inference_mode()
    def act(self, history: dict[str, NDArray], task: str) -> NDArray:
        from lerobot.policies.utils import prepare_observation_for_inference

        device, count = torch.device(self.config.device), len(next(iter(history.values())))
        observations = [{name: array[step].copy() for name, array in history.items()} for step in range(count)]
        steps = [self.before(prepare_observation_for_inference(each, device, task)) for each in observations]
        batch = {name: value for name, value in steps[-1].items() if value is not None}
        if getattr(self.config, "temporal_ensemble_coeff", None) is not None:
            return self.after(self.policy.select_action(batch)).float().cpu().numpy()
        if self.config.observation_delta_indices:  # it was trained with an axis of time
            batch |= {
                name: torch.stack([each[name] for each in steps], 1)
                for name in self.config.input_features
                if name in batch
            }
        chunk = self.policy.predict_action_chunk(batch)[:, : self.config.n_action_steps]
        return self.after(chunk)[0].float().cpu().numpy()


def serve(folder: str, pipe: Connection) -> None:
    """It waits without a limit: the pipe closes when its owner ends."""
    host = None
    while True:
        task, history = pipe.recv_bytes().decode(), safetensors.numpy.load(pipe.recv_bytes())
        try:
            host = host or Host(folder)
            if history.pop("first"):
                host.reset()
            reply = {"actions": np.ascontiguousarray(host.act(history, task))}
        except Exception as error:  # a checkpoint can fail in any way
            reply = {"error": np.frombuffer(f"{type(error).__name__}: {error}".encode(), np.uint8)}
        pipe.send_bytes(safetensors.numpy.save(reply))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(sys.argv[1], Connection(int(sys.argv[2])))
