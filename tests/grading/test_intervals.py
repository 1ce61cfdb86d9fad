from collections import Counter
from math import comb, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grading.intervals import mean_interval


def test_no_calls_give_no_interval():
    assert mean_interval({}) is None
    assert mean_interval({0.5: 0}) is None


@pytest.mark.parametrize("counts", [{1.2: 1}, {-0.1: 1}, {float("nan"): 1}, {0.5: -1}])
def test_what_is_not_a_count_of_scores_is_refused(counts):
    with pytest.raises(ValueError, match="scores are from 0 to 1"):
        mean_interval(counts)


@given(st.dictionaries(st.floats(0, 1), st.integers(1, 10**6), min_size=1))
def test_the_interval_has_width_and_holds_the_mean(counts):
    low, high = mean_interval(counts)
    mean = sum(score * count for score, count in counts.items()) / sum(counts.values())
    assert 0 <= low < high <= 1
    assert low - 1e-12 <= mean <= high + 1e-12


def test_equal_scores_follow_the_rule_of_three():
    assert mean_interval({1.0: 1}) == (0, 1)
    assert mean_interval({1.0: 100}) == pytest.approx((0.97, 1), abs=0.001)
    assert mean_interval({0.0: 100}) == pytest.approx((0, 0.03), abs=0.001)


def test_many_calls_give_the_normal_interval():
    reach = 1.96 * 0.2 / sqrt(100_000)
    low, high = mean_interval({0.5: 50_000, 0.9: 50_000})
    assert (0.7 - low, high - 0.7) == pytest.approx((reach, reach), rel=0.01)


@pytest.mark.parametrize("size", [1, 2, 5, 10, 30, 100, 400])
@pytest.mark.parametrize("worse, better", [(0.0, 1.0), (0.1, 0.9), (0.7, 1.0)])
def test_exact_coverage_of_two_scores_at_every_mix(size, worse, better):
    ones = np.arange(size + 1)
    lows, highs = np.array([mean_interval({better: k, worse: size - k}) for k in range(size + 1)]).T
    ways = np.array([float(comb(size, k)) for k in range(size + 1)])
    for rate in np.linspace(0.002, 0.998, 499):
        truth = worse + rate * (better - worse)
        chances = ways * rate**ones * (1 - rate) ** (size - ones)
        assert chances[(lows <= truth) & (truth <= highs)].sum() >= 0.94, rate


@pytest.mark.parametrize("size", [3, 10, 50])
def test_coverage_of_mostly_perfect_calls(size):
    scores, chances = [1.0, 0.9, 0.4, 0.0], [0.85, 0.08, 0.05, 0.02]
    samples = np.random.default_rng(size).choice(scores, p=chances, size=(2000, size)).tolist()
    truth = np.dot(scores, chances)
    intervals = [mean_interval(Counter(sample)) for sample in samples]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.95
