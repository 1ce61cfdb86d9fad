"""Whatever befalls the model, the worker or Redis, the call goes as it would with no oracle."""

import signal
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, ended, returned
from tests.support.model_server import ModelServer, error, garbage, hang, rate_limited, refusal
from tests.support.oracle_answers import ADVICE, QUIET, advising
from tests.support.receiver import Receiver
from tests.support.server import Process, Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

NO_TIMERS = {"reflexes": {"disabled": ["dead_air"]}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("degrading")
        postgres, redis = (stack.enter_context(start(folder)) for start in (private_postgres, private_redis))
        model = stack.enter_context(ModelServer())
        settings = {"database_url": postgres.url, "redis_url": redis.url, **model.settings("oracle")}
        api = stack.enter_context(Server(folder, "api", **settings))
        cluster = SimpleNamespace(api=api, redis=redis, model=model, worker=None)

        def restart_worker():
            if cluster.worker:
                cluster.worker.stop()
            cluster.worker = stack.enter_context(Process("worker", folder=folder, **settings))

        cluster.restart_worker = restart_worker
        restart_worker()
        cluster.without_oracle = play(api.agent(oracle={"enabled": False}, **NO_TIMERS))
        assert len(cluster.without_oracle["sent"]) == 2
        yield cluster


def play(agent, after_first_turn=lambda: None, before_the_end=lambda: None):
    """All that the platform is sent, and all that is concluded, in a call with a failed booking and a lie."""
    with Receiver() as vendor:
        replies = [agent.send(delivery(caller("Please book Thursday."), control_url=vendor.url))]
        after_first_turn()
        for count, events in enumerate([(called(), returned(FAILURE)), (agent_says(CLAIM),)], start=1):
            replies.append(agent.send(delivery(*events)))
            agent.whispers(count=count)
        before_the_end()
        agent.send(delivery(ended()))
        call = agent.graded()
    return {
        "replies": [sorted(reply) for reply in replies],
        "sent": [request.json["text"] for request in vendor.requests],
        "whispers": [(whisper["text"], whisper["status"]) for whisper in call["whispers"]],
        "verdict": (call["score"], [finding["kind"] for finding in call["findings"]]),
    }


def reasons(agent):
    return [event["data"]["run"].get("reason") for event in agent.events() if event["type"] == "oracle.ran"]


def live_process(cluster):
    [live] = psutil.Process(cluster.worker.process.pid).children()
    return live


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def recovered(cluster):
    """One good answer, which also keeps the circuit breaker closed for the next test."""
    cluster.model.answer = QUIET
    agent = cluster.api.agent(**NO_TIMERS)

    def answered():
        agent.send(delivery(caller("Hello.")))
        return None in reasons(agent)

    eventually(answered)
    eventually(lambda: not cluster.api.sql("SELECT 1 FROM work WHERE kind = 'oracle'"))
    cluster.model.requests.clear()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (hang(), "timeout"),
        (error(500), "error"),
        (rate_limited(), "rate_limited"),
        (refusal(), "refused"),
        (garbage(), "garbage"),
        (advising(confidence=7), "garbage"),
    ],
)
def test_a_failing_model(cluster, fault, reason):
    recovered(cluster)
    cluster.model.answer = fault
    agent = cluster.api.agent(oracle={"deadline_seconds": 0.5}, **NO_TIMERS)
    assert play(agent, lambda: eventually(lambda: reasons(agent))) == cluster.without_oracle
    assert reasons(agent)[0] == reason


def test_a_frozen_half_of_the_worker_does_not_hold_up_the_other(cluster):
    recovered(cluster)
    live, rest = live_process(cluster), psutil.Process(cluster.worker.process.pid)
    agent = cluster.api.agent(**NO_TIMERS)
    rest.suspend()
    try:
        agent.send(delivery(caller("Hello.")))
        assert eventually(lambda: reasons(agent)) == [None]
    finally:
        rest.resume()
    live.suspend()
    try:
        assert play(cluster.api.agent(**NO_TIMERS)) == cluster.without_oracle
    finally:
        live.resume()


def test_a_killed_worker(cluster):
    recovered(cluster)
    cluster.model.answer = hang()
    agent, live = cluster.api.agent(**NO_TIMERS), live_process(cluster)

    def kill():
        cluster.model.wait_for(1)
        cluster.worker.kill()
        eventually(lambda: is_gone(live))

    def revive():
        cluster.model.answer = QUIET
        cluster.restart_worker()
        eventually(lambda: len(reasons(agent)) == 2)

    assert play(agent, kill, revive) == cluster.without_oracle
    assert reasons(agent) == ["interrupted", None]
    assert len(cluster.model.requests) == 2


def test_a_stopped_redis(cluster):
    recovered(cluster)
    cluster.model.answer = advising()
    agent = cluster.api.agent(**NO_TIMERS)

    def resume():
        assert cluster.model.requests == []
        cluster.model.answer = QUIET
        cluster.redis.start()
        eventually(lambda: reasons(agent))

    cluster.redis.stop()
    assert play(agent, before_the_end=resume) == cluster.without_oracle
    cluster.model.answer = advising()
    later = cluster.api.agent(**NO_TIMERS)
    later.send(delivery(caller("Hello.")))
    assert ADVICE in later.whispers()[0]["text"]


def test_a_worker_ends_with_its_live_half_and_stops_cleanly_on_a_stalled_model(cluster):
    recovered(cluster)
    live_process(cluster).send_signal(signal.SIGKILL)
    assert cluster.worker.process.wait(30) == 1
    cluster.restart_worker()
    recovered(cluster)
    cluster.model.answer = hang()
    cluster.api.agent(oracle={"deadline_seconds": 300}).send(delivery(caller("Hello.")))
    cluster.model.wait_for(1)
    live = live_process(cluster)
    assert cluster.worker.stop() == 0
    assert is_gone(live) and "Traceback" not in cluster.worker.output
