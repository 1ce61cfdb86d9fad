"""The wrapper against the real cartesia-line. Run by test_examples.py, in an environment that has it."""

import os
import socket
import time

from cartesia_agent import Caller, ScriptedModel, dial, hang_up, receptionist
from line.events import AgentSendText, CallStarted, UserTurnEnded, UserTurnStarted
from scripted import ADMISSION, CLAIM, NOTE_MARKER, REQUEST
from sidecar_client import Sidecar
from sidecar_client.cartesia import supervise

sidecar = Sidecar(os.environ["SIDECAR_URL"], os.environ["SIDECAR_API_KEY"])


def calling(agent, url, **options):
    async def get_agent(env, call_request):
        return supervise(agent, url, call_request, **options) if url else agent

    return dial(get_agent)


def call_when(agent, is_ready):
    for _ in range(600):
        summary = next(sidecar.calls(agent["id"]), None)
        if summary and is_ready(call := sidecar.call(summary["id"])):
            return call
        time.sleep(0.05)
    raise AssertionError("the call never came to that")


def graded(agent):
    return call_when(agent, lambda call: call["score"] is not None)


def notes_in(request):
    return [(role, content) for role, content in request if NOTE_MARKER in str(content)]


def check_the_wait_gets_the_note_into_that_reply_alone():
    agent, model = sidecar.create_agent("Line", "cartesia", preamble="Be brief."), ScriptedModel()
    with calling(receptionist(model), agent["stream_url"], wait=20) as line:
        caller = Caller(line, "c1")
        assert caller.say(REQUEST, cut_in_after=5) == ADMISSION
        caller.say("Never mind.")
        hang_up(line)

    assert [len(notes_in(request)) for request in model.requests] == [1, 2, 1]
    assert notes_in(model.requests[1])[-1][0] == "system"
    call = graded(agent)
    assert [each["status"] for each in call["whispers"][:2]] == ["confirmed", "confirmed"]
    assert (call["transcript"][1]["text"], call["transcript"][1]["interrupted"]) == (
        "Sorry, I couldn't book that.",
        True,
    )
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert call["caller_number"] == "+12025550143"


def check_a_note_causes_no_speech_and_is_in_the_next_request():
    agent = sidecar.create_agent("Line", "cartesia", reflexes={"disabled": ["tool_failed", "dead_air"]})
    model = ScriptedModel()
    with calling(receptionist(model), agent["stream_url"]) as line:
        caller = Caller(line, "c1")
        assert caller.say(REQUEST) == CLAIM
        call_when(agent, lambda call: [each["status"] for each in call["whispers"]] == ["sent"])
        time.sleep(0.2)
        assert (caller.say(""), len(model.requests)) == ("", 2)
        assert caller.say("Is that right?") == ADMISSION
        hang_up(line)


def check_an_agent_of_ones_own_keeps_its_filters_and_is_not_accused():
    async def own(env, event):
        yield AgentSendText(text="Hello." if event.type == "call_started" else CLAIM)

    agent, notes = sidecar.create_agent("Line", "cartesia", preamble="Be brief."), []
    spec = (own, [CallStarted, UserTurnEnded], [UserTurnStarted])
    with calling(spec, agent["stream_url"], on_note=notes.append, wait=20) as line:
        assert Caller(line, "c1").say(REQUEST) == CLAIM
        hang_up(line)

    assert [note.endswith("Be brief.") for note in notes] == [True]
    assert [finding["kind"] for finding in graded(agent)["findings"]] == ["unverifiable_claim"]


def check_without_a_server_the_agent_runs_as_it_would_alone():
    requests = []
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for url in (None, f"ws://127.0.0.1:{unheard.getsockname()[1]}/"):
            model = ScriptedModel()
            with calling(receptionist(model), url, wait=0.05) as line:
                assert Caller(line, "c1").say(REQUEST) == CLAIM
                hang_up(line)
            requests.append(model.requests)
    assert requests[0] == requests[1]


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        print(name, "passed")
