"""Statistics over few runs, after Agarwal et al. 2021 (arXiv:2108.13264).

Runs come as strata: one array for each task, whose last axis holds its seeds. Leading axes are kept, so
that one call handles all resamples.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Strata = Sequence[NDArray]


def interquartile_mean(strata: Strata) -> NDArray:
    """The mean of all runs, without the lowest and the highest quarter (rounded down)."""
    return stats.trim_mean(np.concatenate(strata, axis=-1), 0.25, axis=-1)


def profile(strata: Strata, limits: NDArray) -> NDArray:
    """For each limit, the share of runs at or below it. Every task weighs the same."""
    return np.mean([(runs[..., None] <= limits).mean(axis=-2) for runs in strata], axis=0)


def probability_lower(first: Strata, second: Strata) -> NDArray:
    """The chance that a run of `first` is lower than one of `second` on the same task. A tie counts half."""
    chances = [
        stats.mannwhitneyu(theirs, ours, axis=-1, method="asymptotic").statistic / (ours.shape[-1] * theirs.shape[-1])
        for ours, theirs in zip(first, second, strict=True)
    ]
    return np.mean(chances, axis=0)


def bootstrap(statistic: Callable[..., NDArray], *samples: Strata, resamples: int = 50_000) -> NDArray:
    """The ends of a 95% percentile interval, redrawing seeds within each task. The same runs give the same ends."""
    rng = np.random.default_rng(0)
    drawn = [[runs[rng.integers(len(runs), size=(resamples, len(runs)))] for runs in strata] for strata in samples]
    # Not SciPy's bootstrap, which refuses a task with one seed, and interpolates infinite values into NaN.
    return np.quantile(statistic(*drawn), [0.025, 0.975], axis=0, method="nearest")
