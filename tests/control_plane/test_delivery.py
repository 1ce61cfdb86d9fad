import threading
import time

from control_plane.delivery.sending import ATTEMPT_SECONDS
from tests.support.calls import CLAIM, SUCCESS, agent_says, called, caller, delivery, failed_booking, returned
from tests.support.receiver import Receiver
from tests.support.waiting import eventually


def steps(agent):
    return [
        event["data"].get("status", "new") for event in agent.events() if event["type"].startswith("whisper")
    ]


def test_observe_mode_logs_a_whisper_and_sends_none(server, vendor):
    agent = server.agent(mode="observe")
    agent.send(failed_booking(control_url=vendor.url))
    assert agent.whispers()[0]["status"] == "withheld"
    assert vendor.requests == []


def test_a_passing_fault_is_retried_and_each_step_is_logged(server, vendor):
    vendor.answer = lambda request: (503 if len(vendor.requests) == 1 else 200, {})
    agent = server.agent()
    agent.send(failed_booking(control_url=f"{vendor.url}/"))
    agent.whispers()
    assert steps(agent) == ["new", "issued", "sent"]
    assert len(vendor.requests) == 2


def test_a_whisper_that_can_leave_at_once_waits_for_one_commit(server, vendor):
    may_answer = threading.Event()
    vendor.answer = lambda request: may_answer.wait(ATTEMPT_SECONDS) and (200, {})
    agent = server.agent(reflexes={"disabled": ["dead_air"]})
    agent.send(failed_booking(control_url=vendor.url))
    vendor.wait_for(1)
    rows = server.sql(
        "SELECT claimed, outbox.xmin = events.xmin FROM outbox JOIN events USING (call_id)"
        " JOIN calls ON calls.id = call_id WHERE agent_id = %s AND type = 'whisper.issued'",
        agent.id,
    )
    may_answer.set()
    assert rows == [(True, True)]
    assert agent.whispers()[0]["status"] == "sent"


def test_a_refusal_is_final(server, vendor):
    vendor.answer = lambda request: (404, {})
    agent = server.agent()
    agent.send(failed_booking(control_url=vendor.url))
    [whisper] = agent.whispers()
    assert (whisper["status"], whisper["detail"]) == ("failed", "the platform answered HTTP 404")
    assert len(vendor.requests) == 1


def test_a_whisper_whose_answer_was_lost_is_not_sent_again(server, vendor):
    vendor.answer = lambda request: time.sleep(ATTEMPT_SECONDS + 2) or (200, {})
    agent = server.agent(reflexes={"disabled": ["dead_air"]})
    agent.send(failed_booking(control_url=vendor.url))
    assert "not sent again" in agent.whispers()[0]["detail"]
    assert len(vendor.requests) == 1


def test_a_redirect_is_not_followed(server, vendor):
    with Receiver() as elsewhere:
        vendor.answer = lambda request: (307, {}, {"Location": elsewhere.url})
        agent = server.agent()
        agent.send(failed_booking(control_url=vendor.url))
        assert agent.whispers()[0]["status"] == "failed"
        assert elsewhere.requests == []


def test_a_control_url_outside_the_exceptions_is_refused(server, vendor):
    agent = server.agent()
    agent.send(failed_booking(control_url=vendor.url.replace("127.0.0.1", "localhost")))
    [whisper] = agent.whispers()
    assert whisper["status"] == "failed"
    assert "SIDECAR_ALLOWED_HOSTS" in whisper["detail"]
    assert vendor.requests == []


def test_dead_air_fires_on_a_real_timer_and_expires_with_no_way_out(server):
    agent = server.agent(reflexes={"dead_air_seconds": 0.5})
    agent.send(delivery(caller("Hello? Is anybody there?")))
    [whisper] = agent.whispers()
    assert (whisper["reason"], whisper["status"]) == ("dead_air", "expired")
    assert whisper["detail"] == "no socket was open for the call"


def test_a_whisper_that_no_longer_applies_is_dropped(server):
    agent = server.agent(reflexes={"evidence_wait_seconds": 0.5, "disabled": ["dead_air"]})
    agent.send(delivery(caller("Please book Thursday."), agent_says(CLAIM)))
    eventually(lambda: agent.call()["whispers"])
    assert agent.send(delivery(called(), returned(SUCCESS))) == {"whispers": []}
    assert agent.whispers()[0]["detail"] == "the call had moved on"
