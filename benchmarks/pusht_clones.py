"""What Push-T asks of a clone besides seeing: small clones of the block's true pose, with and without chunks and modes.

It needs `make outside`, its Python, and the demos that `yardsticks` reads.
"""

from itertools import product
from typing import Any

import numpy as np
import torch
from commands import ROOT
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from yardsticks import DATA

from robot_rl.learning.networks.layers import two_layers

# Lengths are in the board's own units.
_BOARD = 512
_KEYPOINTS = np.array([[-60, 0], [60, 0], [0, 120], [0, 30]])  # the T's three ends and its joint
_PLACE_SCALE, _OFFSET_SCALE, _TARGET_SCALE = 100, 60, 40
_CHUNKS = {1: 1, 8: 16}  # steps that are carried out, of so many that are predicted
_MODES = (1, 5)
_UPDATES, _BATCH, _HIDDEN = 15_000, 256, 256
_TRIALS, _MAX_STEPS = 100, 300


def compare(seed: int) -> dict[str, Any]:
    torch.set_num_threads(1)
    with np.load(ROOT / DATA / "pusht.npz") as demos:
        states, targets, ends = demos["state"], demos["action"], demos["ends"]
    last_steps = np.repeat(ends - 1, np.diff(ends, prepend=0))
    result = {}
    for (chunk, horizon), modes in product(_CHUNKS.items(), _MODES):
        torch.manual_seed(seed)
        ahead = np.minimum(np.arange(len(states))[:, None] + np.arange(horizon), last_steps[:, None])
        plans = torch.tensor((targets[ahead] - states[:, None, :2]) / _TARGET_SCALE).flatten(1).float()
        result[f"chunk_{chunk}_modes_{modes}"] = _score(_clone(_features(states), plans, modes), chunk, seed)
    return result


def _features(states: NDArray) -> Tensor:
    """(N, 18), from N states: the pusher's place, and the keypoints' places and offsets from it."""
    pusher, block, cos, sin = states[:, None, :2], states[:, None, 2:4], np.cos(states[:, 4:]), np.sin(states[:, 4:])
    x, y = _KEYPOINTS.T
    keypoints = block + np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1)
    places = (np.concatenate([pusher, keypoints], axis=1) - _BOARD / 2) / _PLACE_SCALE
    return torch.tensor(np.concatenate([places, (keypoints - pusher) / _OFFSET_SCALE], axis=1)).flatten(1).float()


def _clone(features: Tensor, plans: Tensor, modes: int) -> nn.Module:
    """For each mode it gives a logit and then a plan. An example trains its nearest mode, and the others a little."""
    size = 1 + plans.shape[1]
    network = two_layers(features.shape[1], _HIDDEN)
    network.extend([nn.Linear(_HIDDEN, modes * size), nn.Unflatten(-1, (modes, size))])
    optimizer = torch.optim.AdamW(network.parameters(), 2e-3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _UPDATES)
    for rows in torch.randint(len(features), (_UPDATES, _BATCH)):
        outputs = network(features[rows])
        errors = (outputs[..., 1:] - plans[rows, None]).square().mean(-1)
        least, nearest = errors.min(1)
        optimizer.zero_grad()
        (least.mean() + 0.02 * errors.mean() + 0.1 * F.cross_entropy(outputs[..., 0], nearest)).backward()
        optimizer.step()
        schedule.step()
    return network


@torch.no_grad()
def _score(network: nn.Module, chunk: int, seed: int) -> dict[str, Any]:
    """It follows the likeliest mode."""
    from gym_pusht.envs import PushTEnv

    board, successes, best_coverage = PushTEnv(obs_type="state"), 0, np.zeros(_TRIALS)
    for trial in range(_TRIALS):
        state = board.reset(seed=seed * _TRIALS + trial)[0]
        for step in range(_MAX_STEPS):
            if step % chunk == 0:
                outputs = network(_features(state[None]))[0]
                plan = state[:2] + _TARGET_SCALE * outputs[outputs[:, 0].argmax(), 1:].view(-1, 2).numpy()
            state, _, succeeded, _, info = board.step(plan[step % chunk].clip(0, _BOARD))
            best_coverage[trial] = max(best_coverage[trial], info["coverage"])
            if succeeded:
                successes += 1
                break
    return {"successes": successes, "episodes": _TRIALS, "best_coverage": round(float(best_coverage.mean()), 2)}
