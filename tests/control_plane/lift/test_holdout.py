"""A held-out call is watched and scored, and nothing of ours reaches it."""

from collections import Counter
from itertools import count

import pytest

from tests.support.calls import CLAIM, FAILURE, agent_says, caller, delivery, ended, failed_booking
from tests.support.chats import SYSTEM, Proxied, booking, notes_in, small_talk
from tests.support.waiting import eventually

STARTED = {"type": "call.started"}
BOTH_ARMS = pytest.mark.parametrize("holdout", [0, 1], ids=["supervised", "held out"])


def change(agent, **fields):
    assert agent.server.api.patch(f"/v1/agents/{agent.id}", json=fields).status_code == 200


@BOTH_ARMS
def test_a_preamble_a_reflex_and_a_persons_whisper(server, vendor, holdout):
    agent = server.agent(
        holdout=holdout, preamble="The car park is shut.", reflexes={"disabled": ["dead_air"]}
    )
    agent.send(delivery(STARTED, control_url=vendor.url), failed_booking(control_url=vendor.url))
    server.api.post(f"/v1/calls/{agent.call()['id']}/whispers", json={"text": "Offer Friday."})

    whispers = agent.whispers(count=3)

    assert [each["source"] for each in whispers] == ["directive", "reflex", "human"]
    if holdout:
        assert {(each["status"], each["detail"]) for each in whispers} == {("withheld", "holdout")}
    assert len(vendor.requests) == (0 if holdout else 3)


def test_a_held_out_call_is_still_observed_and_scored(server):
    agent = server.agent(holdout=1)
    agent.send(failed_booking(), delivery(agent_says(CLAIM), ended()))
    call = agent.graded()
    assert (call["arm"], call["needs_call_back"]) == ("holdout", True)
    assert "unbacked_claim" in call["finding_kinds"] and call["score"] < 1


@BOTH_ARMS
def test_a_socket(server, holdout):
    agent = server.agent(holdout=holdout)
    with agent.stream("c1") as stream:
        stream.send(failed_booking())
        agent.whispers()
        stream.send(delivery(caller("Hello?")))
    assert len(stream.whispers) == (0 if holdout else 1)


@BOTH_ARMS
def test_pulled_notes(server, holdout):
    url = server.agent(holdout=holdout, preamble="The car park is shut.").fields["pull_url"]
    report = {"call_id": "c1", "name": "book_appointment", "result": FAILURE}

    first = server.http.get(url, params={"call_id": "c1"}).json()["note"]
    second = server.http.post(f"{url}/tool-results", json=report).json()["note"]

    assert [first, second] == ["", ""] if holdout else "car park" in first and "failed" in second


@BOTH_ARMS
def test_the_proxys_notes_memory_and_sentence_gate(server, model, holdout):
    model.answer = CLAIM
    settings = {"preamble": "Hi.", "memory": {"max_tokens": 100}, "proxy": {"sentence_gate": True}}
    proxy = Proxied(server, model, holdout=holdout, **settings)
    messages = [SYSTEM, *small_talk(10), *booking()[1:]]

    heard = proxy.say(messages)

    if holdout:
        assert heard == CLAIM and [request.messages for request in model.requests] == [messages]
        assert {whisper["status"] for whisper in proxy.settled(1)["whispers"]} == {"withheld"}
    else:
        assert heard != CLAIM and notes_in(model.requests[0])


@BOTH_ARMS
def test_the_arm_is_fixed_by_the_first_event_and_outlasts_a_change_of_share(server, vendor, holdout):
    arm, other = ("holdout", "supervised") if holdout else ("supervised", "holdout")
    agent = server.agent(holdout=holdout)
    agent.send(delivery(STARTED))
    assert agent.call()["arm"] == arm

    change(agent, holdout=1 - holdout)
    later = (f"later-{number}" for number in count())

    def is_in_force():
        agent.send(delivery(STARTED, call_id=(call_id := next(later))))
        return agent.call(call_id)["arm"] == other

    eventually(is_in_force)
    agent.send(failed_booking(control_url=vendor.url))

    assert agent.whispers("c1")[0]["status"] == ("withheld" if holdout else "sent")
    assert agent.call("c1")["arm"] == arm
    assert server.sql("SELECT holdout_share FROM calls WHERE id = %s", agent.call("c1")["id"]) == [(holdout,)]


def test_about_the_right_share_is_held_out_and_lift_counts_them(server):
    agent = server.agent(holdout=0.3)
    for number in range(200):
        agent.send(delivery(caller("Hello."), agent_says("Hello."), ended(), call_id=f"c{number}"))

    def report():
        found = server.api.get("/v1/objective/lift", params={"agent": agent.id}).json()
        return sum(found["calls"].values()) == 200 and found

    counted = eventually(report, timeout=90)["calls"]
    listed = server.api.get("/v1/calls", params={"agent": agent.id, "limit": 200}).json()["data"]
    assert counted == Counter(call["arm"] for call in listed)
    # The agent's id seeds the draws, so this allows 4.6 standard deviations.
    assert 30 <= counted["holdout"] <= 90
