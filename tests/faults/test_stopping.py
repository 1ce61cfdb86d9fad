"""SIGTERM drains each process, and an API node that was down is not taken for a call that said nothing."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.calls import (
    CLAIM,
    SUCCESS,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    failed_booking,
    returned,
)
from tests.support.cluster import NODES, WORKERS
from tests.support.model_server import ModelServer, Reply
from tests.support.server import Server, new_account
from tests.support.waiting import eventually
from tests.support.webhooks import Account

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

QUIET = {"disabled": ["dead_air"]}


def is_stopping(node):
    response = node.http.get("/readyz")
    return (response.status_code, response.headers.get("connection")) == (503, "close")


def verdicts_on_a_claim(agent, call_id="c1"):
    agent.send(delivery(agent_says(CLAIM), ended(), call_id=call_id))
    return [each["kind"] for each in agent.graded(call_id)["findings"] if each["kind"].endswith("_claim")]


def test_a_node_finishes_what_it_has_in_hand_and_its_calls_go_on_elsewhere(cluster, vendor):
    cluster["b"].stop()
    cluster.start("b", drain_seconds=120)
    node, may_answer, may_reply = cluster["b"], Event(), Event()
    vendor.answer = lambda request: (may_answer.wait(60), (200, {}))[1]
    with ModelServer(Reply("We open at nine.", gate=may_reply)) as model, ThreadPoolExecutor(1) as pool:
        agent = node.agent(reflexes=QUIET, upstream={"base_url": model.url})
        agent.send(delivery(caller("Please book Thursday."), call_id="hooked"))
        with agent.stream("streamed") as stream:
            stream.send(caller("Hello."))
            body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "When?"}]}
            url = f"{agent.fields['llm_url']}/chat/completions?call_id=proxied"
            reply = pool.submit(httpx.post, url, json=body, timeout=120, trust_env=False)
            eventually(lambda: model.requests)
            node.process.terminate()
            eventually(lambda: is_stopping(node))
            agent.send(failed_booking(control_url=vendor.url))
            may_reply.set()
            assert "nine." in reply.result().text and "[DONE]" in reply.result().text
            with pytest.raises(ConnectionClosed) as closed:
                stream.socket.recv(60)
            may_answer.set()
    assert closed.value.rcvd.code == 1012
    assert node.process.wait(40) == 0

    agent = agent.via(cluster["a"])
    assert "its sender stopped" not in (agent.whispers("c1")[0]["detail"] or "")
    assert len(vendor.requests) == 1
    assert [turn["text"] for turn in agent.call("proxied")["transcript"]] == ["When?", "We open at nine."]
    assert agent.call("streamed")["status"] == "live"
    eventually(lambda: cluster.sql("SELECT count(*) FROM api_nodes") == [(1,)])
    assert verdicts_on_a_claim(agent, "hooked") == ["unbacked_claim"]


def test_a_conversation_on_a_socket_outlasts_the_signal(cluster):
    node = cluster["b"]
    with ModelServer("We open at nine.") as model:
        agent = node.agent("retell", upstream={"base_url": model.url, "model": "m"})
        with connect(f"{agent.fields['llm_url'].replace('http', 'ws', 1)}/c1", proxy=None) as socket:
            socket.recv(30)
            node.process.terminate()
            eventually(lambda: is_stopping(node))
            said = [{"role": "user", "content": "When?"}]
            socket.send(
                json.dumps({"interaction_type": "response_required", "response_id": 1, "transcript": said})
            )
            while "nine" not in socket.recv(30):
                pass
    assert node.process.wait(40) == 0
    assert agent.via(cluster["a"]).graded()["end_reason"] == "socket-closed"


def test_a_worker_hands_over_a_slow_job_and_does_not_leave_it_to_its_lease(cluster):
    account, is_over = new_account(cluster["a"]), Event()
    cluster[WORKERS[1]].stop()
    with Account(account, account.api) as own:
        hook = own.hook("call.graded")
        hook.receiver.answer = lambda request: (is_over.wait(120), (200, {}))[1]
        own.agent().send(delivery(caller("Hello."), ended()))
        hook.receiver.wait_for(1)
        assert cluster[WORKERS[0]].stop() == 0
        assert cluster.sql("SELECT leased_until FROM errands") == [(None,)]
        is_over.set()
        cluster.restore()
        hook.latest(status="delivered")
        assert len({request.headers["webhook-id"] for request in hook.receiver.requests}) == 1


def test_every_process_stops_cleanly_with_postgres_and_redis_down(cluster):
    cluster.postgres.stop()
    cluster.redis.stop()
    parts = [cluster[name].process for name in ("b", WORKERS[0], "scheduler")]
    for part in parts:
        part.terminate()
    assert [part.wait(60) for part in parts] == [0, 0, 0]


def test_a_webhook_lost_with_a_killed_node_makes_no_false_alarm(cluster):
    agent = cluster["a"].agent(reflexes=QUIET)
    agent.send(delivery(caller("Please book Thursday.")))
    with agent.stream("streamed") as stream:
        stream.send(caller("Please book Thursday."))
        cluster["b"].kill()
        with pytest.raises(httpx.TransportError):
            agent.via(cluster["b"]).post(delivery(called(), returned(SUCCESS)))
        eventually(lambda: "log.gap" in [event["type"] for event in agent.events("c1")])
        assert verdicts_on_a_claim(agent) == ["unverifiable_claim"]
        assert verdicts_on_a_claim(agent, "streamed") == ["unbacked_claim"]


def test_a_socket_that_saw_none_of_its_calls_events_still_ends_the_call(cluster):
    agent = cluster["a"].agent(reflexes=QUIET)
    with agent.via(cluster["b"]).stream("c1"):
        time.sleep(0.3)
        agent.send(delivery(caller("Hello.")))
    assert agent.graded()["end_reason"] == "stream-closed"


def test_a_whisper_is_not_tried_again_once_the_call_has_moved_on_through_the_other_node(cluster, vendor):
    agent = cluster[NODES[0]].agent(reflexes=QUIET)
    has_moved_on = Event()

    def answer(request):
        # The third try is followed by the longest pause.
        if len(vendor.requests) == 3:
            pool.submit(move_on)
        return (200 if has_moved_on.is_set() else 503), {}

    def move_on():
        retries = (
            "SELECT 1 FROM events JOIN calls ON id = call_id WHERE agent_id = %s AND type = 'whisper.updated'"
        )
        eventually(lambda: len(cluster.sql(retries, agent.id)) >= 3)
        agent.via(cluster["b"]).send(delivery(called("t2"), returned(SUCCESS, "t2")))
        has_moved_on.set()

    vendor.answer = answer
    with ThreadPoolExecutor(1) as pool:
        agent.send(failed_booking(control_url=vendor.url))
        assert agent.whispers()[0]["status"] in ("expired", "failed")


def test_serve_drains_and_knows_of_its_own_absence_when_it_is_back(tmp_path):
    with Server(tmp_path, drain_notice_seconds=3) as server:
        agent = server.agent(reflexes=QUIET)
        server.process.terminate()
        eventually(lambda: is_stopping(server))
        agent.send(delivery(caller("Please book Thursday.")))
        assert server.process.wait(60) == 0
    with Server(tmp_path) as again:
        assert verdicts_on_a_claim(agent.via(again)) == ["unverifiable_claim"]
