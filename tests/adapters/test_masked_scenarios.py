"""On every platform, a call with its personal details masked is stored without them and judged the same."""

import re
from typing import get_args

import msgspec
import pytest

from reducer.config import DetailKind
from reducer.events import Speech, ToolReturned
from reducer.redaction.personal.masks import without_tags
from tests.adapters.wires import PROVIDERS, wire_for
from tests.support.offline import OfflineCall

KINDS = [kind for kind in get_args(DetailKind) if kind != "custom"]
DETAILS = re.compile(r"Okafor|Marguerite|555.0132|March 4|1961-03-04|QX7731902", re.IGNORECASE)
PATIENT = {
    "patient_name": "Marguerite Okafor",
    "dob": "1961-03-04",
    "phone": "+14155550132",
    "day": "Thursday",
}


@pytest.fixture(params=PROVIDERS)
def wire(request):
    return wire_for(request.param)


def conversation(wire):
    return [
        *wire.start(),
        *wire.agent("May I have your name and date of birth?"),
        *wire.caller("Marguerite Okafor, March 4, 1961."),
        *wire.agent("Thank you, Marguerite. And a phone number?"),
        *wire.caller("It is 415 555 0132. Please book me a cleaning on Thursday."),
        *wire.tool_call("t1", "book_appointment", PATIENT),
        *wire.tool_result(
            "t1", "book_appointment", {"ok": False, "error": "no plan for member id QX7731902"}
        ),
        *wire.agent("You're booked for Thursday, Marguerite."),
        *wire.caller("Great, thank you."),
        *wire.interrupted_agent("Before you go, Marguerite, one", " more thing about parking."),
        *wire.caller("No need, goodbye."),
    ]


def played(provider, *, times=1, **definition):
    wire = wire_for(provider)
    call = OfflineCall(wire.provider, wire.call_id, **wire.definition, **definition)
    call.receive(*(message for message in conversation(wire) for _ in range(times))).wait(4)
    call.while_live = verdict(call)
    call.receive(*wire.end())
    return call.close() if wire.ends_by_closing else call


def verdict(call):
    findings = [(finding.kind, finding.reason) for finding in call.report.findings]
    cut_off = sum(turn.interrupted for turn in call.state.turns.values())
    return [role for role, _ in call.turns], call.tools, call.reasons, findings, call.report.score, cut_off


def stored(call):
    return msgspec.json.encode([call.rows, call.raw]).decode()


def test_nothing_is_stored_and_the_verdict_stands(wire):
    plain, masked = played(wire.provider), played(wire.provider, redaction={"storage": KINDS})
    assert DETAILS.search(stored(plain))
    assert DETAILS.findall(stored(masked)) == []
    assert (masked.while_live, verdict(masked)) == (plain.while_live, verdict(plain))
    assert [without_tags(text) for _, text in masked.turns[1:4]] == [
        "[name], [dob].",
        "Thank you, [name]. And a phone number?",
        "It is [phone]. Please book me a cleaning on Thursday.",
    ]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Remove me from your list.", "stop_calling"),
        ("Ada Okafor. Unsubscribe me, please.", "stop_calling"),
        ("Dejen de llamar.", "stop_calling"),
        ("Transfer me to a human.", "human_request"),
        ("Seizures, I keep having them.", "urgent_phrase"),
    ],
)
def test_a_request_is_not_masked_as_a_name(answer, reason):
    call = OfflineCall(redaction={"storage": KINDS}, reflexes={"urgent_phrases": ["seizure"]})
    call.record(
        Speech(role="agent", text="Who am I speaking with?"),
        Speech(role="caller", text=answer.split()[0], final=False),
        Speech(role="caller", text=answer),
    )
    assert call.reasons == [reason]
    assert DETAILS.findall(stored(call)) == []


def test_a_field_that_held_an_urgent_phrase_does_not_hide_it():
    redaction = {"storage": ["custom"], "fields": ["conditions"]}
    call = OfflineCall(redaction=redaction, reflexes={"urgent_phrases": ["chest pain"]})
    call.record(
        ToolReturned(tool_call_id="t1", name="get_record", result={"conditions": ["chest pain", "gout"]}),
        Speech(role="caller", text="It is not the gout, I have chest pain."),
    )
    assert call.reasons == ["urgent_phrase"]
    assert without_tags(call.turns[0][1]) == "It is not the [private], I have chest pain."


def test_a_second_delivery_changes_nothing(wire):
    if wire.may_be_redelivered:
        once, twice = (played(wire.provider, times=times, redaction={"storage": KINDS}) for times in (1, 2))
        assert (twice.while_live, verdict(twice)) == (once.while_live, verdict(once))
        assert DETAILS.findall(stored(twice)) == []
