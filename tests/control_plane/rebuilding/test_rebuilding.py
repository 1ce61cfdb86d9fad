"""Projections are damaged by hand, found out by a survey, and made again."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from uuid import UUID

import psycopg
import pytest

from control_plane.rebuilding.survey import Scope, Survey
from control_plane.storage.database import Database
from reducer.fold import FOLD_VERSION
from sidecar_oracle.private.servers import running_urls
from tests.support.calls import CLAIM, agent_says, caller, delivery, ended, failed_booking
from tests.support.waiting import eventually

QUIET = {"disabled": ["dead_air"]}
OWN = "call_id IN (SELECT id FROM calls WHERE agent_id = %s)"
WHOSE = {
    "calls": "agent_id = %s",
    "whispers": "agent_id = %s",
    "live_speech": OWN,
    "call_speech": OWN,
    "model_usage": "agent_id = %s",
    "supervised_time": "agent_id = %s",
}


def survey(agent, *, repairs=False, scope=None):
    async def run():
        database = Database(running_urls(agent.server.data_dir)[0])
        try:
            walk = Survey(database, scope or Scope(agent=UUID(agent.id)), repairs=repairs)
            return [difference async for difference in walk.differences()]
        finally:
            await database.close()

    return asyncio.run(run())


def rows(agent):
    query = "SELECT t::text FROM {} t WHERE {} ORDER BY 1"
    return {table: agent.server.sql(query.format(table, whose), agent.id) for table, whose in WHOSE.items()}


def tamper(agent, statement, *values):
    """As only a damaged disk or a superuser could, since the log refuses it."""
    with psycopg.connect(running_urls(agent.server.data_dir)[0]) as connection:
        connection.execute("SET LOCAL session_replication_role = replica")
        connection.execute(statement, values)


def ask(agent, call_id):
    body = {"model": "m", "messages": [{"role": "user", "content": "Are you open today?"}]}
    url = f"{agent.fields['llm_url']}/chat/completions"
    assert agent.server.http.post(url, json=body, headers={"X-Call-Id": call_id}).status_code == 200
    eventually(lambda: len((agent.call(call_id) or {}).get("transcript", ())) == 2)


@pytest.fixture
def agent(server, vendor, model):
    """With a graded call that had whispers, and a live one that used a model."""
    agent = server.agent(reflexes=QUIET, upstream={"base_url": model.url})
    agent.send(failed_booking(control_url=vendor.url))
    agent.whispers("c1")
    agent.send(delivery({"type": "call.started", "at": 1000}, agent_says(CLAIM), ended(at=1042.5)))
    agent.whispers("c1")
    agent.graded("c1")
    ask(agent, "c2")
    return agent


DAMAGE = {
    "UPDATE calls SET score = 1, finding_kinds = NULL, started_at = now() WHERE score < 1 AND {calls}": (
        "calls: wrong finding_kinds, score, started_at"
    ),
    "UPDATE calls SET last_seq = 99, status = 'ended' WHERE status = 'live' AND {calls}": (
        "calls: wrong last_seq, status"
    ),
    "DELETE FROM whispers WHERE {whispers}": "whispers: a row is missing",
    "DELETE FROM call_speech WHERE {call_speech}": "call_speech: a row is missing",
    "UPDATE live_speech SET words = 'other' WHERE {live_speech}": "live_speech: wrong words",
    "INSERT INTO live_speech SELECT id, 77, 'Stray', '' FROM calls WHERE score IS NOT NULL AND {calls}": (
        "live_speech: a row is not in the log"
    ),
    "DELETE FROM model_usage WHERE {model_usage}": "unpriced short by 1, input_tokens short by 100",
    "UPDATE supervised_time SET calls = 3 WHERE {supervised_time}": "calls over by 2",
}


def test_every_projection_is_checked_and_comes_back_identical(agent, vendor):
    before, sent = rows(agent), len(vendor.requests)
    assert all(before.values())
    assert survey(agent) == []
    for statement in DAMAGE:
        agent.server.sql(statement.format(**WHOSE), agent.id)
    damaged, found = rows(agent), survey(agent)
    assert len(found) == len(DAMAGE)
    for words in DAMAGE.values():
        assert any(words in difference.detail for difference in found), [each.detail for each in found]
    assert rows(agent) == damaged
    assert survey(agent, repairs=True) == found
    assert rows(agent) == before
    assert len(vendor.requests) == sent


def test_a_calls_own_row_is_made_again_from_its_log(agent):
    before = agent.call("c1")
    agent.server.sql("DELETE FROM calls WHERE id = %s", before["id"])
    [found] = survey(agent, repairs=True, scope=Scope(call=UUID(before["id"])))
    assert found.detail == "calls: a row is missing"
    after = agent.call("c1")
    assert {name for name in before if before[name] != after[name]} <= {"created_at", "updated_at"}
    assert survey(agent) == []


def test_what_an_erased_call_used_is_not_lost(agent):
    for call_id in ("c1", "c2"):
        assert agent.server.api.delete(f"/v1/calls/{agent.call(call_id)['id']}").is_success
    ask(agent, "c3")
    before = rows(agent)
    assert survey(agent, repairs=True) == []
    assert rows(agent) == before
    agent.server.sql("DELETE FROM model_usage WHERE agent_id = %s", agent.id)
    survey(agent, repairs=True)
    assert agent.server.sql("SELECT calls FROM model_usage WHERE agent_id = %s", agent.id) == [(1,)]


def test_a_lost_outbox_row_comes_back_but_its_whisper_is_not_sent(agent):
    agent.send(failed_booking(call_id="c2"))
    assert agent.server.sql(f"DELETE FROM outbox WHERE {OWN} RETURNING 1", agent.id)
    assert [each.detail for each in survey(agent, repairs=True)] == ["outbox: a row is missing"]
    assert "not sent again" in agent.whispers("c2")[0]["detail"]


def test_an_ended_call_whose_grading_was_lost_is_graded(server):
    agent = server.agent(reflexes=QUIET)
    agent.send(delivery(caller("Hello.")))
    call_id = agent.call()["id"]
    end = json.dumps({"type": "call.ended", "seen_at": time.time()})
    server.sql(
        "INSERT INTO events (call_id, seq, type, version, data)"
        " SELECT id, last_seq + 1, 'call.ended', 1, %s FROM calls WHERE id = %s",
        *(end, call_id),
    )
    found = [each.detail for each in survey(agent, repairs=True)]
    assert "work: the call has ended, and no report is made or asked for" in found
    assert agent.graded()["score"] == 1


def test_a_broken_log_is_reported_and_the_other_calls_are_still_checked(server):
    agent = server.agent(reflexes=QUIET)
    for call_id in ("hole", "newer", "garbled", "sound"):
        agent.send(delivery(caller("One."), caller("Two."), call_id=call_id))
    ids = {call["provider_call_id"]: call["id"] for call in agent.calls()}
    tamper(agent, "DELETE FROM events WHERE call_id = %s AND seq = 2", ids["hole"])
    tamper(agent, "UPDATE events SET version = 9 WHERE call_id = %s AND seq = 3", ids["newer"])
    tamper(agent, """UPDATE events SET data = '{"text": 5}' WHERE call_id = %s AND seq = 2""", ids["garbled"])
    server.sql(f"DELETE FROM live_speech WHERE {OWN}", agent.id)
    try:
        assert {str(each.id): each.detail for each in survey(agent, repairs=True)} == {
            ids["hole"]: "the log has a hole: event 2 is missing, and the next is 3",
            ids[
                "newer"
            ]: "event 3 cannot be read: event speech version 9 was written by a newer release; upgrade",
            ids["garbled"]: "event 2 cannot be read: its data is not that of a speech",
            ids["sound"]: "live_speech: a row is missing",
        }
        assert [each.kind for each in survey(agent)] == ["log"] * 3
    finally:
        for call_id in ids.values():
            server.api.delete(f"/v1/calls/{call_id}")


@pytest.mark.parametrize(("version", "kind"), [(FOLD_VERSION, "report"), (FOLD_VERSION - 1, "fold_version")])
def test_a_report_that_its_events_do_not_give_is_told_apart_by_its_fold_version(server, version, kind):
    agent = server.agent(reflexes=QUIET)
    agent.send(delivery(caller("Hello."), ended()))
    where = f"WHERE call_id = '{agent.graded()['id']}' AND type = 'call.graded'"
    [(data,)] = server.sql(f"SELECT data FROM events {where}")
    data["report"] |= {"score": 0.25, "fold_version": version}
    tamper(agent, f"UPDATE events SET data = %s {where}", json.dumps(data))
    survey(agent, repairs=True)
    [found] = survey(agent)
    assert found.kind == kind
    assert "differs in score; its score is 0.25, and refolded 1" in found.detail
    server.api.delete(f"/v1/calls/{found.id}")


def test_a_rebuild_beside_live_traffic_loses_and_doubles_nothing(server):
    agent, is_done = server.agent(reflexes=QUIET), Event()

    def talk():
        turns = 0
        while not is_done.is_set():
            agent.send(delivery(caller(f"Line {turns}.")), delivery(ended(), call_id=f"short{turns}"))
            turns += 1
        return turns

    with ThreadPoolExecutor(3) as pool:
        talking = pool.submit(talk)
        try:
            eventually(
                lambda: agent.server.sql("SELECT 1 FROM supervised_time WHERE agent_id = %s", agent.id)
            )
            assert survey(agent) == []
            server.sql(f"DELETE FROM live_speech WHERE {OWN}", agent.id)
            server.sql("DELETE FROM supervised_time WHERE agent_id = %s", agent.id)
            assert any(list(pool.map(lambda _: survey(agent, repairs=True), range(2))))
        finally:
            is_done.set()
    assert survey(agent) == []
    assert server.sql(f"SELECT count(*) FROM live_speech WHERE {OWN}", agent.id) == [(talking.result(),)]
    assert server.sql("SELECT sum(calls) FROM supervised_time WHERE agent_id = %s", agent.id) == [
        (talking.result(),)
    ]
