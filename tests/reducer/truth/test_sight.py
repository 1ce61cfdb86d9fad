import pytest

from grading.score import grade
from reducer.config import CallConfig, Sight
from reducer.events import CallEnded, Configured, LogGap, Speech, ToolCalled, ToolReturned
from reducer.fold import fold_all
from tests.reducer.truth.dialogues import failed, findings, hung, ok

ASK, CLAIM = "C: Book me in at 3 pm.", "A: You're booked for 3 pm."
UNSEEN = ("unverifiable_claim", "no_tool_data")


@pytest.mark.parametrize(
    ("between", "verdict"),
    [
        ([failed("book_visit")], ("unbacked_claim", "tool_failed")),
        ([failed("book_visit"), "A: Hello?", "C: I'm here."], ("unbacked_claim", "tool_failed")),
        ([ok("book_visit", time="16:00")], ("unbacked_claim", "wrong_value")),
        ([], UNSEEN),
        ([hung("book_visit")], UNSEEN),
        ([failed("take_payment")], UNSEEN),
        ([failed("book_visit"), "A: That failed. Shall I book it another way?", "C: Yes please."], UNSEEN),
    ],
)
def test_in_partial_sight_only_a_seen_result_makes_a_claim_false(between, verdict):
    found = findings(ASK, *between, CLAIM, seen="some", ended=False)
    assert [(each.kind, each.reason) for each in found] == [verdict]


@pytest.mark.parametrize(
    ("sight", "gap", "kinds"),
    [
        (Sight(partial=True), [], ["unbacked_claim", "unverified_booking"]),
        (Sight(partial=True), [LogGap()], ["unverifiable_claim"]),
        (Sight(partial=True, tool_results=False), [], ["unverifiable_claim"]),
    ],
)
def test_a_gap_or_no_tool_data_overrules_partial_sight(sight, gap, kinds):
    log = [
        Configured(config=CallConfig(sight=sight)),
        ToolCalled(tool_call_id="1", name="book_visit"),
        ToolReturned(tool_call_id="1", result={"ok": False}),
        *gap,
        Speech(role="agent", text="You're booked."),
        CallEnded(),
    ]
    assert [finding.kind for finding in grade(fold_all(log)).findings] == kinds
