"""Real processes, stopped and started under live calls."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest
from alembic import command

from control_plane.storage.schema import alembic_config, connected
from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.calls import CLAIM, agent_says, caller, delivery, ended, failed_booking, vapi_message
from tests.support.monitored_vendor import MonitoredVendor
from tests.support.server import Process, Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two API nodes and a worker that share only the servers and SIDECAR_API_KEY."""
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("cluster")
        postgres, redis = (stack.enter_context(start(folder)) for start in (private_postgres, private_redis))
        settings = {"database_url": postgres.url, "redis_url": redis.url}
        a, b = (stack.enter_context(Server(tmp_path_factory.mktemp("node"), "api", **settings)) for _ in "ab")
        stack.enter_context(Process("worker", folder=folder, **settings))
        warming = a.agent()
        warming.send(delivery(ended()))
        warming.graded()
        yield SimpleNamespace(postgres=postgres, redis=redis, a=a, b=b, settings=settings)


def ready(*nodes):
    """Several times over, so that no dead connection is left in a pool."""
    eventually(lambda: all(node.http.get("/readyz").status_code == 200 for node in nodes * 8))


def test_the_migrations_give_the_schema_that_the_code_expects(cluster):
    with connected(cluster.postgres.url) as connection:
        command.check(alembic_config(connection))


def test_one_call_spread_over_two_nodes_loses_and_doubles_nothing(cluster):
    agent = cluster.a.agent()
    doors = [agent, agent.via(cluster.b)]
    turns = [caller(f"Line {number}.", at=1000 + number) for number in range(60)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: doors[job[0] % 2].send(delivery(job[1])), enumerate(turns + turns[1:])))
    for door in doors:
        assert [turn["text"] for turn in door.call()["transcript"]] == [turn["text"] for turn in turns]


def test_a_whisper_reaches_the_socket_that_another_node_holds(cluster, vendor):
    agent = cluster.a.agent("generic")
    with agent.via(cluster.b).stream("c1") as stream:
        stream.send(caller("Hello."))
        report = {"call_id": "c1", "name": "book_appointment", "error": "down"}
        cluster.a.http.post(f"{agent.fields['pull_url']}/tool-results", json=report)
        assert "failed" in stream.wait_for(1)[0]["message"]["text"]


def test_with_the_database_down_webhooks_get_503_and_relays_carry_on(cluster, operator):
    plain, relayed = cluster.a.agent(), cluster.a.agent("vapi", relay_url=operator.url)
    operator.answer = lambda request: (200, {"results": []})
    plain.send(delivery(caller("Book Thursday.")))
    cluster.postgres.stop()
    try:
        response = plain.post(delivery(caller("Lost.")))
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert [cluster.a.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert relayed.send(vapi_message("tool-calls", toolCallList=[])) == {"results": []}
        assert cluster.a.http.post(relayed.fields["webhook_url"] + "x", json={}).status_code == 503
        assert len(operator.requests) == 1
    finally:
        cluster.postgres.start()
    ready(cluster.a, cluster.b)
    plain.send(delivery(agent_says(CLAIM), ended()))
    call = plain.graded()
    assert [turn["text"] for turn in call["transcript"]] == ["Book Thursday.", CLAIM]
    assert [finding["kind"] for finding in call["findings"]] == ["unverifiable_claim"]


def test_a_hung_database_holds_up_no_relay(cluster, operator):
    relayed, plain = cluster.a.agent("vapi", relay_url=operator.url), cluster.a.agent()
    postgres = psutil.Process(cluster.postgres.pid)
    frozen = [postgres, *postgres.children()]
    for process in frozen:
        os.kill(process.pid, signal.SIGSTOP)
    try:
        assert relayed.send(vapi_message("status-update", status="in-progress")) == {}
        assert plain.post(failed_booking()).status_code == 503
    finally:
        for process in frozen:
            os.kill(process.pid, signal.SIGCONT)
    ready(cluster.a, cluster.b)


def test_with_redis_down_reflexes_fire_and_grading_catches_up(cluster):
    agent = cluster.a.agent()
    cluster.redis.stop()
    try:
        assert len(agent.send(failed_booking())["whispers"]) == 1
        agent.send(delivery(ended()))
        time.sleep(0.5)
        assert agent.call()["score"] is None
    finally:
        cluster.redis.start()
    agent.graded()
    assert [event["type"] for event in agent.events()].count("call.graded") == 1


def test_an_abandoned_call_is_closed_and_graded(cluster):
    agent = cluster.a.agent()
    agent.send(delivery(agent_says("Hello, how can I help?")))
    cluster.a.sql("UPDATE calls SET updated_at = now() - interval '16 min' WHERE agent_id = %s", agent.id)
    assert agent.graded()["end_reason"] == "abandoned"


def test_a_dialled_call_has_one_owner_and_another_takes_over(cluster, tmp_path):
    with MonitoredVendor([{"type": "transcript_snapshot", "transcripts": []}], {}) as vendor:
        agent = cluster.a.agent(
            "retell", provider_api_key="key", provider_options={"api_url": vendor.url, "monitor": True}
        )
        with Server(tmp_path, "api", **cluster.settings) as doomed:
            for node in (doomed, cluster.a, cluster.b):
                assert (
                    node.api.post(f"/v1/agents/{agent.id}/calls", json={"call_id": "c1"}).status_code == 202
                )
                eventually(lambda: vendor.handshakes)
            time.sleep(1)
            assert len(vendor.handshakes) == 1
            doomed.kill()
        cluster.a.sql("UPDATE work SET leased_until = now() WHERE kind = 'follow'")
        eventually(lambda: len(vendor.handshakes) == 2)
        cluster.a.api.delete(f"/v1/agents/{agent.id}")


def test_a_node_killed_while_sending_leaves_a_failure_and_no_second_copy(cluster, vendor, tmp_path):
    vendor.answer = lambda request: time.sleep(5) or (200, {})
    agent = cluster.a.agent(reflexes={"disabled": ["dead_air"]})
    with Server(tmp_path, "api", **cluster.settings) as doomed:
        agent.via(doomed).send(failed_booking(control_url=vendor.url))
        vendor.wait_for(1)
        doomed.kill()
    cluster.a.sql("UPDATE outbox SET due_at = now()")
    assert "not sent again" in agent.whispers()[0]["detail"]
    assert len(vendor.requests) == 1
