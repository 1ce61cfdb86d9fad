"""A real server past an account's rate limit, past its capacity and out of connections."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest
from sidecar_client import Link
from websockets.exceptions import InvalidStatus

from sidecar_oracle.private.servers import running_urls
from tests.support.calls import CLAIM, SUCCESS, agent_says, called, caller, delivery, ended, returned
from tests.support.factory import chat, factory_agent
from tests.support.model_server import MODEL
from tests.support.raw_http import answer_to, connected, head, read_answer
from tests.support.server import Server, new_account
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"events_in_hand": 2, "max_connections": 60, "max_account_connections": 20}
    with Server(tmp_path_factory.mktemp("small"), **settings) as running:
        yield running


def limit(account, *, events=None, requests=None):
    """Returns once the node knows. It reads the two rates together, and requests are the quicker to try."""
    account.sql("INSERT INTO rate_limits VALUES (%s, %s, 0.1)", account.account_id, events)
    eventually(lambda: account.api.get("/v1/providers").status_code == 429)
    account.sql(
        "UPDATE rate_limits SET requests_per_second = %s WHERE account_id = %s", requests, account.account_id
    )
    if requests is None:
        eventually(lambda: all(account.api.get("/v1/providers").is_success for _ in range(2)))


def until_refused(agent, body):
    return eventually(lambda: (response := agent.post(body)).status_code != 200 and [response])[0]


def reasons(agent):
    return {each["reason"] for each in agent.server.api.get(f"/v1/agents/{agent.id}/refusals").json()["data"]}


def test_the_command_limits_one_account_on_a_running_node(server, account):
    agent, name = account.agent(), str(account.account_id)
    assert server.run("accounts", "limit", name, "--events", "0.1", "--requests", "0.2").returncode == 0

    refused = until_refused(agent, delivery(caller("Hello.")))
    assert refused.status_code == 429 and "0.1 events a second" in refused.json()["detail"]
    assert 1 <= int(refused.headers["Retry-After"]) <= 10
    [refused] = eventually(lambda: not (reply := account.api.get("/v1/agents")).is_success and [reply])
    assert refused.status_code == 429 and 1 <= int(refused.headers["Retry-After"]) <= 5
    server.agent().send(*[delivery(caller("Hello."))] * 5)
    assert f"{name}\tevents: 0.1/s\trequests: 0.2/s" in server.run("accounts", "list").stdout

    assert server.run("accounts", "limit", name, "--requests", "none").returncode == 0
    eventually(lambda: all(account.api.get("/v1/agents").is_success for _ in range(5)))
    assert reasons(agent) == {"rate_limited"}
    assert until_refused(agent, delivery(caller("Hello."))).status_code == 429


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["default", "--events", "nan"], "must be a number"), (["nobody", "--events", "5"], "no account named")],
)
def test_the_command_names_a_mistake(server, arguments, cause):
    result = server.run("accounts", "limit", *arguments)
    assert result.returncode != 0 and cause in result.stderr


def test_the_deployments_rate_holds_unless_an_account_has_its_own(server, account, tmp_path):
    free, bound = account.agent(), server.agent()
    account.sql("INSERT INTO rate_limits VALUES (%s, 'Infinity')", account.account_id)
    with Server(tmp_path, "api", data_dir=server.data_dir, events_per_second=0.1) as node:
        assert until_refused(bound.via(node), delivery(caller("Hello."))).status_code == 429
        eventually(lambda: all(free.via(node).post(delivery(caller("Hello."))).is_success for _ in range(5)))


def test_a_refused_result_makes_a_claim_unverifiable_and_a_flood_stores_no_calls(account):
    agent = account.agent()
    agent.send(delivery(caller("Please book Thursday.")))
    limit(account, events=0.2)
    until_refused(agent, delivery(caller("Hello?")))
    agent_of_flood = account.agent()
    flood = [agent_of_flood.post(delivery(caller("Hello."), call_id=f"f{each}")) for each in range(10)]
    eventually(lambda: agent.post(delivery(caller("Book Thursday."), call_id="c2")).is_success)
    refused = agent.post(delivery(called(), returned(SUCCESS), call_id="c2"))
    assert refused.status_code == 429

    time.sleep(int(refused.headers["Retry-After"]))
    agent.send(delivery(agent_says(CLAIM), ended(), call_id="c2"))
    assert [each["kind"] for each in agent.graded("c2")["findings"]] == ["unverifiable_claim"]
    assert len(agent_of_flood.calls()) == sum(each.is_success for each in flood)


def test_partials_are_refused_while_finals_still_pass(account):
    agent = account.agent(reflexes={"dead_air_seconds": 60})
    limit(account, events=3)
    refused = until_refused(agent, delivery(caller("Please book", final=False)))
    assert (refused.status_code, refused.json()["shed"]) == (429, True) and refused.headers["Retry-After"]

    agent.send(delivery(caller("Please book Thursday.")), delivery(agent_says(CLAIM), ended()))
    assert "unbacked_claim" in [each["kind"] for each in agent.graded()["findings"]]
    assert eventually(lambda: reasons(agent)) == {"partials_shed"}


def test_a_socket_is_slowed_and_the_client_loses_only_partials(account):
    agent = account.agent(reflexes={"dead_air_seconds": 60})
    limit(account, events=10)
    with Link(agent.fields["stream_url"], "c1") as link:
        for turn in range(25):
            for words in ("This", "This is", "This is turn"):
                link.received(caller(words, final=False))
            link.received(caller(f"This is turn {turn}."))
        link.received(ended())
        call = agent.graded()

    assert [each["text"] for each in call["transcript"]] == [f"This is turn {turn}." for turn in range(25)]
    assert "log.gap" not in {each["type"] for each in agent.events()}
    assert link.dropped == 0 and eventually(lambda: reasons(agent)) == {"partials_shed"}


def test_what_is_on_the_calls_path_is_answered_past_the_limit(account, operator, model):
    agent = account.agent(relay_url=operator.url, upstream={"base_url": model.url, "model": MODEL})
    operator.answer = lambda request: (200, {"from": "the operator"})
    limit(account, events=0.1)
    asked = {"messages": [{"role": "user", "content": "Hi."}]}
    for _ in range(3):
        assert agent.send(delivery(caller("Hello."))) == {"from": "the operator"}
        reply = account.http.post(agent.fields["llm_url"] + "/chat/completions?call_id=c1", json=asked)
        assert reply.json()["choices"][0]["message"]["content"] == "Hello."
        result = {"call_id": "c1", "name": "book_appointment", "result": SUCCESS}
        reported = account.http.post(agent.fields["pull_url"] + "/tool-results", json=result)
    assert (reported.status_code, reported.json()["stored"]) == (200, False)
    eventually(lambda: "rate_limited" in reasons(agent))
    eventually(lambda: "log.gap" in {each["type"] for each in agent.events()})


def test_a_factory_agents_call_is_stored_whole_past_the_limit(account, model):
    agent = factory_agent(account, model)
    limit(account, events=0.1)
    with chat(agent, account.key) as line:
        for words in ("One.", "Two.", "Three."):
            assert line.say(words) == "Hello."

    said = [turn["text"] for turn in agent.graded()["transcript"]]
    assert said[-6:] == ["One.", "Hello.", "Two.", "Hello.", "Three.", "Hello."]
    assert "log.gap" not in {each["type"] for each in agent.events()}


@contextmanager
def all_connections_taken(agent):
    """By large bodies that never come. Gives the refusal of one more webhook."""
    large = head("POST", urlsplit(agent.fields["webhook_url"]).path, f"Content-Length: {2**20}")
    with ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(connected(agent.server)).sendall(large)
            if not (response := agent.post(delivery(caller("Hello."), call_id="c2"))).is_success:
                break
        yield response


def test_an_account_that_holds_all_its_connections_shuts_out_only_itself(server, account):
    agent = account.agent()
    with all_connections_taken(agent) as refused:
        assert refused.status_code == 429 and "20 sockets and requests" in refused.text
        with pytest.raises(InvalidStatus) as denial, agent.stream("c2"):
            pass
        assert denial.value.response.status_code == 429 and denial.value.response.headers["Retry-After"]
        other = server.agent()
        other.send(delivery(caller("Hello."), padding="a" * 2**20))
        with other.stream("c2") as stream:
            assert stream.send(caller("Hello.")) == {"ack": 1}
    eventually(lambda: agent.post(delivery(caller("Hello."))).is_success)


def test_a_webhook_refused_unread_leaves_a_gap_in_the_agents_live_calls(account):
    agent = account.agent()
    agent.send(delivery(caller("Please book Thursday.")))
    with all_connections_taken(agent) as refused:
        assert refused.status_code == 429
    eventually(lambda: account.api.get("/v1/providers").is_success)
    eventually(lambda: "log.gap" in {each["type"] for each in agent.events("c1")})


def test_past_its_capacity_a_node_answers_503_and_keeps_all_that_it_acknowledged(server, account):
    agent = account.agent()
    with ThreadPoolExecutor(12) as pool, psycopg.connect(running_urls(server.data_dir)[0]) as stall:
        stall.execute("LOCK events IN EXCLUSIVE MODE")
        sent = {
            pool.submit(agent.post, delivery(caller("Hello."), call_id=f"c{each}")): each
            for each in range(12)
        }
        first = next(as_completed(sent)).result()
        stall.rollback()

    assert (first.status_code, first.headers["Retry-After"]) == (503, "1") and "capacity" in first.text
    acknowledged = {f"c{each}" for reply, each in sent.items() if reply.result().is_success}
    assert acknowledged <= {each["provider_call_id"] for each in agent.calls()}
    eventually(lambda: "overloaded" in reasons(agent))
    agent.send(delivery(caller("Hello again.")))


def test_no_dead_air_is_called_where_the_agents_words_were_refused(account):
    agent = account.agent(reflexes={"dead_air_seconds": 3})
    limit(account, events=0.1)
    eventually(lambda: agent.post(delivery(caller("Are you open?"))).is_success)
    assert agent.post(delivery(agent_says("We are", final=False))).status_code == 429
    control = new_account(account).agent(reflexes={"dead_air_seconds": 3})
    control.send(delivery(caller("Are you open?")))

    assert control.whispers()[0]["reason"] == "dead_air"
    assert agent.call()["whispers"] == []


def test_a_node_out_of_connections_closes_idle_ones_and_then_refuses(server):
    with ExitStack() as stack:
        for _ in range(70):
            idle = stack.enter_context(connected(server))
            idle.sendall(head("GET", "/healthz"))
            assert read_answer(idle)[0] == 200
        for _ in range(70):
            busy = stack.enter_context(connected(server))
            busy.sendall(b"GET /healthz HTTP/1.1\r\n")
            time.sleep(0.01)
        status, headers, problem = eventually(
            lambda: (each := answer_to(server, head("GET", "/healthz")))[0] != 200 and each
        )
        assert (status, headers["Retry-After"]) == (503, "1") and "60 connections" in problem["detail"]
    eventually(lambda: answer_to(server, head("GET", "/healthz"))[0] == 200)
