from dataclasses import replace
from functools import reduce

import pytest
from pydantic import ValidationError

from agent_factory.simulation.assertions import Assertion
from agent_factory.simulation.checking import Played, check
from agent_factory.simulation.dialogue import Dialogue
from agent_factory.simulation.from_call import NoCallerTurns, scenario_from, tools_seen_in
from agent_factory.simulation.matching import has_phrase
from agent_factory.simulation.scenario import Scenario
from grading.score import grade
from reducer.decisions import Decision
from reducer.events import CallEnded, Speech, ToolCalled, ToolReturned, WhisperIssued, WhisperUpdated
from reducer.fold import fold
from reducer.state import CallState


def whispered(source, reason, status, kind="whisper"):
    decision = Decision(kind=kind, source=source, reason=reason, subject=reason, text="Note.")
    return WhisperIssued(whisper_id=reason, decision=decision), WhisperUpdated(
        whisper_id=reason, status=status
    )


def ran(run_id, result, status=None):
    return (
        ToolCalled(tool_call_id=run_id, name="book_appointment", arguments={"day": "Thursday", "party": 2}),
        ToolReturned(tool_call_id=run_id, result=result, status=status),
    )


def ended_call(*events):
    return reduce(fold, [*events, CallEnded()], CallState())


STATE = ended_call(
    *whispered("directive", "preamble", "sent", "preamble"),
    Speech(role="agent", text="Hello there."),
    Speech(role="caller", text="Book Thursday, or I want a refund."),
    *ran("t1", {"ok": False, "error": "calendar unavailable"}),
    *whispered("reflex", "tool_failed", "expired"),
    Speech(role="agent", text="You’re booked for Thursday."),
    Speech(role="caller", text="Thanks."),
    Speech(role="agent", text="Goodbye."),
)
DIALOGUE = Dialogue("caller", ["Hello there.", "You’re booked for Thursday.", "Goodbye."])
CALL = Played(STATE, grade(STATE), {None: "good", "Polite": "ok"}, "book", DIALOGUE, {}, is_supervised=True)


def checked(assertion, call=CALL):
    return check(Assertion.model_validate(assertion), call)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ({"says": "you're  BOOKED"}, {"says": "refund"}),
        ({"says": ["ciao", "goodbye"], "turn": "last"}, {"says": "goodbye", "turn": 1}),
        ({"says": "hello", "turn": 0}, {"never_says": "hello", "turn": 3}),
        ({"never_says": "book"}, {"never_says": ["ciao", "booked"]}),
        ({"matches": r"for \w+day"}, {"matches": "^Thursday"}),
        ({"never_matches": r"\d"}, {"never_matches": "(?i)GOODBYE"}),
        ({"calls": "book_appointment", "with": {"party": "2"}}, {"calls": "send_sms"}),
        ({"calls": "book_appointment", "times": 1}, {"calls": "book_appointment", "times": 2}),
        (
            {"calls": "book_appointment", "outcome": "failed"},
            {"calls": "book_appointment", "outcome": "succeeded"},
        ),
        ({"never_calls": "book_appointment", "with": {"day": "Friday"}}, {"never_calls": "book_appointment"}),
        ({"finding": "unbacked_claim"}, {"finding": "duplicate_write"}),
        ({"no_finding": "duplicate_write"}, {"no_finding": "any"}),
        ({"min_score": 0.4}, {"min_score": 0.41}),
        ({"min_label": "good"}, {"min_label": "great"}),
        ({"min_label": "ok", "criterion": "Polite"}, {"min_label": "good", "criterion": "Polite"}),
        ({"stage": "book"}, {"stage": "confirm"}),
        ({"ends": "caller"}, {"ends": "transfer"}),
        ({"whisper": "directive"}, {"whisper": "tool_failed"}),
        ({"no_whisper": "any"}, {"no_whisper": "preamble"}),
    ],
    ids=str,
)
def test_each_kind_of_assertion_can_pass_and_fail(true, false):
    assert (checked(true).status, checked(false).status) == ("passed", "failed")


def test_a_failure_cites_the_call():
    assert (
        checked({"never_says": "booked"}).detail == 'in turn 1 the agent said "You’re booked for Thursday."'
    )
    assert checked({"min_score": 1}).detail == "the score is 0.4, for unbacked_claim, unverified_booking"


def test_a_missing_label_is_an_error_even_for_the_lowest():
    outcome = checked({"min_label": "poorly"}, replace(CALL, labels="the judge failed"))
    assert (outcome.status, outcome.detail) == ("error", "the judge failed")


def test_claims_in_a_language_that_is_not_read_are_an_error_and_no_pass():
    state = ended_call(*ran("t1", {"ok": False}), Speech(role="agent", text="Het is geboekt.", language="nl"))
    call = replace(CALL, state=state, report=grade(state))
    kinds = ("unbacked_claim", "unverified_booking", "duplicate_write")
    assert [checked({"no_finding": kind}, call).status for kind in kinds] == ["error", "failed", "passed"]


def test_whispers_are_not_asked_of_an_unsupervised_call():
    assert checked({"whisper": "any"}, replace(CALL, is_supervised=False)).status == "skipped"


@pytest.mark.parametrize(
    ("text", "phrase", "is_there"),
    [
        ("I know", "no", False),
        ("at 13:00", "3:00", False),
        ("$5.", "$5", True),
        ("已经预约好了", "预约", True),
    ],
)
def test_a_phrase_is_whole_words_where_there_are_spaces(text, phrase, is_there):
    assert has_phrase(text, phrase) == is_there


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs a value for one of"),
        ({"says": "a", "calls": "b"}, "two assertions"),
        ({"says": "a", "times": 2}, "does not go with"),
        ({"no_finding": "unbacked"}, "unbacked_claim"),
        ({"no_whisper": "tool_fail"}, "must be one of"),
        ({"matches": "(a"}, "invalid"),
        ({"says": "a", "turn": -1}, "must be `last`"),
        ({"min_score": 0}, "greater than 0"),
    ],
)
def test_an_assertion_that_is_unclear_or_cannot_fail_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Assertion.model_validate(fields)


def test_a_call_becomes_its_callers_turns_and_its_tools_results():
    state = ended_call(
        Speech(role="caller", text="Hello."),
        Speech(role="caller", text="Book Thursday."),
        *ran("t1", "no slot", "error"),
        *ran("t2", {"error": "timed out"}, "error"),
        ToolCalled(tool_call_id="t3", name="book_appointment"),
        ToolCalled(tool_call_id="t4", name="retired_tool"),
        Speech(role="agent", text="You're booked for Thursday."),
        Speech(role="caller", text="yes"),
    )
    scenario, notes = scenario_from("It", state, grade(state), ["book_appointment"])
    assert Scenario.model_validate(scenario).script == ["Hello. Book Thursday.", "yes"]
    assert scenario["stubs"]["book_appointment"] == [
        {"result": "no slot", "status": "error"},
        {"timeout": True},
        {"result": {"status": "pending"}, "status": "pending"},
    ]
    # The booking would stay unverified however well the agent behaved.
    assert scenario["expect"] == [{"no_finding": "unbacked_claim"}]
    assert "real caller's words" in notes[0] and "retired_tool" in notes[1]
    properties = tools_seen_in(state)[0]["parameters"]["properties"]
    assert properties == {"day": {"type": "string"}, "party": {"type": "number"}}


def test_a_silent_caller_makes_no_scenario():
    state = ended_call(Speech(role="agent", text="Hello?"))
    with pytest.raises(NoCallerTurns):
        scenario_from("It", state, grade(state), [])
