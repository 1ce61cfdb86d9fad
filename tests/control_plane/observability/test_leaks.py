"""Real traffic and real failures at DEBUG. Whatever is private holds a marker, which is then searched for."""

import os
import signal
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import openai
import pytest

from tests.support.calls import agent_says, called, caller, delivery, ended, returned
from tests.support.chats import UPSTREAM_KEY, Proxied, user
from tests.support.model_server import error
from tests.support.observed import METRICS_TOKEN, Scrape, log_lines, spans_at
from tests.support.server import API_KEY
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

MARK = "xyzzy"
NUMBER = "2025550147"
SPEECH = f"My {MARK} rash is back, call me on {NUMBER}."
CALL = f"{MARK}-call"


def talk(*more, call_id=CALL, **fields):
    started = {"type": "call.started", "caller_number": f"+1{NUMBER}"}
    tool = (called(arguments={"name": MARK}), returned({"ok": False, "error": f"{MARK} is not insured"}))
    return delivery(started, caller(SPEECH), *tool, *more, call_id=call_id, **fields)


def logged(server, words, **fields):
    def lines():
        return [
            line for line in log_lines(server) if words in line["message"] and fields.items() <= line.items()
        ]

    return eventually(lines)[0]


def bad_input(server, agent):
    headers = {
        "Authorization": f"Bearer {MARK}",
        "Cookie": MARK,
        "User-Agent": MARK,
        "tracestate": f"a={MARK}",
    }
    headers |= {"traceparent": f"00-{'2' * 32}-{'3' * 16}-01", "baggage": f"a={MARK}"}
    for body in (SPEECH.encode(), delivery({"type": MARK}, {"type": "speech", "role": MARK}, call_id=CALL)):
        assert agent.post(body, headers=headers).status_code == 400
    for path in (
        f"/{MARK}",
        f"/v1/calls?q={MARK}",
        f"/v1/hooks/{agent.id}/{MARK}",
        f"/console/sign-in/{MARK}",
    ):
        server.http.get(path, headers=headers)
        server.api.post(path, content=SPEECH)
    assert server.api.post("/v1/agents", json={"name": MARK, "provider": MARK}).status_code == 422
    with agent.stream(CALL) as stream:
        assert "error" in stream.send({"events": MARK})
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port)) as raw:
        raw.sendall(f"{SPEECH}\r\n\r\n".encode())
        assert b"400" in raw.recv(100)
    logged(server, "Invalid HTTP request")


def failing_peers(server, agent, vendor):
    vendor.answer = lambda request: (500, {"error": SPEECH})
    agent.send(talk(control_url=f"{vendor.url}/{MARK}?key={MARK}"))
    assert agent.whispers(CALL)[0]["status"] == "failed"

    # A header that is not valid HTTP, which aiohttp's error quotes.
    vendor.answer = lambda request: (200, {}, {SPEECH: request.path})
    relayed = server.agent(relay_url=f"{vendor.url}/{MARK}?key={MARK}")
    assert relayed.post(talk({"type": "speech", "role": MARK})).status_code == 502
    logged(server, "the relay for agent", agent_id=relayed.id)
    logged(server, "relayed but not stored", agent_id=relayed.id)

    proxied = Proxied(server, server.model)
    with pytest.raises(openai.APIError):
        proxied.say([user(SPEECH)], call_id=CALL)
    return [relayed, proxied.agent]


def failing_model(server):
    agent = server.agent(objective=f"Cure the {MARK}")
    agent.send(delivery(caller(SPEECH), agent_says(f"Sorry about the {MARK}."), ended()))
    eventually(lambda: Scrape(server)("model_calls_total", role="judge", outcome="error"), timeout=150)
    return agent


def failing_database(server, agent):
    """Postgres's complaint quotes the row."""
    server.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " IF NEW.data::text LIKE '%refused-row%' OR NEW.type LIKE '%graded%' THEN"
        f" RAISE check_violation USING MESSAGE = '{MARK}' || NEW.data::text, DETAIL = NEW::text; END IF;"
        " RETURN NEW; END $$;"
        "CREATE TRIGGER refuse BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    call_id = agent.call(CALL)["id"]
    assert agent.post(delivery(caller(f"{SPEECH} refused-row"), call_id=CALL)).status_code == 500
    in_the_api = logged(server, "", error="CheckViolation", call_id=call_id, agent_id=agent.id)
    assert "SQLSTATE 23514" in in_the_api["stack"] and "account_id" in in_the_api
    eventually(
        lambda: [each for each in spans_at(server.collector) if each["trace"] == in_the_api["trace_id"]]
    )

    agent.send(delivery(ended(), call_id=CALL))
    in_a_worker = logged(server, "grade of", error="CheckViolation", call_id=call_id, agent_id=agent.id)
    assert in_a_worker["pid"] != in_the_api["pid"]
    eventually(lambda: Scrape(server)("jobs_total", kind="grade", outcome="failed"))


def stalled_database(server, agent):
    backends = [pid for (pid,) in server.sql("SELECT pid FROM pg_stat_activity WHERE datname IS NOT NULL")]
    [pid_file] = server.data_dir.glob("postgres/*/postmaster.pid")
    backends.append(int(pid_file.read_text().split()[0]))

    def send_all(number):
        for pid in backends:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    send_all(signal.SIGSTOP)
    try:
        assert agent.post(talk(call_id=f"{CALL}-2")).status_code == 503
        scraped = Scrape(server)
    finally:
        send_all(signal.SIGCONT)
    assert scraped.series("database_up")[0].value == 0 and scraped("requests_total", status="503") >= 1


def test_nothing_private_reaches_the_log_the_metrics_or_the_spans(watched, vendor):
    watched.model.answer = lambda request: error(500, f"Cannot serve {SPEECH} with {request.headers}")
    agent = watched.agent(name=MARK)
    bad_input(watched, agent)
    agents = [agent, *failing_peers(watched, agent, vendor), failing_model(watched)]
    failing_database(watched, agent)
    assert MARK in watched.stored_text() and NUMBER in watched.stored_text()
    stalled_database(watched, agent)
    eventually(lambda: Scrape(watched)("database_up"))
    metrics = Scrape(watched)
    assert watched.stop() == 0

    tokens = [
        url.rpartition("/")[2] for each in agents for name, url in each.fields.items() if "/v1/" in str(url)
    ]
    assert len(tokens) >= 3 * len(agents)
    secret_key = (watched.data_dir / "secret.key").read_text().strip()
    seen = {
        "log": "\n".join(map(str, log_lines(watched))),
        "metrics": "\n".join(f"{each.name} {each.labels}" for each in metrics.samples),
        "spans": "".join(request.body.decode("latin-1") for request in watched.collector.requests),
        "servers' logs": "".join(file.read_text() for file in watched.data_dir.glob("*/server.log")),
    }
    for place, text in seen.items():
        for private in (MARK, NUMBER, API_KEY, UPSTREAM_KEY, METRICS_TOKEN, secret_key, *tokens):
            assert private not in text, f"the {place} hold {private}"
    assert agent.id not in seen["metrics"] and agent.id in seen["spans"]
