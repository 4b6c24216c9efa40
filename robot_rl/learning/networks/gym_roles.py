"""What the demos show of a Gymnasium environment, whose spaces do not say which number is what."""

from dataclasses import dataclass

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

_SAME_COURSE = 0.9  # the cosine between a speed and the changes of its entry
_MIN_FIT, _CLEAR_FIT = 0.25, 0.5  # each place needs the first, and one of them the second
_MIN_USE = 0.04  # of a full action: an axis that the demos use less shows no effect
_MAX_LEVELS = 3  # open, hold and close


@dataclass(frozen=True)
class Place:
    """An `entry` of the state that a full action along one `axis` moves by `gain` in a step."""

    axis: int
    entry: int
    gain: float


def continues(states: Tensor, next_states: Tensor) -> Tensor:
    """(N - 1,): whether each of N steps but the first is of the same episode as the one before it."""
    return (states[1:] == next_states[:-1]).all(1)


def find_speeds(states: Tensor, next_states: Tensor) -> Tensor:
    """(S,): whether an entry is the rate at which another changes."""
    values, changes = states + next_states, next_states - states
    # Without its mean a height can pass for the speed of a descent, and with it any far place for that of a clock.
    about_zero = _unit(values).T @ _unit(changes)
    about_mean = _unit(values - values.mean(0)).T @ _unit(changes - changes.mean(0))
    return torch.minimum(about_zero.abs(), about_mean.abs()).amax(1) > _SAME_COURSE


def find_places(states: Tensor, moves: Tensor, next_states: Tensor) -> list[Place]:
    """For each axis of the `moves` (N, M) at most one entry, and none if the actions are forces."""
    later = continues(states, next_states)
    changes, moves = next_states - states, moves[1:][later]
    before, changes = _unit(changes[:-1][later]), changes[1:][later]

    def news(values: Tensor) -> Tensor:
        """In a few demos all entries move together. Only an axis's own also follows its every change."""
        return _unit(values - before * (before * values).sum(0))

    follows = (torch.stack([news(axis[:, None]) for axis in moves.T]) * news(changes)).sum(1)
    fit = (follows * (_unit(moves).T @ _unit(changes))).abs() * ~find_speeds(states, next_states)
    if fit.max() < _CLEAR_FIT:
        return []
    gains = (moves.T @ changes) / moves.square().sum(0)[:, None]
    used = moves.square().mean(0).sqrt() > _MIN_USE
    pairs = zip(*linear_sum_assignment(fit.cpu().numpy(), maximize=True), strict=True)
    found = [(int(axis), int(entry)) for axis, entry in pairs if used[axis] and fit[axis, entry] > _MIN_FIT]
    return [Place(axis, entry, float(gains[axis, entry])) for axis, entry in found]


def find_levels(values: Tensor) -> Tensor | None:
    """A gripper's two or three values, in order. None if these N `values` of an action are not those of a switch."""
    levels: Tensor = values.unique()
    return levels if 1 < len(levels) <= _MAX_LEVELS else None


def _unit(columns: Tensor) -> Tensor:
    return F.normalize(columns, dim=0)
