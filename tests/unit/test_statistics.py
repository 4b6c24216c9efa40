"""The aggregates agree with rliable, and the sequential test keeps its error bound."""

import itertools
import math
from functools import partial

import numpy as np
import pytest

from robot_rl.bench.aggregates import bootstrap, interquartile_mean, probability_lower, profile
from robot_rl.evaluation.sequential import Design, Verdict, compare

# Three tasks of seven seeds. The expected values are what rliable 1.2.0 printed for them. Its intervals come
# from other random draws, so they agree only to about one step of the statistic.
A = np.array([[2.1, 3.4, 2.8, 5, 2.6, 12, 3.1], [6.5, 4.2, 7.7, 5, 9.3, 4.8, 6.1], [1, 1.5, 0.5, 2.5, 1.5, 3, 2]])
B = np.array([[4.4, 7.5, 3.4, 12, 6, 12, 5.2], [5, 8.8, 12, 7.1, 6.6, 10.4, 9], [1.5, 0.8, 2.2, 4, 3.5, 1.2, 2.7]])


@pytest.mark.parametrize(
    ("runs", "mean", "interval"), [(A, 3.5, [2.98181818, 4.37272727]), (B, 5.59090909, [4.60909091, 7.02727273])]
)
def test_the_interquartile_mean_matches_rliable(runs, mean, interval):
    assert interquartile_mean(list(runs)) == pytest.approx(mean)
    assert bootstrap(interquartile_mean, list(runs)) == pytest.approx(interval, abs=0.04)


def test_the_profile_matches_rliable():
    def above(strata):  # rliable counts the runs above a limit
        return 1 - profile(strata, np.array([2.0, 3.0, 5.0, 8.0]))

    assert above(list(A)) == pytest.approx([0.76190476, 0.52380952, 0.23809524, 0.0952381])
    band = np.array([[0.66666667, 0.42857143, 0.0952381, 0.0], [0.85714286, 0.61904762, 0.38095238, 0.23809524]])
    assert bootstrap(above, list(A), resamples=2000) == pytest.approx(band, abs=1.01 / A.size)


def test_the_probability_of_improvement_matches_rliable():
    assert probability_lower(A, B) == pytest.approx(0.7482993197278912)  # rliable was given the negated minutes
    assert bootstrap(probability_lower, A, B, resamples=10_000) == pytest.approx([0.57823129, 0.8877551], abs=0.015)


def test_a_clear_lead_is_decided_at_the_first_look_and_stays_decided():
    quick, never = np.arange(5.0), np.full(5, math.inf)
    assert compare([quick], [never], Design()) == Verdict("first_lower", 5)
    assert compare([np.r_[never, quick]], [np.r_[quick, never]], Design()) == Verdict("second_lower", 5)


def test_it_asks_for_seeds_until_its_looks_are_spent():
    same = partial(np.full, fill_value=math.inf)
    assert compare([same(3)], [same(9)], Design()) == Verdict("open", 5)
    assert compare([same(7)], [same(7)], Design()) == Verdict("open", 10)
    assert compare([same(20)], [same(20)], Design()) == Verdict("no_difference_found", 20)
    # Five seeds cannot settle one of six pairs, however they fall.
    assert compare([np.arange(5.0)], [same(5)], Design(), pairs=6) == Verdict("open", 10)


def test_over_all_relabellings_the_share_of_decisions_is_just_within_alpha():
    groups = np.array([1, 2, 2, 5, 7, math.inf]), np.array([3, 4, 6, 8, math.inf, math.inf])
    halves = [np.isin(range(6), chosen) for chosen in itertools.combinations(range(6), 3)]
    decided = [
        compare(
            [np.r_[groups[0][one], groups[1][two]]],
            [np.r_[groups[0][~one], groups[1][~two]]],
            Design(group=3, looks=2, alpha=0.2),
        ).outcome.endswith("lower")
        for one, two in itertools.product(halves, repeat=2)
    ]
    assert 0.14 < np.mean(decided) <= 0.2


def share_decided(scales, studies):
    """Of simulated studies with skewed, tied and censored times, the share in which any pair is decided."""
    rng, pairs = np.random.default_rng(1), list(itertools.combinations(range(len(scales)), 2))
    minutes = np.round(2 * rng.lognormal(1.5, 0.6, (studies, len(scales), 20)) * np.array(scales)[:, None]) / 2
    minutes[minutes > 8] = math.inf
    return np.mean(
        [
            any(compare([study[a]], [study[b]], Design(), len(pairs)).outcome.endswith("lower") for a, b in pairs)
            for study in minutes
        ]
    )


def test_equal_agents_are_rarely_told_apart_and_unequal_ones_mostly():
    assert 0.02 < share_decided([1, 1, 1], 600) <= 0.05
    assert share_decided([0.5, 1], 100) > 0.8
