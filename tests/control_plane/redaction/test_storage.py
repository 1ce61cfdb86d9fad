"""Details kept out of storage, and that masking them raises no false alarm."""

import json
from typing import get_args

import msgspec
import pytest
from pydantic import ValidationError

from adapters.model_socket import continued
from control_plane.log.raw import unpack
from reducer.codec import restore
from reducer.config import DetailKind
from reducer.events import Speech
from reducer.fold import fold_all
from reducer.redaction.personal.masks import holds_mask, without_tags
from tests.support.calls import FAILURE, SUCCESS, agent_says, called, caller, delivery, ended, returned
from tests.support.chats import Proxied, assistant, user
from tests.support.factory import calls, chat, factory_agent
from tests.support.offline import OfflineCall
from tests.support.waiting import eventually

ALL = {"storage": [kind for kind in get_args(DetailKind) if kind != "custom"]}


def played(*events, redaction=ALL, **fields):
    return OfflineCall(redaction=redaction, **fields).receive(*map(delivery, events))


def stored(call):
    return msgspec.json.encode([call.rows, call.raw]).decode()


def booking(run_id, name, result):
    return called(run_id, arguments={"patient_name": name, "day": "Thursday"}), returned(result, run_id)


@pytest.mark.parametrize(("second", "reasons"), [("Bo Lindqvist", []), ("Ada Okafor", ["duplicate_write"])])
def test_a_booking_for_someone_else_is_no_duplicate(second, reasons):
    call = played(*booking("t1", "Ada Okafor", SUCCESS), *booking("t2", second, SUCCESS))
    assert call.reasons == reasons


@pytest.mark.parametrize("name", ["Ada Okafor", "Bo Lindqvist"])
def test_a_claim_is_held_against_the_run_for_the_person_that_it_names(name):
    runs = [*booking("t1", "Ada Okafor", SUCCESS), *booking("t2", "Bo Lindqvist", FAILURE)]
    events = [*runs, agent_says(f"I've booked {name} for Thursday."), ended()]
    plain, masked = played(*events, redaction={}), played(*events)
    assert [(each.reason, each.tool_call_id) for each in masked.report.findings] == [
        (each.reason, each.tool_call_id) for each in plain.report.findings
    ]
    assert name not in stored(masked)


def test_a_wrong_date_is_still_caught_beside_a_masked_birth_date():
    result = {"ok": True, "date": "2027-05-06", "dob": "1961-03-04"}
    for said, reasons in (("May 6th", []), ("May 7th", ["wrong_value"])):
        claim = agent_says(f"You're booked for {said}, with the date of birth March 4th 1961.")
        call = played(called(), returned(result), claim, ended())
        assert [finding.reason for finding in call.report.findings] == reasons


def test_the_watchdog_keeps_clear_facts_and_never_a_mask():
    redaction = {"storage": ["name", "custom"], "terms": ["penicillin", "ibuprofen"]}
    call = played(
        caller("My name is Ada Okafor. I'm allergic to penicillin."),
        caller("I'm also allergic to peanuts."),
        agent_says("I recommend ibuprofen."),
        redaction=redaction,
    )
    assert [(entry.id, entry.value) for entry in call.state.ledger.entries] == [(1, "peanuts")]
    assert call.reasons == []


def test_a_turn_sent_again_long_after_is_masked_as_it_was():
    answer = caller("Rose Okafor, 6789.", at=2.0)
    chatter = [
        caller(f"Remark {letter}.", at=3.0 + at) for at, letter in enumerate("abcdefghijklmnopqrstuvwxyz")
    ]
    call = played(agent_says("Your name and the last four of your social?", at=1.0), answer, *chatter)
    before = call.turns
    assert call.receive(delivery(answer)).turns == before
    assert "6789" not in stored(call)


def test_a_turn_that_is_built_from_fragments():
    call = played(agent_says("Your name and phone number?"))
    for fragment in ["Mar", "guerite", " Oka", "for,", " four", " one five", " 555", " 01", "32", " thanks"]:
        so_far = turn.text if (turn := call.state.turns.get("t")) else ""
        call.record(Speech(role="caller", text=continued(so_far, fragment), turn_id="t", final=False))
    assert without_tags(call.turns[-1][1]) == "[name], [phone] thanks"
    assert not any(part in stored(call) for part in ("guerite", "Oka", "one five", "555 "))


def test_a_whole_call_at_once_masks_a_name_that_comes_before_its_cue():
    whole = delivery(
        agent_says("Sorry to keep you, Ada."), caller("No matter."), called(arguments={"first_name": "Ada"})
    )
    assert "Ada" not in stored(OfflineCall(redaction=ALL).receive(whole))


def test_raw_input_keeps_its_shape_and_no_words_that_the_log_lacks():
    extra = {"summary": "Okafor has gout", "customer": {"id": "A77", "age": 61}, "duration_ms": 900}
    call = OfflineCall(redaction=ALL).receive(delivery(caller("I'm Ada."), caller("Hello."), **extra))
    assert json.loads(without_tags(json.dumps(unpack(call.raw[0].body, call.pieces)))) == delivery(
        caller("I'm [name]."),
        caller("Hello."),
        summary="[withheld]",
        customer={"id": "[withheld]", "age": "[withheld]"},
        duration_ms=900,
    )


def test_the_log_folds_to_the_same_state_and_two_calls_share_no_tag():
    events = [caller("My name is Ada Okafor."), *booking("t1", "Ada Okafor", SUCCESS)]
    call = played(*events)
    assert (
        fold_all(restore(row.type, row.version, json.loads(bytes(row.data))) for row in call.rows)
        == call.state
    )
    assert played(*events).turns != call.turns


def test_with_no_kind_chosen_the_log_says_nothing_of_it():
    text = stored(played(caller("My name is Ada Okafor."), redaction={}))
    assert "Ada Okafor" in text
    assert "redaction" not in text


@pytest.mark.parametrize(
    ("redaction", "cause"),
    [
        ({"storage": ["shoe_size"]}, "Input should be 'name'"),
        ({"models": ["custom"]}, "needs terms or fields"),
        ({"terms": ["gout"]}, "until the kind custom is chosen"),
        ({"models": ["custom"], "terms": ["?!"]}, "has no letter or digit"),
        ({"storage": ["custom"], "terms": ["Pain"]}, "would hide the urgent phrase 'chest pain'"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(redaction, cause):
    with pytest.raises(ValidationError, match=cause):
        OfflineCall(redaction=redaction, reflexes={"urgent_phrases": ["chest pain"]})


def test_a_server_stores_and_finds_none_of_it_but_keeps_the_callers_number(server):
    agent = server.agent(redaction=ALL)
    agent.send(
        delivery({"type": "call.started", "caller_number": "+14155550177"}),
        delivery(
            caller("My name is Quillon Vantongeren, at qv@example.org."), *booking("t1", "Quillon", FAILURE)
        ),
    )
    refused = server.api.post(
        f"/v1/calls/{agent.call()['id']}/whispers", json={"text": "Ask for Vantongeren."}
    )
    assert (refused.status_code, "keeps out of storage" in refused.text) == (422, True)
    agent.send(delivery(agent_says("You're booked, Quillon."), ended()))
    past = [{"role": "user", "content": "My name is Quillon."}, {"role": "assistant", "content": "Hello."}]
    imported = server.api.post(
        f"/v1/agents/{agent.id}/imports", content=json.dumps({"id": "p", "messages": past})
    )
    assert imported.json()["imported"] == 1
    assert agent.graded("c1")["caller_number"] == "+14155550177"
    text = server.stored_text().lower()
    assert not any(detail in text for detail in ("quillon", "vantongeren", "qv@example"))


def test_a_proxied_model_gets_the_real_words(server, model):
    proxied = Proxied(server, model, redaction=ALL)
    messages = [user("My name is Thessaly Orbeck.")]
    proxied.say(messages)
    proxied.say([*messages, assistant("Hello."), user("Orbeck, yes.")])
    assert "Thessaly Orbeck" in model.requests[-1].prompt
    assert [without_tags(each["text"]) for each in proxied.logged("speech", 4)] == [
        "My name is [name].",
        "Hello.",
        "[name], yes.",
        "Hello.",
    ]
    assert "Orbeck" not in server.stored_text()


def test_a_factory_call_that_is_taken_up_is_told_of_its_masks_and_cannot_use_one(server, model):
    agent = factory_agent(server, model, redaction=ALL, toolbox={"take_message": True})
    with chat(agent, call_id="kept") as line:
        line.say("My name is Isaura Pellworth.")
        assert "Isaura Pellworth" in model.requests[-1].prompt
        said = eventually(
            lambda: [each["text"] for each in agent.call()["transcript"] if holds_mask(each["text"])]
        )
        line.socket.close(1012)
    with chat(agent, call_id="kept") as line:
        model.script(calls("take_message", name=said[0], message="Call back."), "What was your name again?")
        line.say("Take a message.")
    assert "ask the caller again" in model.requests[-1].messages[0]["content"]
    assert "holds a mark in square brackets" in model.requests[-1].prompt
    assert "Pellworth" not in server.stored_text()
