import pytest
from hypothesis import given
from hypothesis import strategies as st

from grading.distribution import Tally, bucket_of, distribution_of
from grading.ssr.table import LABELS, score_of

COUNTS = st.integers(1, 10**6)
SCORED = st.builds(Tally, COUNTS, st.floats(0, 1), st.none(), st.just(False))
JUDGED = st.builds(lambda count, label: Tally(count, score_of(label), label), COUNTS, st.sampled_from(LABELS))


def test_a_bucket_holds_its_lower_edge_and_the_last_holds_one():
    scores = (0, 0.0999, 0.1, 0.3, 0.6, 0.7, 1 - 0.2, 0.9, 1)
    assert [bucket_of(score) for score in scores] == [0, 0, 1, 3, 6, 7, 8, 9, 9]


@given(st.lists(SCORED | JUDGED, min_size=1))
def test_shares_sum_to_one_and_agree_with_the_mean(tallies):
    found = distribution_of(tallies)
    assert sum(found.buckets) == pytest.approx(1)
    assert (
        abs(sum(share * (at + 0.5) / 10 for at, share in enumerate(found.buckets)) - found.mean) <= 0.050001
    )
    assert found.interval[0] - 1e-9 <= found.mean <= found.interval[1] + 1e-9
    assert found.calls == sum(found.sources.values()) == sum(tally.calls for tally in tallies)
    assert sum(found.labels.values()) == found.sources["judged"]


def test_ungraded_calls_are_counted_and_score_nothing():
    found = distribution_of([Tally(2, None), Tally(3, None, None, True)])
    assert (found.calls, found.ungraded, found.judge_failed) == (0, 5, 3)
    assert (found.mean, found.interval, found.buckets, found.mixed) == (None, None, [0] * 10, False)
