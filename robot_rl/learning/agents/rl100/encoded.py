"""Episodes as a frozen encoder sees them. Stages that leave the encoder alone learn from these, without images."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import CHAINS, PLANNED_AT, Episode
from robot_rl.data.replay.returns import action_chunks, n_step_returns, penalised_rewards, sums_to_go
from robot_rl.learning.settings import AgentSettings

_LAMBDA = 0.9  # GAE's
Columns = dict[str, NDArray]


def transitions(episode: Episode, features: NDArray, settings: AgentSettings) -> Columns:
    """One row for each step, with the chunk that began there. `features` are (T + 1, F)."""
    chunk, rewards = settings.network.chunk, penalised_rewards(episode, settings.takeover_penalty)
    returns = n_step_returns(episode, rewards, settings.discount, max(chunk, settings.n_step))
    reward, discount, end = map(np.array, zip(*returns, strict=True))
    return {
        "features": features[:-1],
        "action": action_chunks(episode, chunk),
        "reward": reward,
        "discount": discount,
        "next_features": features[end],
    }


def decisions(
    episode: Episode, features: NDArray, value: Callable[[NDArray], NDArray], settings: AgentSettings
) -> Columns:
    """One row for each chunk that the policy sampled and was left to begin, with its generalised advantage."""
    if CHAINS not in episode.extras:
        return {}
    values, taken = value(features), episode.takeovers
    if episode.info.terminal:
        values[-1] = 0
    td_errors = penalised_rewards(episode, settings.takeover_penalty) + settings.discount * values[1:] - values[:-1]
    # What the operator achieves afterwards is not the policy's doing.
    advantage = sums_to_go(td_errors, _LAMBDA * settings.discount * ~np.append(taken[1:], True))
    own = ~taken[episode.extras[PLANNED_AT]]
    steps, chains = episode.extras[PLANNED_AT][own], episode.extras[CHAINS][own]
    return {
        "features": features[steps],
        "action": chains[:, -1],
        "chain": chains,
        "advantage": advantage[steps],
        "to_go": (advantage + values[:-1])[steps],
    }


class Table:
    """The rows of several episodes."""

    def __init__(self, parts: Sequence[Columns]) -> None:
        parts = [part for part in parts if part]
        names = parts[0] if parts else ()
        self._columns = {name: np.concatenate([part[name] for part in parts], dtype=np.float32) for name in names}

    def __len__(self) -> int:
        return len(self._columns.get("features", ()))

    def sample(self, size: int, rng: np.random.Generator) -> SimpleNamespace:
        rows = rng.integers(len(self), size=size)
        return SimpleNamespace(**{name: column[rows] for name, column in self._columns.items()})
