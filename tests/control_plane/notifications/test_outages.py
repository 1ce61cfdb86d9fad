"""Real processes, stopped between a commit and its delivery."""

import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.calls import SUCCESS, called, delivery, ended, returned
from tests.support.server import Process, Server
from tests.support.webhooks import Account, asking_for_a_person

pytestmark = pytest.mark.slow

BOOKED = delivery(called(), returned(SUCCESS), ended())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """An API node without a worker."""
    folder = tmp_path_factory.mktemp("webhooks")
    with ExitStack() as stack:
        postgres, redis = (
            stack.enter_context(private_postgres(folder)),
            stack.enter_context(private_redis(folder)),
        )
        shared = {"database_url": postgres.url, "redis_url": redis.url}
        yield SimpleNamespace(
            api=stack.enter_context(Server(folder, "api", **shared)),
            redis=redis,
            worker=lambda: Process("worker", folder=folder, **shared),
        )


@pytest.fixture
def account(cluster):
    with Account(cluster.api, cluster.api.api) as own:
        yield own


def test_news_from_while_redis_and_the_workers_were_down_arrives_once(cluster, account):
    hook, agent = account.hook(), account.agent()
    cluster.redis.stop()
    try:
        agent.send(asking_for_a_person(), BOOKED)
        assert account.api.post(f"{hook.path}/test").status_code == 202
        later = account.hook("call.human_request")
    finally:
        cluster.redis.start()
    with cluster.worker(), cluster.worker():
        hook.messages(3)
        account.settle(agent)
    assert sorted(each["type"] for each in hook.messages(3)) == [
        "call.graded",
        "call.human_request",
        "webhook.test",
    ]
    assert (len(hook.deliveries()), later.deliveries()) == (3, [])


def test_a_message_whose_worker_is_killed_in_mid_request_goes_again_under_the_same_id(cluster, account):
    hook, killed = account.hook("call.graded"), threading.Event()
    hook.receiver.answer = lambda request: (killed.wait(60), (200, {}))[1]
    with cluster.worker() as doomed:
        account.agent().send(BOOKED)
        hook.messages(1)
        doomed.kill()
    killed.set()
    assert hook.latest()["status"] == "pending"
    with cluster.worker():
        sent = hook.latest(status="delivered")
    assert [each.headers["webhook-id"] for each in hook.receiver.requests] == [sent["message_id"]] * 2
    assert len(hook.deliveries()) == 1
