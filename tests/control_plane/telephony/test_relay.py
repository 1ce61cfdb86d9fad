import json
import time
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.factory import calls
from tests.support.model_server import Reply, error
from tests.support.twilio_call import signature
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

DESK = "+14155550199"
WITH_DESK = {"transfers": [{"name": "desk", "number": DESK}]}


def greeted(twilio, agent):
    call = twilio.call_in(agent.number)
    call.hear()
    return call


def turns(agent):
    return [(turn["role"], turn["text"]) for turn in agent.graded()["transcript"]][1:]


def test_the_stand_in_signs_as_twilio_does():
    assert (
        signature("test-token", "wss://voice.example.com/twilio/relay", {}) == "yrjsL/emHkmOBWY0CfGEpy3j/zc="
    )


def test_only_what_twilio_signed_for_the_public_url_is_let_in(account, twilio):
    call = twilio.call_in(account.agent_with_number().number, connect=False)
    fields = call.fields() | {"CallStatus": "completed"}
    token = twilio.settings["twilio_auth_token"]
    inside = call.line.reach(call.status_url)
    for forged in ("", signature(token, inside, fields), signature("other", call.status_url, fields)):
        reply = httpx.post(inside, data=fields, headers={"X-Twilio-Signature": forged}, trust_env=False)
        assert reply.status_code == 401
    assert account.listed("calls")[0]["outcome"] is None
    with pytest.raises(InvalidStatus):
        connect(call.line.reach(call.relay.get("url")), proxy=None)


def test_a_token_opens_its_own_call_once(account, twilio):
    agent = account.agent_with_number()
    call, other = (twilio.call_in(agent.number, connect=False) for _ in range(2))

    def is_refused(**changes):
        call.connect(**changes)
        try:
            call.receive()
        except ConnectionClosed as closed:
            return closed.rcvd.code == 1008
        return False

    assert is_refused(customParameters={}) and is_refused(callSid=other.sid)
    assert not is_refused()
    assert is_refused()


def test_the_notices_cannot_be_talked_over_and_follow_the_recording_setting(account, twilio):
    notice = twilio.call_in(account.agent_with_number().number).receive()
    assert (notice["interruptible"], "AI" in notice["token"], "recorded" in notice["token"]) == (
        False,
        True,
        True,
    )
    call = twilio.call_in(account.agent_with_number(phone={"record": False}).number)
    assert "recorded" not in call.hear()
    call.hang_up()
    assert [each for each in twilio.recordings.values() if each["call_sid"] == call.sid] == []


def test_the_sample_calls_frames_are_understood(account, twilio, model):
    lines = Path(__file__).with_name("twilio_relay.jsonl").read_text().splitlines()
    setup, *frames = [frame for frame in map(json.loads, lines) if frame["type"] not in ("text", "end")]
    agent = account.agent_with_number(toolbox=WITH_DESK)
    model.script("We open on Friday at three. Anything else today?", "Not yet.", calls("transfer_call"))
    call = twilio.call_in(agent.number, connect=False)
    call.connect(**{name: setup[name] for name in setup.keys() - {"callSid", "customParameters"}})
    call.hear()
    for frame in frames:
        call.send(frame)
        if frame.get("last"):
            call.hear()
    call.wait_for_end()
    said = [text for role, text in turns(agent) if role == "caller"]
    assert said == ["Can I get a cleaning on Friday at three?", "Wait, is that confirmed?", "(keypad) 0"]
    assert call.transferred_to == DESK


def test_barge_in_stops_the_reply_and_keeps_only_what_was_heard(account, twilio, model):
    agent = account.agent_with_number()
    model.script(Reply(chunks=["We open at nine. ", "And ", *["on and on. "] * 50], pause=0.1), "Yes.")
    call = greeted(twilio, agent)
    call.send({"type": "prompt", "voicePrompt": "When do you open?", "last": True})
    assert "We open" in call.receive()["token"]
    call.interrupt("We open at")
    assert call.say("On Sunday too?").count("on and on") < 20
    call.hang_up()
    assert turns(agent)[1:] == [("agent", "We open at"), ("caller", "On Sunday too?"), ("agent", "Yes.")]


def test_frames_that_mean_nothing_are_passed_over(account, twilio):
    call = greeted(twilio, account.agent_with_number())
    for junk in (
        "{",
        "[]",
        b"\xff",
        '{"type": "new"}',
        '{"type": "prompt"}',
        '{"type": "dtmf", "digit": []}',
    ):
        call.socket.send(junk)
    assert call.say("Are you there?") == "Of course."


def test_a_goodbye_is_played_out_before_the_call_is_ended(account, twilio, model):
    call = greeted(twilio, account.agent_with_number(toolbox=WITH_DESK))
    goodbye = "Thank you so much for calling us today, and have a very good afternoon."
    model.script(calls("end_call", words=goodbye))
    call.reports_playback = False
    assert call.say("That is all.") == goodbye
    with pytest.raises(TimeoutError):
        call.receive(timeout=0.3)
    call.send({"type": "info", "name": "tokensPlayed", "value": goodbye})
    call.wait_for_end()
    assert (call.heard[-1], call.transferred_to) == (goodbye, None)


def test_a_transfer_that_nobody_takes_ends_in_an_apology(account, twilio, model):
    call = greeted(twilio, account.agent_with_number(toolbox=WITH_DESK))
    model.script(calls("transfer_call"))
    call.transfer_status = "no-answer"
    call.say("A person, please.")
    call.wait_for_end()
    assert (call.transferred_to, "nobody could take your call" in call.heard[-1]) == (DESK, True)


def test_a_transfer_outside_the_accounts_countries_is_not_dialled(account, twilio, model):
    abroad = {"transfers": [{"name": "desk", "number": "+442079460958"}]}
    call = greeted(twilio, account.agent_with_number(toolbox=abroad))
    model.script(calls("transfer_call"))
    call.say("A person, please.")
    call.wait_for_end()
    assert (call.transferred_to, "I'm sorry" in call.heard[-1]) == (None, True)


def speech_fails(call, model):
    call.send({"type": "error", "description": "Speech synthesis failed"})


def socket_drops(call, model):
    call.drop()


def model_fails(call, model):
    model.answer = error()
    call.say("Hello?")


@pytest.mark.parametrize("fault", [speech_fails, socket_drops, model_fails])
def test_after_a_fault_the_caller_hears_an_apology_and_is_transferred(account, twilio, model, fault):
    agent = account.agent_with_number(toolbox=WITH_DESK)
    call = greeted(twilio, agent)
    fault(call, model)
    call.wait_for_end()
    assert (call.transferred_to, "I'm sorry" in call.heard[-1]) == (DESK, True)
    assert agent.graded()["status"] == "ended"


def test_with_nobody_to_transfer_to_there_is_still_an_apology(account, twilio):
    call = twilio.call_in(account.agent_with_number(upstream=None, phone={"apology": "So sorry."}).number)
    call.wait_for_end()
    assert (call.heard, call.transferred_to) == (["So sorry."], None)


def test_a_call_whose_node_never_saw_it_end_is_closed(account, twilio):
    agent = account.agent_with_number()
    call = greeted(twilio, agent)
    twilio.loses_callbacks = True
    call.finish("completed")
    eventually(lambda: account.hurry("phone_calls") or agent.calls()[0]["status"] == "ended")
    assert account.listed("calls")[0]["outcome"] == "answered"


def test_a_silent_line_is_asked_and_then_hung_up_on_but_not_while_the_model_thinks(account, twilio, model):
    agent = account.agent_with_number(toolbox=WITH_DESK, phone={"silence_seconds": 2})
    model.script(Reply("We open at nine.", delay=3))
    call = greeted(twilio, agent)
    assert call.say("When do you open?") == "We open at nine."
    call.wait_for_end()
    *_, asked, goodbye = call.heard
    assert (asked, "oodbye" in goodbye, call.transferred_to) == ("Are you still there?", True, None)
    logged = " ".join(text for role, text in turns(agent) if role == "agent")
    assert logged == f"We open at nine. {asked} {goodbye}"


def test_talking_does_not_keep_a_call_past_its_time_limit(account, twilio):
    agent = account.agent_with_number(toolbox=WITH_DESK, phone={"max_minutes": 1})
    call = greeted(twilio, agent)
    for _ in range(3):
        time.sleep(15)
        assert call.say("Go on.") == "Of course."
    call.wait_for_end()
    assert (call.transferred_to, "I'm sorry" in call.heard[-1]) == (DESK, True)
    assert "time_limit" in json.dumps(agent.events(agent.graded()["provider_call_id"]))
