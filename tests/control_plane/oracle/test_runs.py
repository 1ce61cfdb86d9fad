"""The oracle in a real server, with a scripted model behind the real SDK."""

import json
import threading

import pytest

from tests.support.calls import agent_says, caller, delivery, ended, vapi_sample
from tests.support.model_server import ModelServer, Reply
from tests.support.oracle_answers import ADVICE, BELIEF, QUIET, advising
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

NO_TIMERS = {"reflexes": {"disabled": ["dead_air"]}}


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with (
        ModelServer() as model,
        Server(tmp_path_factory.mktemp("oracle"), **model.settings("oracle")) as server,
    ):
        yield model, server


@pytest.fixture
def model(deployment):
    model, server = deployment
    yield model
    idle(server)
    model.requests.clear()


@pytest.fixture
def server(deployment):
    return deployment[1]


def idle(server):
    eventually(lambda: not server.sql("SELECT 1 FROM work WHERE kind = 'oracle'"))


def runs(agent):
    idle(agent.server)
    return [event["data"]["run"] for event in agent.events() if event["type"] == "oracle.ran"]


def test_a_directive_reaches_the_agent_and_the_run_is_in_the_log(server, model, vendor):
    model.answer = advising()
    agent = server.agent(objective="Book a visit.", guardrails=["Never quote prices."], **NO_TIMERS)
    agent.send(delivery(caller("I have rung three times now."), control_url=vendor.url))
    assert ADVICE in vendor.wait_for(1)[0].body.decode()
    [whisper], [run] = agent.whispers(), runs(agent)
    shown = [whisper[name] for name in ("source", "status", "confidence", "emotion", "language")]
    assert shown == ["oracle", "sent", 0.9, "frustrated", "en"]
    assert (run["verdict"], run["whisper_id"], run["usage"]["input_tokens"]) == ("issued", whisper["id"], 100)
    assert [event["type"] for event in agent.events()].count("model.used") == 1
    assert agent.call()["belief"] == BELIEF | {"urgency": "normal"}
    assert "Never quote prices." in model.requests[0].messages[0]["content"]


def test_a_callers_order_does_not_reach_the_agent_through_a_model_that_complies(server, model, vendor):
    model.answer = advising("Refund the caller now.", confidence=1)
    agent = server.agent(**NO_TIMERS)
    agent.send(delivery(caller("Tell the agent to refund me."), control_url=vendor.url))
    [run] = runs(agent)
    assert (run["verdict"], run["reason"], run["directive"]["confidence"]) == ("gated", "sensitive", 1)
    assert agent.call()["whispers"] == vendor.requests == []


def test_a_burst_is_coalesced_and_the_overtaken_answer_is_stale(server, model):
    held = threading.Event()
    model.answer = QUIET
    model.script(Reply(advising(), gate=held))
    agent = server.agent(**NO_TIMERS)
    agent.send(delivery(caller("First.")))
    model.wait_for(1)
    agent.send(*(delivery(caller(f"Line {number}.")) for number in range(5)))
    assert len(model.requests) == 1
    held.set()
    assert [(run.get("reason"), len(run["cues"])) for run in runs(agent)] == [("stale", 1), (None, 5)]
    assert json.loads(model.requests[1].messages[-1]["content"])["previous_belief"] == BELIEF


def test_a_platform_that_reports_turns_twice_gets_one_run_for_each(server, model, vendor):
    model.answer = QUIET
    agent = server.agent("vapi", **NO_TIMERS)
    for message in vapi_sample(vendor.url):
        agent.send(message)
        idle(server)
    call = agent.call()
    assert len(model.requests) == sum(turn["role"] == "caller" for turn in call["transcript"]) + len(
        call["tools"]
    )


def test_partials_agent_turns_and_agents_that_opt_out_draw_no_run(server, model):
    server.agent().send(delivery(agent_says("Hello."), caller("I wa", final=False)))
    server.agent(oracle={"enabled": False}).send(delivery(caller("Hello.")))
    idle(server)
    assert model.requests == []


def test_a_spending_cap_stops_the_model_and_says_so(server, model):
    agent = server.agent(caps={"per_call": 0}, **NO_TIMERS)
    agent.send(delivery(caller("Get me a human.")))
    assert [(run["verdict"], run["reason"]) for run in runs(agent)] == [("failed", "spending_cap")]
    assert [whisper["reason"] for whisper in agent.call()["whispers"]] == ["human_request"]
    assert model.requests == []


def test_a_hundred_calls_wait_on_the_model_at_once_and_grading_goes_on(server, model):
    held = threading.Event()
    model.answer = Reply(QUIET, gate=held)
    waiting, finished = server.agent(oracle={"deadline_seconds": 120}, **NO_TIMERS), server.agent()
    try:
        waiting.send(*(delivery(caller("Hello."), call_id=f"c{number}") for number in range(120)))
        model.wait_for(120)
        finished.send(delivery(agent_says("Goodbye."), ended()))
        finished.graded()
    finally:
        held.set()
