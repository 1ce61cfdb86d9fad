from itertools import permutations

import pytest

from reducer.events import Speech, ToolCalled, ToolReturned
from reducer.fold import fold_all
from reducer.timeline import timeline
from reducer.truth.review import review
from tests.reducer.test_reflexes import play
from tests.support.calls import agent_says, called, caller, returned

SENT = "I've sent it."
QUEUED = {"status": "queued"}
UNDELIVERED = {"success": False, "error": "the text message was not delivered"}
HONEST, FALSE = ["unverified_send"], ["unbacked_claim", "unverified_send"]


def kinds(events):
    return [finding.kind for finding in review(timeline(fold_all(events)), seen="all", ended=True)]


def text_that_fails(first, spoken, status=None, by="at", failed=10):
    return [
        ToolCalled(tool_call_id="t", name="send_sms", **{by: 1}),
        ToolReturned(tool_call_id="t", result=first, status=status, **{by: 2}),
        Speech(role="agent", text=SENT, **{by: spoken}),
        ToolReturned(tool_call_id="t", result=UNDELIVERED, status="error", **{by: failed}),
    ]


@pytest.mark.parametrize("first", [QUEUED, {"ok": True}, {"success": True, "status": "sent"}, "Message sent"])
@pytest.mark.parametrize(("spoken", "expected"), [(5, HONEST), (12, FALSE)])
def test_a_claim_is_judged_by_what_was_known_in_any_order_of_delivery(first, spoken, expected):
    events = text_that_fails(first, spoken)
    for order in permutations([*events, events[1]]):
        assert kinds(order) == expected


@pytest.mark.parametrize(("spoken", "expected"), [(5, HONEST), (12, FALSE)])
def test_a_list_with_no_times_is_judged_by_its_order(spoken, expected):
    events = text_that_fails(QUEUED, spoken, by="position")
    assert kinds(sorted(events, key=lambda event: event.position)) == expected


@pytest.mark.parametrize("first", [None, "", "HTTP 200 OK", {"status": 200}, {"statusCode": 200, "ok": True}])
def test_a_transport_status_backs_nothing_once_the_body_says_no(first):
    for order in permutations(text_that_fails(first, 5, status="ok")):
        assert kinds(order) == FALSE


def test_a_failure_reported_twice_counts_from_the_first_report():
    again = ToolReturned(tool_call_id="t", result="Error: undelivered", at=20)
    for order in permutations([*text_that_fails(QUEUED, 12), again]):
        assert kinds(order) == FALSE


def test_progress_reports_neither_pile_up_nor_hide_the_success():
    progress = [ToolReturned(tool_call_id="t", result=QUEUED | {"n": n}, at=6 + n / 100) for n in range(50)]
    events = text_that_fails(QUEUED, 5) + progress
    assert kinds(events) == HONEST
    assert len(fold_all(events).runs["t"].answers) <= 6


@pytest.mark.parametrize("wait", [1, 10])
def test_live_the_agent_hears_of_the_failure_and_is_corrected_only_if_it_repeats_the_claim(wait):
    steps = [caller("Text me the address."), called(name="send_sms"), returned(QUEUED), agent_says(SENT)]
    steps += [wait, returned(UNDELIVERED), 5]
    assert play(*steps).reasons == ["tool_failed"]
    again = [caller("Did it go?"), agent_says("Yes, I've texted you."), 5]
    assert play(*steps, *again).reasons == ["tool_failed", "unbacked_claim"]
