"""The table of coverage in docs/lift.md is printed by `pytest tests/grading/test_lift.py -m slow -s`."""

import zlib
from math import exp, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pytest

from grading.intervals import Sample
from grading.lift import LEAST_CALLS, NO_CALLS, Stratum, lift


def sample(values, is_bounded=True):
    values = np.asarray(values, dtype=float)
    if not values.size:
        return NO_CALLS
    reach = (0, 1) if is_bounded else (values.min(), values.max())
    return Sample(values.size, values.mean(), values.var(ddof=1) if values.size > 1 else 0, *reach)


def rate(ones, size):
    return sample([1] * ones + [0] * (size - ones))


def test_one_call_short_is_not_enough_but_the_means_are_shown():
    short = lift([Stratum(rate(400, 500), rate(0, LEAST_CALLS - 1))])
    assert (short.status, short.difference, short.interval) == ("not enough calls", None, None)
    assert (short.supervised.mean, short.holdout.mean) == (0.8, 0)
    assert "500 supervised and 29 held out" in short.detail
    assert lift([Stratum(rate(400, 500), rate(0, LEAST_CALLS))]).difference == pytest.approx(0.8)


def test_the_interval_is_close_to_newcombes_published_example():
    measured = lift([Stratum(rate(56, 70), rate(48, 80))])
    assert measured.interval == pytest.approx((0.052, 0.334), abs=0.025)


def test_a_changed_share_does_not_reverse_the_answer():
    easy, hard = Stratum(rate(90, 100), rate(80, 100)), Stratum(rate(540, 1800), rate(40, 200))
    assert (90 + 540) / 1900 < (80 + 40) / 300

    measured = lift([easy, hard])

    assert measured.difference == pytest.approx(0.1)
    assert measured.supervised.mean - measured.holdout.mean == pytest.approx(0.1)
    assert 0 < measured.interval[0] < 0.1 < measured.interval[1]


def test_strata_count_by_their_calls():
    large, small = Stratum(rate(280, 280), rate(10, 20)), Stratum(rate(25, 50), rate(25, 50))
    assert lift([large, small]).difference == pytest.approx(0.5 * 300 / 400)


def test_calls_with_nothing_to_compare_with_are_counted_and_left_out():
    measured = lift(
        [Stratum(rate(40, 50), rate(30, 50)), Stratum(rate(0, 900), rate(1, 1)), Stratum(rate(0, 7))]
    )
    assert measured.difference == pytest.approx(0.2)
    assert (measured.supervised.calls, measured.supervised.compared) == (957, 50)
    assert (measured.holdout.calls, measured.holdout.compared) == (51, 50)


def test_no_event_in_either_arm_is_not_certainty():
    assert lift([Stratum(rate(0, 300), rate(0, 30))]).interval == pytest.approx((-0.1, 0.01), abs=0.002)
    no_sales = lift([Stratum(sample([0] * 300, False), sample([0] * 30, False))], is_bounded=False)
    assert no_sales.status == "not enough calls" and "is the same" in no_sales.detail


class Source(NamedTuple):
    mean: float
    draw: object


def coin(chance):
    return Source(chance, lambda rng, size: rng.random(size) < chance)


def sales(chance, spread, scale=100):
    """A lognormal amount, on that share of calls."""
    return Source(
        chance * scale * exp(spread**2 / 2),
        lambda rng, size: (rng.random(size) < chance) * scale * rng.lognormal(0, spread, size),
    )


class Period(NamedTuple):
    supervised: Source
    holdout: Source
    calls: int
    share: float = 0.2


def cases():
    """Each is a name, whether the measure is bounded, and its strata. A coin deals the arms."""
    for calls in (170, 1000, 5000):
        for mean in (0.5, 0.7, 0.85):
            for gain in (0, 0.1):
                yield f"score {mean} + {gain}", True, [Period(coin(mean + gain), coin(mean), calls)]
        yield "rare, 0.005 against 0.02", True, [Period(coin(0.005), coin(0.02), calls)]
        yield "rare, 0.01 against 0.1", True, [Period(coin(0.01), coin(0.1), calls)]
        yield "yes or no outcome", False, [Period(coin(0.08), coin(0.04), calls)]
        yield "lognormal 1", False, [Period(sales(1, 1, 120), sales(1, 1), calls)]
        yield "lognormal 2", False, [Period(sales(1, 2, 120), sales(1, 2), calls)]
        yield "sales on 0.1", False, [Period(sales(0.12, 1), sales(0.1, 1), calls)]
        yield "sales on 0.02", False, [Period(sales(0.02, 1), sales(0.02, 1), calls)]
        yield "holdout alone sells large", False, [Period(sales(1, 0.3), sales(1, 1.5), calls)]
    yield "score, even arms", True, [Period(coin(0.6), coin(0.5), 70, 0.5)]
    yield "sales, even arms", False, [Period(sales(0.2, 1), sales(0.1, 1), 70, 0.5)]
    yield (
        "changed share",
        True,
        [Period(coin(0.9), coin(0.8), 100, 0.5), Period(coin(0.4), coin(0.3), 900, 0.02)],
    )
    yield (
        "twelve small agents",
        True,
        [Period(coin(at + 0.1), coin(at), 18) for at in np.linspace(0.2, 0.85, 12)],
    )


def normal_interval(arms):
    first, second = (sample(np.concatenate(values)) for values in zip(*arms, strict=True))
    error = sqrt(first.variance / first.size + second.variance / second.size)
    normal = NormalDist(first.mean - second.mean, max(error, 1e-12))
    return normal.inv_cdf(0.025), normal.inv_cdf(0.975)


def coverage(name, is_bounded, periods, runs):
    """Over `runs` with enough calls: our coverage, the normal interval's, and the ratio of widths."""
    rng = np.random.default_rng(zlib.crc32(f"{name} {periods[0].calls}".encode()))
    [truth] = {round(each.supervised.mean - each.holdout.mean, 9) for each in periods}
    pairs = []
    while len(pairs) < runs:
        held_out = [rng.binomial(each.calls, each.share) for each in periods]
        arms = [
            (each.supervised.draw(rng, each.calls - held), each.holdout.draw(rng, held))
            for each, held in zip(periods, held_out, strict=True)
        ]
        strata = [Stratum(*(sample(values, is_bounded) for values in pair)) for pair in arms]
        if interval := lift(strata, is_bounded=is_bounded).interval:
            pairs.append((interval, normal_interval(arms)))
    lows, highs = np.array(pairs).T
    ours, normal = ((lows <= truth) & (truth <= highs)).mean(axis=1)
    return ours, normal, np.median(np.divide(*(highs - lows)))


# No interval can allow for large values that neither arm has shown yet.
UNSEEN_TAIL = pytest.mark.xfail(reason="covers less than 94%, as docs/lift.md says", strict=True)


def named(name, is_bounded, periods):
    calls = sum(each.calls for each in periods)
    marks = [UNSEEN_TAIL] if name == "holdout alone sells large" and calls <= 1000 else []
    return pytest.param(name, is_bounded, periods, id=f"{name}, {calls} calls", marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize("name, is_bounded, periods", [named(*case) for case in cases()])
def test_coverage(request, name, is_bounded, periods):
    ours, normal, width = coverage(name, is_bounded, periods, 5000)
    print(f"\n{request.node.callspec.id:40} {ours:.1%}  normal {normal:.1%}  width {width:.2f}")
    assert ours >= 0.94


@pytest.mark.parametrize(
    "is_bounded, period",
    [(True, Period(coin(0.005), coin(0.02), 170)), (False, Period(sales(0.02, 1), sales(0.02, 1), 1000))],
)
def test_coverage_where_the_normal_interval_fails(is_bounded, period):
    ours, normal, _ = coverage("quick", is_bounded, [period], 1000)
    assert normal < 0.94 <= ours
