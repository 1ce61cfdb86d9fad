from itertools import product
from math import comb

import pytest

from control_plane.test_calls.pairing import paired_difference

WIN, LOSS, TIE = (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)


def test_only_whole_pairs_count():
    found = paired_difference([WIN, TIE, (None, 1.0), (0.0, None)])
    assert (found.pairs, found.supervised, found.unsupervised, found.difference) == (2, 1, 0.5, 0.5)
    assert paired_difference([(None, 1.0)]) is None


def test_a_few_pairs_show_nothing_however_they_fall():
    assert paired_difference([WIN]).interval == (-1, 1)
    assert paired_difference([WIN] * 5).interval[0] < 0 < paired_difference([WIN] * 6).interval[0]
    low, high = paired_difference([TIE] * 100).interval
    assert low == pytest.approx(-high) and high > 0


@pytest.mark.parametrize("pairs", [3, 10, 30, 60])
def test_the_interval_holds_the_truth_at_least_95_times_in_100(pairs):
    """Exactly, over every way in which the pairs can fall."""
    falls = {
        (wins, losses): paired_difference([WIN] * wins + [LOSS] * losses + [TIE] * (pairs - wins - losses))
        for wins in range(pairs + 1)
        for losses in range(pairs + 1 - wins)
    }
    for win, loss in product((0, 0.02, 0.1, 0.3, 0.5), repeat=2):
        covered = sum(
            comb(pairs, wins)
            * comb(pairs - wins, losses)
            * (win**wins * loss**losses * (1 - win - loss) ** (pairs - wins - losses))
            for (wins, losses), found in falls.items()
            if found.interval[0] <= win - loss <= found.interval[1]
        )
        assert covered >= 0.95, (win, loss)
