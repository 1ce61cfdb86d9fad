"""The ledger in a real server, with a scripted model as its distiller."""

import json

import pytest

from tests.support.calls import agent_says, caller, delivery
from tests.support.model_server import ModelServer, garbage
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

LEDGER = {"mode": "ledger"}


def lockers(request):
    """Proposes each turn that speaks of a locker, and one entry that nobody said."""
    turns = json.loads(request.messages[-1]["content"])["new_turns"]
    entry = {"kind": "fact", "topic": "locker", "critical": False, "replaces": None}
    entries = [
        {**entry, "turn": turn["turn"], "quote": turn["text"], "value": turn["text"].split()[-1]}
        for turn in turns
        if "locker" in turn["text"]
    ]
    return {"entries": [*entries, {**entry, "turn": 0, "quote": "my yacht", "value": "yacht"}]}


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with (
        ModelServer(lockers) as model,
        Server(tmp_path_factory.mktemp("ledger"), **model.settings("distiller")) as server,
    ):
        yield server, model


@pytest.fixture
def server(deployment):
    return deployment[0]


@pytest.fixture
def model(deployment):
    deployment[1].requests.clear()
    return deployment[1]


def talk(agent, numbers):
    for number in numbers:
        said = "My locker is 7319." if number == 2 else f"This is remark {number} of mine."
        agent.send(delivery(agent_says(f"Go on, after {number}."), caller(said)))


def ledger(agent):
    return agent.server.api.get(f"/v1/calls/{agent.call()['id']}/ledger").json()


def ledger_once(agent, condition):
    return eventually(lambda: condition(found := ledger(agent)) and found)


def test_every_four_turns_the_new_ones_are_distilled_checked_and_costed(server, model):
    agent = server.agent(memory=LEDGER)
    talk(agent, range(1, 5))
    found = ledger_once(agent, lambda found: found["turns_read"])
    assert [(entry["turn"], entry["value"], entry["origin"]) for entry in found["entries"]] == [
        (2, "7319", "distiller")
    ]
    assert (found["turns_read"], found["rejected"], found["distiller"]) == (8, 1, "on")
    talk(agent, range(5, 9))
    ledger_once(agent, lambda found: found["turns_read"] == 16)
    assert len(model.requests) == 2
    assert "remark 1 " not in model.requests[1].prompt
    assert [event["type"] for event in agent.events()].count("model.used") == 2


def test_after_a_failure_the_turns_go_with_the_next_batch(server, model):
    model.script(garbage())
    agent = server.agent(memory=LEDGER)
    talk(agent, range(1, 5))
    found = ledger_once(agent, lambda found: found["distiller"] == "stopped")
    assert (found["turns_read"], "garbage" in found["detail"]) == (0, True)
    talk(agent, range(5, 9))
    found = ledger_once(agent, lambda found: found["entries"])
    assert (found["turns_read"], found["distiller"]) == (16, "on")


def test_a_turn_reported_live_and_in_history_is_read_once(server, model):
    agent = server.agent(memory=LEDGER)
    texts = ["Good morning to you.", "My locker is 7319.", "It is stuck.", "Please help."]
    live = [caller(text, turn_id=f"live{at}") for at, text in enumerate(texts)]
    again = [caller(text, turn_id=f"h{at}", position=at, on_record=True) for at, text in enumerate(texts)]
    agent.send(delivery(*live, *again))
    found = ledger_once(agent, lambda found: found["entries"])
    assert (found["turns_read"], len(found["entries"])) == (4, 1)


def test_a_backlog_is_worked_off(server, model):
    agent = server.agent(memory=LEDGER)
    agent.send(delivery(*(caller(f"Remark number {number}.") for number in range(60))))
    ledger_once(agent, lambda found: found["turns_read"] == 60)
    assert len(model.requests) == 3


def test_a_cap_stops_the_distiller(server, model):
    agent = server.agent(memory=LEDGER, caps={"per_call": 0})
    talk(agent, range(1, 5))
    assert "cap" in ledger_once(agent, lambda found: found["distiller"] == "stopped")["detail"]
    assert model.requests == []


def test_other_modes_ask_no_model_and_still_keep_facts(server, model):
    agent = server.agent()
    agent.send(delivery(caller("My account number is 58306."), caller("Sorry, my account number is 85630.")))
    talk(agent, range(1, 5))
    found = ledger(agent)
    assert [(entry["value"], entry["superseded_by"]) for entry in found["entries"]] == [
        ("58306", 2),
        ("85630", None),
    ]
    assert (found["distiller"], found["detail"], model.requests) == ("off", "memory.mode is fading", [])


def test_a_ledger_needs_a_key(server):
    agent = server.agent()
    talk(agent, [1])
    assert server.http.get(f"/v1/calls/{agent.call()['id']}/ledger").status_code == 401


def test_realtime_items_are_replaced_from_a_worker(server, model):
    agent = server.agent("openai_realtime", memory=LEDGER, provider_options={"replace_old_items": 4})
    with agent.stream("rt") as stream:
        for number in range(1, 13):
            said = "My locker is 7319." if number == 2 else f"This is remark {number} of mine."
            kind = "conversation.item.input_audio_transcription.completed"
            stream.send({"type": kind, "item_id": f"item_{number}", "transcript": said})
            if number % 4 == 0:
                ledger_once(agent, lambda found, number=number: found["turns_read"] == number)
        [summary] = stream.wait_for(1)
        stream.send({"type": "conversation.item.added", "item": summary["message"]["item"]})
        deleted = [frame["message"]["item_id"] for frame in stream.wait_for(5)[1:]]
    assert deleted == ["item_1", "item_2", "item_3", "item_4"]
