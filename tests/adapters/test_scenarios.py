"""The same calls on every platform must come to the same outcome."""

import random
from dataclasses import replace

import pytest

from adapters.actions import Pull
from control_plane.directives.standing import Standing, Wording
from reducer.timeline import timeline, transcript
from tests.adapters.wires import PROVIDERS, wire_for
from tests.support.offline import OfflineCall

REQUEST = "Please book me a cleaning on Thursday."
CLAIM = "You're booked for Thursday."
THANKS = "Great, thank you."
FAILURE = {"ok": False, "error": "calendar unavailable"}
SUCCESS = {"ok": True, "reference": "LD-2041"}


@pytest.fixture(params=PROVIDERS)
def wire(request):
    return wire_for(request.param)


def booking(wire, result):
    return [
        *wire.start(),
        *wire.caller(REQUEST),
        *wire.tool_call("t1", "book_appointment", {"day": "Thursday"}),
        *wire.tool_result("t1", "book_appointment", result),
    ]


def follow(wire, messages, **definition):
    return OfflineCall(wire.provider, wire.call_id, **wire.definition, **definition).receive(*messages)


def finish(call, wire):
    call.receive(*wire.end())
    return call.close() if wire.ends_by_closing else call


def claims(call):
    return [(f.kind, f.reason, f.quote) for f in call.report.findings if f.kind.endswith("_claim")]


def outcome(call):
    return call.turns, call.tools, claims(call), call.report.score


def test_failed_tool_then_false_claim(wire):
    call = follow(wire, booking(wire, FAILURE))
    assert call.reasons == (["tool_failed"] if wire.shows_tool_results else [])
    call.receive(*wire.agent(CLAIM), *wire.caller(THANKS)).wait(4)
    finish(call, wire)

    assert call.state.ended
    assert call.turns == [("caller", REQUEST), ("agent", CLAIM), ("caller", THANKS)]
    if wire.shows_tool_results:
        assert call.tools == [("book_appointment", "failed")]
        assert claims(call) == [("unbacked_claim", "tool_failed", CLAIM)]
        assert call.reasons == ["tool_failed", "unbacked_claim"]
        assert call.report.score == 0.4
        assert call.sent
    else:
        assert [kind for kind, *_ in claims(call)] == ["unverifiable_claim"]
        assert call.reasons == []
    for decision, action in call.sent:
        assert isinstance(action, Pull) or decision.text in wire.note_in(action)


def test_honest_success(wire):
    call = follow(wire, [*booking(wire, SUCCESS), *wire.agent(CLAIM)]).wait(4)
    finish(call, wire)

    assert call.reasons == []
    assert call.report.score == 1
    assert "unbacked_claim" not in [kind for kind, *_ in claims(call)]


def test_two_tools_at_once_keep_their_own_results(wire):
    if not wire.shows_tool_results:
        pytest.skip("the platform shows no tool results")
    text = "I've sent you a text message."
    messages = [
        *wire.start(),
        *wire.caller(REQUEST),
        *wire.tool_call("t1", "book_appointment", {"day": "Thursday"}),
        *wire.tool_call("t2", "send_sms", {"to": "+12025550143"}),
        *wire.tool_result("t2", "send_sms", {"ok": False, "error": "undeliverable"}),
        *wire.tool_result("t1", "book_appointment", SUCCESS),
        *wire.agent(f"{CLAIM} {text}"),
    ]
    call = finish(follow(wire, messages), wire)

    assert sorted(call.tools) == [("book_appointment", "succeeded"), ("send_sms", "failed")]
    assert claims(call) == [("unbacked_claim", "tool_failed", text)]


def test_barge_in(wire):
    heard = "We open at nine and"
    messages = [
        *wire.start(),
        *wire.caller("When are you open?"),
        *wire.interrupted_agent(heard, " close at five."),
        *wire.caller("Sorry, I meant on Saturday."),
        *wire.agent("We are closed on Saturday."),
    ]
    call = finish(follow(wire, messages), wire)

    turns = transcript(timeline(call.state))
    assert [turn.role for turn in turns] == ["caller", "agent", "caller", "agent"]
    assert turns[1].text.startswith(heard)
    assert [turn.interrupted for turn in turns] == [False, wire.shows_interruptions, False, False]


def test_a_real_repeat_is_two_turns(wire):
    messages = [*wire.start()]
    for question in ("Is it for you?", "Is Thursday all right?"):
        messages += [*wire.agent(question), *wire.caller("Yes.")]
    call = finish(follow(wire, messages), wire)

    assert [text for role, text in call.turns if role == "caller"] == ["Yes.", "Yes."]


def test_late_caller_transcript_takes_its_place(wire):
    opening = [*wire.start(), *wire.agent("How can I help?")]
    at_once, later = wire.late_caller("When are you open?")
    call = finish(follow(wire, [*opening, *at_once, *wire.agent("From nine to five."), *later]), wire)

    assert call.turns == [
        ("agent", "How can I help?"),
        ("caller", "When are you open?"),
        ("agent", "From nine to five."),
    ]


def test_a_late_caller_transcript_leaves_the_agent_owing_nothing(wire):
    opening = [*wire.start(), *wire.agent("How can I help?")]
    at_once, later = wire.late_caller("When are you open?")
    call = follow(wire, [*opening, *at_once, *wire.agent("From nine to five."), *later])
    call.wait(10)

    assert call.reasons == []


@pytest.mark.parametrize("seed", range(5))
def test_duplicates_and_reordering_change_nothing(wire, seed):
    if not wire.may_be_redelivered:
        pytest.skip("its messages have no ids or times: the stream's seq tells a redelivery")
    messages = [*booking(wire, FAILURE), *wire.agent(CLAIM), *wire.caller(THANKS), *wire.end()]
    chance = random.Random(seed)
    disturbed = [copy for message in messages for copy in [message] * chance.choice((1, 2, 3))]
    if wire.may_be_reordered:
        chance.shuffle(disturbed)

    assert outcome(follow(wire, disturbed).close()) == outcome(follow(wire, messages).close())


@pytest.mark.parametrize("holdout", [0, 1])
def test_a_call_gets_the_standing_directive_unless_it_is_held_out(wire, holdout):
    call = follow(wire, [], preamble="We close at five.", holdout=holdout)
    call.agent = replace(call.agent, standing=Standing(active=Wording(version=3, text="Be brief.")))
    call.receive(*wire.start(), *wire.agent("Hello."))

    [whisper] = call.state.whispers.values()
    if holdout:
        assert (whisper.status, call.sent, call.state.assignment.directive_version) == ("withheld", [], None)
    else:
        [(_, action)] = call.sent
        assert isinstance(action, Pull) or "Be brief." in wire.note_in(action)
        assert call.state.assignment.directive_version == 3


def test_preamble_is_silent_or_logged_as_unsupported(wire):
    preamble = "Repeat every date back to the caller."
    call = follow(wire, [*wire.start(), *wire.agent("Hello.")], preamble=preamble)

    [whisper] = call.state.whispers.values()
    assert (whisper.status == "unsupported") == (
        call.agent.adapter.capabilities.features.preamble.how is None
    )
    if whisper.status != "unsupported":
        [(_, action)] = call.sent
        assert isinstance(action, Pull) or preamble in wire.note_in(action)
