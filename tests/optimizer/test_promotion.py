from dataclasses import astuple, replace
from itertools import islice, pairwise

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.promotion_rule import (
    MARGIN,
    NO_WRITES,
    Cell,
    binary,
    guard_cells,
    hard_nulls,
    independent,
    simulate,
    standard_cells,
    tied,
    traffic,
)
from optimizer import rule
from optimizer.betting import Forecast
from optimizer.promotion import Evidence, Observation, decision, progress, weigh
from optimizer.rule import Verdict

CELLS = {cell.title: cell for cell in (*standard_cells(), *hard_nulls(), *guard_cells())}
WAGERS = [rule.SCORES_HIGHER, rule.SCORES_LOWER, rule.COMPLETES_ENOUGH, rule.COMPLETES_FEWER]

unit = st.floats(0, 1)
shares = st.floats(0.01, 0.5)
observations = st.lists(st.builds(Observation, st.booleans(), unit, st.booleans()), max_size=40)


def weighed(calls, evidence=None, share=0.2):
    return weigh(evidence or Evidence(), calls, share=share, completion_margin=MARGIN)


def blocks(count, canary, control):
    """Each of the two is a score and whether the call completed."""
    return [Observation(True, *canary), *[Observation(False, *control)] * 4] * count


def stored(evidence):
    return msgspec.json.decode(msgspec.json.encode(evidence), type=Evidence)


def test_no_calls_are_no_evidence():
    assert weighed([]) == Evidence() and decision(Evidence()) is None
    assert astuple(progress(Evidence())) == (0, 0, None, None, None, None, 0, 0, 0)


def test_a_better_canary_is_promoted_and_later_calls_change_nothing():
    evidence = weighed(blocks(200, (0.9, True), (0.6, True)))

    shown = progress(evidence)
    assert decision(evidence).kind == "promoted"
    assert f"Over {shown.canary_calls} canary calls" in decision(evidence).reason
    assert "0.90 against 0.60" in decision(evidence).reason
    assert (shown.toward_promotion, shown.toward_completion_guard, shown.toward_rollback) == (1, 1, 0)
    assert shown.canary_calls < 200
    assert weighed(blocks(200, (0, False), (1, True)), evidence) == evidence


def test_a_worse_canary_is_rolled_back():
    evidence = weighed(blocks(50, (0.4, True), (1, True)))
    assert decision(evidence).kind == "rolled_back"
    assert "scored lower (0.40 against 1.00)" in decision(evidence).reason
    assert progress(evidence).toward_rollback == 1


def test_a_canary_that_scores_better_by_attempting_nothing_is_rolled_back():
    evidence = weighed(blocks(50, (1, False), (0.4, True)))
    assert decision(evidence).kind == "rolled_back"
    assert "fewer verified completions (0% of calls against 100%)" in decision(evidence).reason


def test_with_no_write_tools_a_canary_waits_for_controls_to_show_that():
    early = weighed(blocks(40, (1, False), (0.4, False)))
    assert decision(early) is None
    assert (progress(early).toward_promotion, progress(early).toward_completion_guard) == (1, 0.8)
    assert decision(weighed(blocks(10, (1, False), (0.4, False)), early)).kind == "promoted"


def test_once_a_control_has_completed_a_canary_must_too():
    waiting = weighed([Observation(False, 1, True), *blocks(100, (1, False), (0.4, False))])
    assert decision(waiting) is None and progress(waiting).toward_completion_guard == 0
    assert decision(weighed([Observation(True, 1, True)], waiting)).kind == "promoted"


def test_scores_that_never_vary_decide_nothing():
    evidence = weighed(blocks(600, (1, True), (1, True)))
    assert decision(evidence) is None and progress(evidence).canary_calls == 600


def test_evidence_that_only_the_guard_holds_back_stays_finite():
    evidence = weighed([Observation(False, 1, True), *blocks(700, (1, False), (0, False))])
    assert decision(evidence) is None and stored(evidence) == evidence


@given(observations, st.lists(st.integers(0, 40), max_size=4), shares)
def test_batching_and_storage_change_nothing(calls, cuts, share):
    evidence = Evidence()
    for start, stop in pairwise([0, *sorted(cuts), 40]):
        evidence = stored(weighed(calls[start:stop], evidence, share))
    assert evidence == weighed(calls, share=share)


@pytest.mark.parametrize(
    "value, share, margin, cause",
    [
        (1.5, 0.2, 0.05, "value must be from 0 to 1"),
        (float("nan"), 0.2, 0.05, "value must be from 0 to 1"),
        (1, 0, 0.05, "share must be"),
        (1, 1, 0.05, "share must be"),
        (1, 0.2, 0, "completion_margin must be"),
    ],
)
def test_bad_input_is_refused(value, share, margin, cause):
    with pytest.raises(ValueError, match=cause):
        weigh(Evidence(), [Observation(True, value, False)], share=share, completion_margin=margin)


@pytest.mark.parametrize("wager", WAGERS)
@given(unit, unit, unit, st.floats(1e-6, 0.25), shares)
def test_every_bet_is_fair_and_none_can_ruin(wager, canary, control, centre, variance, share):
    """Validity rests on this: where the handicap just makes up the gap, the coin gives no expected gain."""
    canary, control = sorted((canary, control))
    wealth = np.outer(wager.purse, np.ones(6))
    is_canary = np.array([True, False] * 3)
    values = np.array([canary, control, 0, 0, 1, 1], dtype=float)
    forecast = Forecast(np.full(6, centre), np.full(6, variance))

    wager.settle(wealth, is_canary, values, forecast, share, handicap=control - canary)

    assert share * wealth[:, 0].sum() + (1 - share) * wealth[:, 1].sum() == pytest.approx(1)
    assert (wealth > 0).all()


@pytest.mark.parametrize(
    "scores, completions",
    [(binary(0.6, 0.25), tied), (binary(0.7, -0.1), NO_WRITES), (binary(0.7, 0.2), independent(0.5, 0.3))],
)
def test_the_simulation_ends_each_trial_where_the_product_does(scores, completions):
    cell = Cell("agreement", scores, completions, None, canary_calls=300)
    [ends] = simulate(cell, 4)
    calls = np.array(list(islice(traffic(cell, 4), 2500)))
    assert ends.verdicts.any()
    for run in range(4):
        own = [Observation(bool(z), value, bool(done)) for z, value, done in calls[:, :, run]]
        last = np.flatnonzero(calls[:, 0, run])[cell.canary_calls - 1]
        evidence = weighed(own[: last + 1])
        assert (evidence.verdict, evidence.canary.calls) == (ends.verdicts[run], ends.canary_calls[run])


def assert_on_target(cell, runs):
    [ends] = simulate(cell, runs)
    lowest, highest = cell.target
    assert lowest <= ends.rate(cell.outcome) <= highest


@pytest.mark.parametrize(
    "title",
    [
        "equal at 0.85, coin 0.2",
        "worse at 0.5, coin 0.2",
        "better at 0.5, tied completions, blocks",
        "idle where 0.1 complete, coin 0.2",
    ],
)
def test_a_few_cells_of_the_benchmark(title):
    assert_on_target(CELLS[title], 400)


def test_rare_disasters_fool_the_baselines_and_not_the_rule():
    cell = replace(CELLS["equal with rare disasters, coin 0.2"], canary_calls=300)
    ours, plug_in, peeking = (ends.rate("promoted") for ends in simulate(cell, 500, with_baselines=True))
    assert ours <= 0.05 < min(plug_in, peeking)


def test_an_idle_canary_is_never_promoted():
    [ends] = simulate(CELLS["idle where 0.5 complete, coin 0.2"], 5000)
    assert (ends.verdicts == Verdict.COMPLETED_FEWER).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    [cell for cell in standard_cells() if not cell.in_blocks and "no writes" not in cell.name],
    ids=lambda cell: cell.title,
)
def test_the_published_figures(cell):
    assert_on_target(cell, 5000)
