"""A group-sequential permutation test, after AdaStop (arXiv:2306.10882): are there enough seeds yet?

Seeds arrive in groups, and the agents' labels are permuted within each group and task. Unlike AdaStop it
adds up ranks, which suit censored times and let every permutation be counted exactly, and it splits the
error evenly over the pairs, which holds whichever of the agents really differ.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Design:
    """To be fixed before the results are seen. `alpha` bounds the chance of any false decision."""

    group: int = 5
    looks: int = 4
    alpha: float = 0.05


@dataclass(frozen=True)
class Verdict:
    """`seeds` counts for each agent and task: those used so far or, while "open", those the next look needs."""

    outcome: Literal["first_lower", "second_lower", "open", "no_difference_found"]
    seeds: int


def compare(first: Sequence[NDArray], second: Sequence[NDArray], design: Design, pairs: int = 1) -> Verdict:
    """Test one of `pairs` pairs of agents. Each has an array of runs for each task, in their planned order."""
    group, available = design.group, min(map(len, (*first, *second)))
    # The chance of each total of the first agent's ranks, over the permutations that no look has stopped.
    running, total, spent = np.ones(1), 0, 0.0
    for look in range(1, design.looks + 1):
        if look * group > available:
            return Verdict("open", look * group)
        seeds = slice((look - 1) * group, look * group)
        for ours, theirs in zip(first, second, strict=True):
            ranks = _doubled_ranks(np.concatenate([ours[seeds], theirs[seeds]]))
            total += int(ranks[:group].sum())
            running = np.convolve(running, _half_sums(ranks))
        centre = (len(running) - 1) // 2
        distances = np.abs(np.arange(len(running)) - centre)
        tails = np.bincount(distances, running)[::-1].cumsum()[::-1]
        # Pocock-like spending gives the early looks much of the error, since seeds are dear.
        allowed = design.alpha / pairs * math.log1p((math.e - 1) * look / design.looks)
        stops = tails[distances] <= allowed - spent
        if stops[total]:
            return Verdict("first_lower" if total < centre else "second_lower", look * group)
        spent += running[stops].sum()
        running[stops] = 0
    return Verdict("no_difference_found", design.looks * group)


def _doubled_ranks(values: NDArray) -> NDArray:
    """From 0. Ties share their mean rank, which doubling makes whole. A computer that only serves has no SciPy."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right") - 1


def _half_sums(ranks: NDArray) -> NDArray:
    """The chance of each sum, from 0 to that of all ranks, of a random half of `ranks`."""
    counts = np.zeros((len(ranks) // 2 + 1, ranks.sum() + 1))  # by how many are taken, and their sum
    counts[0, 0] = 1
    for rank in ranks:
        counts[1:, rank:] += counts[:-1, : counts.shape[1] - rank].copy()
    return counts[-1] / counts[-1].sum()
