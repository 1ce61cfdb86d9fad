from uuid import UUID

from control_plane.supervision import steps
from reducer.decisions import NOTE_MARKER, Decision
from reducer.events import OracleRan
from reducer.oracle import Belief, Directive, OracleRun
from reducer.usage import Usage
from tests.support.calls import caller, delivery, ended, failed_booking
from tests.support.second_node import append, second_node
from tests.support.waiting import eventually

THOUGHT = {
    "through_seq": 1,
    "belief": Belief(emotion="anxious", language="es", intent="rebook"),
    "directive": Directive(kind="empathy", text="Slow down.", confidence=0.4),
    "usage": Usage(role="oracle", model="m", input_tokens=90, output_tokens=9, cost=0.01, latency_ms=250),
}


def listed(agent, **filters):
    response = agent.server.api.get("/v1/whispers", params={"agent": agent.id, **filters})
    assert response.status_code == 200, response.text
    return response.json()["data"]


def live(server, vendor, **fields):
    agent = server.agent(reflexes={"disabled": ["dead_air"]}, **fields)
    agent.send(delivery(caller("Hello."), control_url=vendor.url))
    return agent


def whisper(agent, text="Offer Friday.", **fields):
    return agent.server.api.post(f"/v1/calls/{agent.call()['id']}/whispers", json={"text": text, **fields})


def some(record, **expected):
    return {name: record[name] for name in expected} == expected


async def test_a_gated_run_is_listed_with_all_that_is_known_of_it(server, vendor):
    agent = live(server, vendor)
    async with second_node(server) as node:
        await append(
            node, agent, OracleRan(run=OracleRun(verdict="gated", reason="low_confidence", **THOUGHT))
        )
    [run] = listed(agent)
    assert some(
        run, source="oracle", status="gated", reason="low_confidence", text=None, proposed="Slow down."
    )
    assert some(run, confidence=0.4, language="es", emotion="anxious", call_id=agent.call()["id"])
    assert some(run, model="m", latency_ms=250, input_tokens=90, output_tokens=9, cost=0.01)


async def test_a_run_and_its_whisper_are_one_record_that_follows_delivery(server, vendor):
    agent = live(server, vendor)
    decision = Decision(source="oracle", reason="empathy", subject="s", text="Slow down.")
    async with second_node(server) as node:
        held = await node.directory.get(UUID(agent.id))

        def build(change):
            whisper_id = steps.issue(change, held, decision)
            change.add(OracleRan(run=OracleRun(verdict="issued", whisper_id=whisper_id, **THOUGHT)))

        await (await node.supervisor.apply(held, held.call("c1"), build)).delivered(20)
    [record] = eventually(lambda: [each for each in listed(agent) if each["status"] != "issued"])
    assert listed(agent) == [record]
    assert some(record, status=agent.whispers()[0]["status"], verdict="issued", text="Slow down.", cost=0.01)


async def test_filters_and_pages(server, vendor):
    agent = server.agent(reflexes={"disabled": ["dead_air"]})
    agent.send(failed_booking(control_url=vendor.url))
    agent.whispers()
    runs = [OracleRan(run=OracleRun(through_seq=1, verdict="quiet", reason=f"r{n}")) for n in range(5)]
    async with second_node(server) as node:
        await append(node, agent, *runs, call_id="c2")
    everything = listed(agent)
    assert [each["reason"] for each in everything] == ["r4", "r3", "r2", "r1", "r0", "tool_failed"]
    reflex, moment = everything[5:], everything[0]["created_at"]
    for filters in (
        {"source": "reflex"},
        {"status": "sent"},
        {"call": agent.call("c1")["id"]},
        {"until": moment},
    ):
        assert listed(agent, **filters) == reflex
    assert listed(agent, since=moment) == listed(agent, since=moment.removesuffix("Z")) == everything[:5]
    first = server.api.get("/v1/whispers", params={"agent": agent.id, "limit": 3}).json()
    assert first["data"] + listed(agent, cursor=first["next_cursor"]) == everything
    assert server.api.get("/v1/whispers?status=lost").status_code == 422


def test_a_person_whispers_once_however_often_they_click(server, vendor):
    agent = live(server, vendor)
    first, again = whisper(agent), whisper(agent)
    assert (first.status_code, again.status_code, again.json()["id"]) == (201, 200, first.json()["id"])
    [sent] = agent.whispers()
    assert some(sent, source="human", status="sent", text=f"{NOTE_MARKER} Offer Friday.")
    assert len(vendor.requests) == 1
    assert b"Offer Friday." in vendor.requests[0].body


def test_a_whisper_that_failed_can_be_sent_again(server, vendor):
    vendor.answer = lambda request: (404 if len(vendor.requests) == 1 else 200, {})
    agent = live(server, vendor)
    whisper(agent)
    agent.whispers()
    assert whisper(agent).status_code == 201
    assert [each["status"] for each in agent.whispers(count=2)] == ["failed", "sent"]


def test_observe_mode_withholds_a_persons_whisper_too(server, vendor):
    assert whisper(live(server, vendor, mode="observe")).json()["status"] == "withheld"
    assert vendor.requests == []


def test_an_ended_call_and_bad_text_are_refused(server, vendor):
    agent = live(server, vendor)
    for text in ("", " \n", "x" * 501, NOTE_MARKER, 7):
        assert whisper(agent, text).status_code == 422
    agent.send(delivery(ended()))
    refused = whisper(agent)
    assert (refused.status_code, refused.json()["detail"]) == (409, "the call has ended")
    assert listed(agent) == []


def test_a_card_number_is_masked_and_erasure_takes_the_rest(server, vendor):
    agent = live(server, vendor)
    whisper(agent, "Quetzal's card is 5555 5555 5555 4444.")
    assert b"5555 5555" not in vendor.wait_for(1)[0].body
    assert "5555 5555 5555 4444" not in server.stored_text()
    assert "Quetzal" in listed(agent)[0]["text"]
    server.api.delete(f"/v1/calls/{agent.call()['id']}")
    assert "Quetzal" not in server.stored_text()


def test_another_account_can_neither_read_nor_whisper(server, vendor):
    agent = live(server, vendor)
    call_id = whisper(agent).json()["call_id"]
    stranger = server.client(server.run("keys", "create", "--account", "a third clinic").stdout.strip())
    assert stranger.post(f"/v1/calls/{call_id}/whispers", json={"text": "Hang up."}).status_code == 404
    agent.send(delivery(ended()))
    for path in ("/v1/whispers", f"/v1/whispers?call={call_id}", "/v1/usage", f"/v1/usage?agent={agent.id}"):
        assert server.api.get(path).json()["data"]
        assert stranger.get(path).json()["data"] == []
