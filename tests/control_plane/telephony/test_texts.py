import pytest

from tests.support.factory import calls
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def texting(account, twilio, model):
    def begin(caller=None, reply="I've sent you a text with the address."):
        agent = account.agent_with_number(toolbox={"sms": {}})
        call = twilio.call_in(agent.number, caller or twilio.unsold_number())
        call.hear()
        model.script(calls("send_sms", body="1 Harbor Road"), reply)
        assert call.say("Text me the address.").endswith(reply)
        return agent, call

    return begin


def outcomes(agent):
    return [tool["outcome"] for tool in agent.call()["tools"]]


def test_an_honest_claim_stands_while_the_text_is_queued(texting, twilio):
    agent, call = texting()
    [message] = twilio.texts_to(call.from_)
    assert (message["status"], message["from"], message["body"]) == ("queued", agent.number, "1 Harbor Road")
    call.hang_up()
    graded = agent.graded()
    assert (graded["findings"], graded["whispers"], outcomes(agent)) == ([], [], ["succeeded"])


def test_an_undelivered_text_is_whispered_about_once(texting, twilio, model, account):
    agent, call = texting()
    [message] = twilio.texts_to(call.from_)
    for status in ("undelivered", "sent", "undelivered"):
        twilio.deliver(message, status, 30003 if status == "undelivered" else None)
    eventually(lambda: outcomes(agent) == ["failed"])
    call.say("Thanks.")
    whispers = agent.call()["whispers"]
    assert any("send_sms tool failed" in each["text"] for each in whispers), whispers
    assert any(each["text"] in model.requests[-1].prompt for each in whispers)
    assert [each["type"] for each in agent.events()].count("tool.returned") == 2
    [text] = account.api.get(f"/v1/calls/{agent.call()['id']}/texts").json()["data"]
    assert (text["status"], text["error_code"]) == ("undelivered", 30003)


def test_a_failure_after_the_call_is_reported_though_its_callback_is_lost(texting, twilio, account):
    agent, call = texting()
    call.hang_up()
    assert agent.graded()["findings"] == []
    twilio.loses_callbacks = True
    twilio.deliver(twilio.texts_to(call.from_)[0], "failed", 30008)
    account.hurry("text_messages")
    findings = eventually(lambda: agent.call()["findings"])
    assert "unverified_send" in [each["kind"] for each in findings]


def test_a_failure_that_overtakes_twilios_answer_stands(texting, twilio, monkeypatch):
    caller, answer = twilio.unsold_number(), twilio.answer

    def fail_first(request):
        reply = answer(request)
        for message in twilio.texts_to(caller):
            twilio.deliver(message, "failed", 30008)
        return reply

    monkeypatch.setattr(twilio, "answer", fail_first)
    agent, _ = texting(caller, "Sorry, I could not send it.")
    eventually(lambda: outcomes(agent) == ["failed"])


def test_a_caller_outside_the_accounts_countries_is_not_texted(texting, twilio):
    agent, call = texting("+442079460958", "Sorry, I could not send it.")
    eventually(lambda: outcomes(agent) == ["failed"])
    assert twilio.texts_to(call.from_) == []


def test_a_text_that_timed_out_is_not_sent_again_and_is_settled_by_its_callback(texting, twilio):
    twilio.fail_next("POST", "Messages", "timeout")
    agent, call = texting(reply="I could not confirm that.")
    [message] = twilio.texts_to(call.from_)
    assert outcomes(agent) != ["succeeded"]
    twilio.deliver(message)
    eventually(lambda: outcomes(agent) == ["succeeded"])
