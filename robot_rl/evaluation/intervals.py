"""95% intervals for success rates, which hold up at small counts and near 100%.

They are written out because `deploy` reports them, and its install has no SciPy.
"""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's score interval. Without trials it is the whole range."""
    if not trials:
        return 0.0, 1.0
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return max(0.0, (centre - half) / (trials + _Z**2)), min(1.0, (centre + half) / (trials + _Z**2))


def difference(first: tuple[int, int], second: tuple[int, int]) -> tuple[float, float]:
    """Newcombe's interval for the first rate less the second, each given as (successes, trials)."""
    if not (first[1] and second[1]):
        return -1.0, 1.0
    (low_1, high_1), (low_2, high_2) = wilson(*first), wilson(*second)
    rate_1, rate_2 = first[0] / first[1], second[0] / second[1]
    gap = rate_1 - rate_2
    return gap - math.hypot(rate_1 - low_1, high_2 - rate_2), gap + math.hypot(high_1 - rate_1, rate_2 - low_2)
