"""What supervisor models are sent, when an agent keeps details from them and still stores them."""

import json
import re
from pathlib import Path
from typing import get_args
from uuid import uuid4

import pytest

from control_plane.ledger.masked_turns import as_shown, distillation_of
from control_plane.log.masking import digest_for
from memory.ledger import distilled
from memory.ledger.distiller import Proposal, next_batch, numbered, request
from oracle.brief import Brief
from oracle.prompt import messages
from oracle.run import conclude
from reducer.config import CallConfig, DetailKind, Redaction
from reducer.oracle import Directive, OracleRun
from reducer.redaction.personal.view import ModelView
from reducer.timeline import timeline, transcript
from tests.support.calls import FAILURE, agent_says, called, caller, delivery, ended, returned
from tests.support.directives import Coached, critic
from tests.support.judge_answers import is_for_the_judge, judging
from tests.support.model_server import ModelServer
from tests.support.offline import VAULT, OfflineCall
from tests.support.oracle_answers import QUIET
from tests.support.server import Server
from tests.support.waiting import eventually

KINDS = list(get_args(DetailKind))
CHOICE = {"models": KINDS, "terms": ["metformin"]}
DETAILS = re.compile(r"Ada|Okafor|555.0132|March 4|2011|metformin", re.IGNORECASE)
DIGEST = digest_for(uuid4(), VAULT)
TALK = [
    agent_says("Sorry to keep you, Ada. May I have your name and date of birth?"),
    caller("Ada Okafor, March 4 2011."),
    agent_says("And a phone number?"),
    caller("It is 415 555 0132. I take metformin."),
    caller("My locker is 7319."),
    called(arguments={"patient_name": "Ada Okafor", "dob": "2011-03-04"}),
    returned({**FAILURE, "detail": "no slot for Okafor"}),
    agent_says("You're booked for Thursday, Ada."),
    caller("Thank you very much."),
]


def played(redaction):
    return OfflineCall(redaction=redaction).receive(*map(delivery, TALK))


def seen_in(call):
    return ModelView(call.state, call.agent.call_config, digest_for(call.ref.id, VAULT)).state


def distil(call, *proposed):
    seen = seen_in(call)
    batch = next_batch(call.state.ledger, numbered(transcript(timeline(call.state))))
    shown = as_shown(batch, seen)
    assert not DETAILS.search(str(request(seen.ledger, shown)))
    proposals = [
        Proposal(
            kind="fact", topic="note", turn=turn, quote=quote, value=value, critical=False, replaces=None
        )
        for turn, quote, value in proposed
    ]
    return distillation_of(call.state.ledger, batch, shown, proposals, call.state.seq)


def test_the_oracle_sees_no_detail_in_turns_tools_or_facts():
    call = played(CHOICE)
    assert "March 4 2011" in str(call.state.ledger.entries)
    prompt = messages(seen_in(call), Brief())[1]["content"]
    assert DETAILS.findall(prompt) == []
    assert "date of birth: [dob]" in json.loads(prompt)["facts"]


def test_a_choice_made_after_a_call_applies_to_it():
    state = played({}).state
    assert ModelView(state, CallConfig(), DIGEST).state is state
    seen = ModelView(state, CallConfig(redaction=Redaction(models=("phone",))), DIGEST).state
    assert "It is [phone]. I take metformin." in [turn.text for turn in seen.turns.values()]


def test_a_quote_of_a_mask_becomes_the_callers_own_words():
    found = distil(played(CHOICE), (2, "I take [private]", "[private]"), (1, "[name], [dob]", "dob"))
    assert [(entry.quote, entry.value) for entry in found.entries] == [
        ("Ada Okafor, March 4 2011", "March 4 2011"),
        ("I take metformin", "metformin"),
    ]


def test_what_the_log_lacks_makes_no_entry_and_its_turn_stays_in_the_prompt():
    call = played({"storage": KINDS, "terms": ["metformin"]})
    found = distil(call, (2, "I take [private]", "private"), (3, "My locker is 7319", "7319"))
    assert [entry.value for entry in found.entries] == ["7319"]
    covered = dict(zip(call.turns, distilled(call.state.ledger.after(found), call.turns), strict=True))
    assert [text for (_, text), is_covered in covered.items() if is_covered and "[" in text] == []
    assert covered["agent", "And a phone number?"]


def test_advice_that_holds_a_mask_is_not_whispered():
    directive = Directive(kind="empathise", text="Acknowledge the worry of [name].", confidence=0.9)
    call = played(CHOICE)
    run = OracleRun(through_seq=call.state.seq, verdict="quiet", directive=directive)
    run, decision = conclude(run, call.state, Brief(), call.now)
    assert (run.reason, decision) == ("masked_detail", None)


# Each module that asks a supervisor model, and the one that masks the call for it, if it reads one.
ASKING = {
    "oracle/run.py": "control_plane/oracle/job.py",
    "control_plane/ledger/job.py": "control_plane/ledger/job.py",
    "control_plane/grading/job.py": "control_plane/grading/job.py",
    "optimizer/critic.py": "control_plane/directives/briefing.py",
    "agent_factory/drafting.py": None,
    "control_plane/test_calls/player.py": None,
    "memory/evaluation/arms.py": None,
    "memory/evaluation/judging.py": None,
    "sidecar_oracle/doctor/models.py": None,
}


def test_no_role_asks_a_model_without_saying_how_its_call_is_masked():
    root = Path(__file__).parents[3]
    packages = [each.parent for each in root.glob("*/__init__.py") if each.parent.name != "tests"]
    sources = [source for package in packages for source in package.rglob("*.py")]
    asking = {str(source.relative_to(root)) for source in sources if "models.ask(" in source.read_text()}
    assert asking == set(ASKING)
    assert all("await model_view(" in (root / masks).read_text() for masks in filter(None, ASKING.values()))


def role_of(asked):
    if is_for_the_judge(asked):
        return "judge"
    return (
        "distiller"
        if "new_turns" in asked.prompt
        else "oracle"
        if "previous_belief" in asked.prompt
        else "critic"
    )


@pytest.mark.slow
def test_no_role_in_a_running_server_is_sent_a_detail(tmp_path):
    entry = {"kind": "fact", "topic": "drug", "turn": 2, "critical": True, "replaces": None}
    answers = {
        "oracle": lambda asked: QUIET,
        "distiller": lambda asked: {
            "entries": [{**entry, "quote": "I take [private]", "value": "[private]"}]
        },
        "judge": judging("poorly"),
        "critic": critic("Greet [name] warmly.", "Say that it is done only after the tool succeeds."),
    }
    with (
        ModelServer(lambda asked: answers[role_of(asked)](asked)) as model,
        Server(tmp_path, **model.settings()) as server,
    ):
        coached = Coached(
            server, redaction=CHOICE, memory={"mode": "ledger"}, objective="Book the caller in."
        )
        agent = coached.agent
        agent.send(delivery(*TALK))
        ledger = f"/v1/calls/{agent.call()['id']}/ledger"
        eventually(lambda: "drug" in [each["topic"] for each in server.api.get(ledger).json()["entries"]])
        agent.send(delivery(caller("Is that all right?")))
        eventually(lambda: any("drug: [private]" in asked.prompt for asked in model.requests))
        agent.send(delivery(ended()))
        # Only a call that no tool settles goes to the judge.
        agent.send(delivery(*TALK[:5], ended(), call_id="c2"))
        eventually(lambda: agent.call("c2")["label"])
        coached.optimize()
        assert {role_of(asked) for asked in model.requests} == set(answers)
        assert [found for asked in model.requests for found in re.findall(DETAILS, asked.prompt)] == []
        assert [each["text"][:3] for each in coached.get("/directives")["data"]] == ["Say"]
        assert "I take metformin" in server.api.get(ledger).text
        assert "Ada Okafor, March 4 2011." in server.stored_text()
