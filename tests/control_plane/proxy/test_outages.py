"""Real servers, stopped and frozen under proxied calls. No Redis runs at all."""

import signal
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import psutil
import pytest

from sidecar_oracle.private.servers import private_postgres
from tests.support.chats import SYSTEM, Proxied, assistant, booking, notes_in, said, small_talk, user
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("cluster")
        postgres = stack.enter_context(private_postgres(folder))
        settings = {"database_url": postgres.url, "redis_url": f"unix://{folder}/absent.sock"}
        a, b = (stack.enter_context(Server(tmp_path_factory.mktemp("node"), "api", **settings)) for _ in "ab")
        yield SimpleNamespace(postgres=postgres, a=a, b=b)


@contextmanager
def stopped(postgres):
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


@contextmanager
def frozen(postgres):
    processes = [leader := psutil.Process(postgres.pid), *leader.children()]
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def test_requests_of_one_call_may_go_to_any_node(cluster, model):
    proxy, messages = Proxied(cluster.a, model), [SYSTEM]
    urls = [proxy.url, proxy.agent.via(cluster.b).fields["llm_url"]]

    for number in range(8):
        proxy.client.base_url = urls[number % 2]
        messages.append(user(f"Line {number}."))
        messages.append(assistant(proxy.say(messages)))

    eventually(lambda: said(proxy.settled(8)) == [message["content"] for message in messages[1:]], 5)


@pytest.mark.parametrize("outage", [frozen, stopped])
def test_an_outage_forwards_the_original_with_the_failures_note_and_loses_no_turn(cluster, model, outage):
    proxy = Proxied(cluster.a, model, memory={"max_tokens": 100}, proxy={"deadline_ms": 200})
    before = [SYSTEM, *small_talk(15), user("And the price?")]
    failing = [*before, assistant("Hello."), *booking()[1:]]
    proxy.say(before)
    proxy.settled(1)

    with outage(cluster.postgres):
        for messages, call_id in ((before, "new"), (failing, "c1"), (failing, "newer")):
            assert proxy.say(messages, call_id) == "Hello."
        refused = cluster.a.http.post(f"{proxy.url}x/chat/completions", json={"messages": before})

    assert refused.status_code == 503 and len(model.requests) == 4
    assert model.requests[1].messages == before
    for request in model.requests[2:]:
        assert request.messages[:-1] == failing and "failed" in notes_in(request)[0]
    eventually(
        lambda: all(node.http.get("/readyz").status_code == 200 for node in (cluster.a, cluster.b) * 8)
    )
    after = [*failing, assistant("Hello."), user("Goodbye.")]
    proxy.say(after)
    spoken = [message["content"] for message in after if message["role"] in ("user", "assistant")]
    eventually(lambda: said(proxy.agent.call("c1")) == [*filter(None, spoken), "Hello."], 15)
    assert [whisper["status"] for whisper in proxy.agent.call("c1")["whispers"]] == ["sent"]
