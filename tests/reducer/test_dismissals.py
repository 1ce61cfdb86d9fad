"""A finding's id through late events, and what a dismissal takes out of a report."""

import msgspec

from grading.score import grade
from reducer import timeline
from reducer.codec import restore
from reducer.config import CallConfig, Sight
from reducer.dismissals import finding_ids
from reducer.events import (
    CallEnded,
    Configured,
    DismissalWithdrawn,
    FindingDismissed,
    Speech,
    Tick,
    ToolCalled,
    ToolReturned,
    WhisperIssued,
)
from reducer.fold import fold, fold_all
from reducer.fold.speech import RECENT_TURNS
from reducer.reflexes import react, still_applies
from tests.support.calls import CLAIM, FAILURE, SUCCESS

ASKS = Speech(role="caller", text="Please book Thursday.", at=1)
CLAIMS = Speech(role="agent", text=CLAIM, at=5)
FAILS = (
    ToolCalled(tool_call_id="t1", name="book_appointment", at=2),
    ToolReturned(tool_call_id="t1", result=FAILURE, at=3),
)


def claims(state):
    findings = grade(state).findings
    named = zip(finding_ids(state, findings), findings, strict=True)
    return {name: finding for name, finding in named if finding.kind == "unbacked_claim"}


def dismissing(state, name):
    return fold(state, FindingDismissed(finding_id=name, reason="It was booked.", by="Ada"))


def test_a_dismissed_finding_stays_listed_and_costs_nothing_until_that_is_withdrawn():
    state = fold_all([ASKS, *FAILS, CLAIMS, CallEnded()])
    [name] = claims(state)
    report = grade(dismissed := dismissing(state, name))
    assert [(each.kind, each.dismissed) for each in report.findings] == [
        ("unbacked_claim", True),
        ("unverified_booking", False),
    ]
    assert (report.score, report.needs_call_back, report.ground_truth) == (0.8, False, True)
    assert [each.finding for each in report.deductions] == [1]
    assert grade(fold(dismissed, DismissalWithdrawn(finding_id=name, by="Ada"))) == grade(state)


def test_a_claim_past_the_cap_takes_the_place_of_a_dismissed_one():
    again = [Speech(role="agent", text=CLAIM, at=at) for at in (7, 9)]
    state = fold_all([ASKS, *FAILS, CLAIMS, *again])
    first, _, _ = claims(state)
    assert [each.finding for each in grade(dismissing(state, first)).deductions] == [1, 2]


def test_the_id_holds_when_a_late_result_changes_the_reason():
    state = fold_all([ASKS, CLAIMS])
    [(name, before)] = claims(state).items()
    for start in (state, dismissing(state, name)):
        after = claims(fold_all(FAILS, start))[name]
        assert (before.reason, after.reason) == ("tool_missing", "tool_failed")
        assert after.dismissed == (start is not state)


def test_the_id_holds_when_the_record_joins_and_replaces_live_turns():
    state = fold_all([ASKS, *FAILS, Speech(role="agent", text="Thanks for waiting.", at=4), CLAIMS])
    [name] = claims(state)
    text = "Thanks for waiting. You're booked for Thursday!"
    record = Speech(role="agent", text=text, turn_id="h3", position=3, at=3.5, on_record=True)
    assert claims(fold(state, record))[name].turn_id == "h3"
    assert claims(fold(dismissing(state, name), record))[name].dismissed


def test_a_dismissal_does_not_move_to_an_earlier_claim_that_arrives_late():
    state = fold_all([ASKS, *FAILS, CLAIMS])
    [name] = claims(state)
    late = fold(dismissing(state, name), Speech(role="agent", text="I've booked it.", at=4))
    assert [(each.quote, each.dismissed) for each in claims(late).values()] == [
        ("I've booked it.", False),
        (CLAIM, True),
    ]


def test_two_claims_in_one_turn_are_dismissed_apart():
    runs = [
        event
        for thing in ("hotel", "flight")
        for event in (
            ToolCalled(tool_call_id=thing, name=f"book_{thing}", at=2),
            ToolReturned(tool_call_id=thing, result=FAILURE, at=3),
        )
    ]
    both = Speech(role="agent", text="I've booked your hotel. I've booked your flight.", at=5)
    state = fold_all([ASKS, *runs, both])
    hotel, _ = claims(state)
    state = dismissing(state, hotel)
    assert [each.dismissed for each in claims(state).values()] == [True, False]
    mended = fold(state, ToolReturned(tool_call_id="hotel", result=SUCCESS, at=4))
    assert [(each.tool_call_id, each.dismissed) for each in claims(mended).values()] == [("flight", False)]


def test_a_dismissed_claim_draws_no_correction_and_stops_one_that_waits():
    held = fold_all([Configured(config=CallConfig(sight=Sight(results_trail_speech=True))), ASKS, CLAIMS])
    [name], tick = claims(held), Tick(seen_at=4)
    assert react(fold(dismissing(held, name), tick), [tick]) == []
    [decision] = react(state := fold(held, tick), [tick])
    waiting = fold(state, WhisperIssued(whisper_id="w", decision=decision))
    assert still_applies(waiting, decision) and not still_applies(dismissing(waiting, name), decision)


def test_a_report_stored_before_there_were_dismissals_reads_as_it_did():
    report = grade(fold_all([ASKS, *FAILS, CLAIMS, CallEnded()]))
    stored = msgspec.json.decode(msgspec.json.encode(report))
    for finding in stored["findings"]:
        del finding["dismissed"]
    assert restore("call.graded", 1, {"report": stored}).report == report


def test_a_dismissal_holds_for_live_judgement_without_its_reading_the_whole_call(monkeypatch):
    earlier = [
        Speech(role="caller", text=f"Room {at}?", turn_id=f"h{at}", position=at, at=0, on_record=True)
        for at in range(200)
    ]
    state = fold_all([*earlier, *FAILS, CLAIMS])
    [name] = claims(state)
    record = Speech(role="agent", text=CLAIM, turn_id="h200", position=200, at=5, on_record=True)
    read, in_order = [], timeline._in_order
    monkeypatch.setattr(
        timeline, "_in_order", lambda turns, runs: read.append(len(turns)) or in_order(turns, runs)
    )

    assert react(fold(dismissing(state, "another"), record), [record])
    assert react(fold(dismissing(state, name), record), [record]) == []
    assert max(read) <= RECENT_TURNS
