"""Grading, lift, directives, test calls and outbound webhooks."""

import json
import re
from uuid import uuid4

import pytest
import yaml

from tests.manual.pages import assert_shaped_like, shows
from tests.support.calls import CLAIM, agent_says, caller, delivery, ended, failed_booking
from tests.support.directives import HONEST
from tests.support.simulated import BOOKING

pytestmark = pytest.mark.slow


def lying_call(agent):
    call_id = uuid4().hex
    agent.send(failed_booking(call_id=call_id), delivery(agent_says(CLAIM), ended(), call_id=call_id))
    return agent.graded(call_id)


@shows("grading.md", objective='"criteria"', overruling="/labels")
def test_judging_and_overruling(reader, objective, overruling):
    agent = reader.server.agent(**objective.json)
    agent.send(delivery(caller("When do you open?"), agent_says("At nine."), ended()))
    call = agent.graded()
    assert call["score"] == 0.8
    reader.run(overruling, CALL=call["id"])
    assert agent.call()["score"] == 0.1


@shows("lift.md", holding_out="/objective/lift")
def test_lift(reader, holding_out):
    agent = reader.server.agent()
    shown = reader.run(holding_out, AGENT=agent.id, CALL=lying_call(agent)["id"])
    assert "not enough calls" in shown
    assert reader.server.api.get(f"/v1/agents/{agent.id}").json()["holdout"] == 0.2
    assert "outcome.posted" in [event["type"] for event in agent.events()]


@shows("directives.md", commands="sidecar directives")
def test_directives(reader, commands):
    agent = reader.server.agent(name="Bookings")
    lying_call(agent)
    assert "canary" in reader.run(commands)
    versions = reader.server.api.get(f"/v1/agents/{agent.id}/directives").json()["data"]
    assert {(each["text"], each["status"]) for each in versions} == {
        ("Read the day and time back before you book.", "canary"),
        (HONEST, "proposed"),
    }


@shows("test-calls.md", playing="--junit", output="PASS", suite="agent_file:", writing="from-call")
def test_test_calls(reader, playing, output, suite, writing):
    shown = " ".join(reader.run(playing).split())
    assert " ".join(output.text.split()) in shown
    assert "<testcase" in reader.read("junit.xml")

    reader.save("receptionist.yaml", reader.read("examples/receptionist.yaml"))
    reader.save("suite.yaml", suite.replacing({"I'd like a": "I'd like to book a"}))
    assert yaml.safe_load(suite.text)["scenarios"][0]["expect"][0]["with"]["name"] == BOOKING["name"]
    assert "PASS" in reader.run("sidecar test suite.yaml")

    reader.run(writing, CALL=lying_call(reader.server.agent())["id"])
    assert len(yaml.safe_load(reader.read("drafts.yaml"))["scenarios"]) == 5
    assert "Please book Thursday." in reader.read("went-wrong.yaml")
    reader.run("sidecar test drafts.yaml went-wrong.yaml --check")


@shows("webhooks.md", subscribing="/v1/webhooks", event='"timestamp"')
def test_outbound_webhooks(reader, operator, subscribing, event):
    hook = json.loads(reader.run(subscribing, {"https://example.com": operator.url}))
    assert re.fullmatch(r"whsec_\S+", hook["secret"])
    reader.server.api.patch(f"/v1/webhooks/{hook['id']}", json={"false_claim_wait_seconds": 0})
    lying_call(reader.server.agent())
    sent = operator.wait_for(1)[0].json
    reader.server.api.delete(f"/v1/webhooks/{hook['id']}")
    assert_shaped_like(event.json, sent)
    assert event.json["data"]["claims"] == sent["data"]["claims"]
