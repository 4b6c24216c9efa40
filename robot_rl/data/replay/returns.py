"""What each step of an episode went on to earn."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Episode


def penalised_rewards(episode: Episode, takeover_penalty: float) -> NDArray:
    """(T,). The penalty falls on the policy's last step before each takeover."""
    takeovers = episode.takeovers
    return episode.rewards - takeover_penalty * np.append(takeovers[1:] & ~takeovers[:-1], False)


def n_step_returns(
    episode: Episode, rewards: NDArray, discount: float, n_step: int
) -> Iterator[tuple[float, float, int]]:
    """For each step: its n-step reward, the weight of the value after that, and where that is."""
    steps, takeovers = episode.info.steps, episode.takeovers
    for start in range(steps):
        end = start + 1
        # Cut where control changes hands, so that a rescue is not credited to the policy.
        while end < min(start + n_step, steps) and takeovers[end] == takeovers[start]:
            end += 1
        reward = float(rewards[start:end] @ discount ** np.arange(end - start))
        terminal = end == steps and episode.info.terminal
        yield reward, 0.0 if terminal else discount ** (end - start), end


def sums_to_go(terms: NDArray, weights: NDArray | float) -> NDArray:
    """(T,): each term, plus its weight times the sum after it."""
    sums, weights = np.zeros(len(terms) + 1), np.broadcast_to(weights, len(terms))
    for step in reversed(range(len(terms))):
        sums[step] = terms[step] + weights[step] * sums[step + 1]
    return sums[:-1]


def action_chunks(episode: Episode, chunk: int) -> NDArray[np.float32]:
    """(T, chunk x axes): each step's action without the grippers, and those after it. The last is repeated."""
    steps = episode.info.steps
    later = (np.arange(steps)[:, None] + np.arange(chunk)).clip(max=steps - 1)
    return episode.actions[:, episode.info.spec.axis_columns][later].reshape(steps, -1)
