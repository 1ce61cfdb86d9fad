"""Metrics and spans, as Prometheus and a collector get them from a real server."""

import re
import threading
from pathlib import Path
from uuid import uuid4

import pytest
from pydantic import ValidationError

from control_plane.observability import settings
from tests.support.calls import caller, delivery, ended, failed_booking
from tests.support.chats import SYSTEM, Proxied, booking, user
from tests.support.model_server import error
from tests.support.observed import METRICS_TOKEN, Scrape, log_lines, spans_at
from tests.support.oracle_answers import QUIET
from tests.support.waiting import eventually

PAGE = (Path(__file__).parents[3] / "docs" / "monitoring.md").read_text()
HOOK = "/v1/hooks/{agent_id}/{token}"
NO_TIMERS = {"reflexes": {"disabled": ["dead_air"]}}


def test_metrics_are_off_until_there_is_a_token(server):
    reply = server.api.get("/metrics")
    assert reply.status_code == 404 and "SIDECAR_METRICS_TOKEN" in reply.json()["detail"]


def test_traces_without_their_extra_are_refused(monkeypatch):
    def missing(name):
        raise settings.PackageNotFoundError(name)

    monkeypatch.setattr(settings, "version", missing)
    assert settings.ObservabilitySettings(traces=False).traces is False
    with pytest.raises(ValidationError, match=r"install sidecar-oracle\[traces\]"):
        settings.ObservabilitySettings(traces=True)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/metrics", "/metrics/node", "/metrics/shared"])
def test_only_the_operators_token_opens_them(watched, path):
    assert watched.http.get(path).status_code == 401
    assert watched.api.get(path).status_code == 401
    assert watched.http.get(path, headers={"Authorization": b"Bearer caf\xe9"}).status_code == 401
    assert watched.client(METRICS_TOKEN).get(path).status_code == 200
    assert watched.client(METRICS_TOKEN).get("/v1/agents").status_code == 401


@pytest.mark.slow
def test_a_call_is_counted_from_its_webhook_to_its_grade(watched, vendor):
    watched.model.answer = QUIET
    agent, before = watched.agent(**NO_TIMERS), Scrape(watched)

    def added(name, **labels):
        return Scrape(watched)(name, **labels) - before(name, **labels)

    vendor.answer = lambda request: (503 if len(vendor.requests) == 1 else 200, {})
    agent.send(failed_booking(control_url=vendor.url))
    agent.whispers()
    assert agent.post(b"{").status_code == 400
    assert added("live_calls") == 1
    assert added("requests_total", method="POST", route=HOOK, status="200") == 1
    assert added("requests_total", method="POST", route=HOOK, status="400") == 1
    assert added("request_seconds_count", route=HOOK) == 2
    assert added("refused_total", reason="malformed") == 1
    assert [added("whispers_total", source="reflex", status=each) for each in ("issued", "sent")] == [1, 1]
    assert added("whisper_seconds_count", source="reflex") == 1
    assert added("whisper_seconds_sum") >= 0.05, "the pause before the second try is part of it"

    eventually(lambda: added("model_calls_total", role="oracle", outcome="answered"))
    agent.send(delivery(ended()))
    agent.graded()
    eventually(lambda: added("jobs_total", kind="grade", outcome="done") == 1)
    eventually(lambda: added("events_stored_total") == len(agent.events()))
    assert added("live_calls") == 0
    assert added("commit_changes_sum") >= added("commit_seconds_count") >= 3
    assert added("model_tokens_total", role="oracle", direction="input") >= 100


@pytest.mark.slow
def test_a_failing_model_and_the_proxys_fallback_are_counted(watched):
    watched.model.answer = lambda request: error(400) if len(request.messages) != 4 else "Sorry."
    assert Proxied(watched, watched.model).say(booking()) == "Sorry."
    scraped = Scrape(watched)
    assert scraped("proxy_fallbacks_total", cause="upstream_refused") == 1
    assert scraped("model_calls_total", role="talker", outcome="error") == 1
    eventually(lambda: Scrape(watched)("model_calls_total", role="talker", outcome="answered") == 1)
    eventually(lambda: Scrape(watched)("model_calls_total", role="oracle", outcome="error"))
    watched.model.answer = QUIET


@pytest.mark.slow
def test_sockets_are_counted_while_they_are_open(watched):
    with watched.agent().stream("c1") as stream:
        stream.send(delivery(caller("Hello.")))
        assert Scrape(watched)("open_sockets") == 1
    eventually(lambda: Scrape(watched)("open_sockets") == 0)
    assert Scrape(watched)("requests_total", route="/v1/streams/{agent_id}/{token}", status="101") == 1


@pytest.mark.slow
def test_what_a_client_chooses_makes_no_new_series(watched):
    def series_after_strange_requests():
        word = uuid4().hex
        for path in (f"/{word}", f"/v1/calls/{word}", f"/console/{word}", f"/v1/hooks/{word}/{word}"):
            for method in ("GET", "POST", "PURGE"):
                watched.api.request(method, path)
        return {tuple(each.labels.values()) for each in Scrape(watched).series("requests_total")}

    assert series_after_strange_requests() == series_after_strange_requests()
    assert Scrape(watched)("requests_total", method="other", route="other") == 2


@pytest.mark.slow
def test_every_process_is_on_one_page_and_the_two_halves_share_nothing(watched):
    def roles(path):
        memory = Scrape(watched, path).series("process_resident_memory_bytes")
        assert all(each.value > 10 * 2**20 for each in memory)
        return sorted(each.labels["process"].partition("@")[0] for each in memory)

    assert roles("/metrics") == ["api", "live_worker", "worker"]
    assert (roles("/metrics/node"), roles("/metrics/shared")) == (["api"], ["live_worker", "worker"])
    assert Scrape(watched, "/metrics/node").series("live_calls") == []
    assert Scrape(watched)("event_loop_lag_seconds_count") > 0


@pytest.mark.slow
def test_the_backlog_is_as_old_as_its_event_and_the_manual_lists_every_metric(watched):
    agent = watched.agent(**NO_TIMERS)
    agent.send(delivery(caller("Hello.")))
    # No worker knows these kinds. The job is as if it had just been woken again.
    watched.sql("INSERT INTO work VALUES (%s, 'idle', 1, 0, now() + interval '1 hour')", agent.call()["id"])
    for hours in (-1, 1):
        due = "now() + make_interval(hours => %s)"
        watched.sql(
            f"INSERT INTO errands (kind, subject_id, due_at) VALUES ('late', %s, {due})", uuid4(), hours
        )
    scraped = Scrape(watched)
    watched.sql("DELETE FROM work WHERE kind = 'idle'; DELETE FROM errands WHERE kind = 'late'")
    assert scraped("backlog_jobs", kind="idle") == scraped("backlog_jobs", kind="late") == 1
    assert (
        0 < scraped("backlog_age_seconds", kind="idle") < 3600 <= scraped("backlog_age_seconds", kind="late")
    )

    served = set(re.findall(r"^# TYPE (sidecar_\w+)", scraped.text, re.MULTILINE))
    assert set(re.findall(r"^\| `(sidecar_\w+)`", PAGE, re.MULTILINE)) == served
    assert {name.removesuffix("_bucket") for name in re.findall(r"\bsidecar_\w+", PAGE)} == served


@pytest.mark.slow
def test_a_webhooks_spans_join_the_senders_trace(watched, vendor):
    agent, trace = watched.agent(**NO_TIMERS), uuid4().hex
    agent.post(failed_booking(control_url=vendor.url), headers={"traceparent": f"00-{trace}-{'1' * 16}-01"})
    agent.send(delivery(ended()))
    call_id = agent.graded()["id"]

    def span(name, **fields):
        wanted = {"name": name, "sidecar.call_id": call_id, **fields}.items()
        return eventually(
            lambda: next((each for each in spans_at(watched.collector) if wanted <= each.items()), 0)
        )

    request = span(f"POST {HOOK}", trace=trace)
    assert (request["parent"], request["http.response.status_code"]) == ("1" * 16, 200)
    assert (request["service.name"], request["sidecar.role"]) == ("sidecar-oracle", "api")
    span("commit", parent=request["id"])
    span("whisper", trace=trace)
    assert span("job grade")["sidecar.role"] == "worker"


@pytest.mark.slow
def test_a_collector_that_hangs_holds_up_neither_a_call_nor_a_stop(watched):
    released, heard = threading.Event(), len(watched.collector.requests)
    watched.collector.answer = lambda request: released.wait() and (200, b"")
    try:
        agent = watched.agent(**NO_TIMERS)
        watched.collector.wait_for(heard + 1)
        watched.model.answer = "Hello."
        assert Proxied(watched, watched.model).say([SYSTEM, user("Hi.")]) == "Hello."
        assert agent.send(failed_booking())["whispers"]
        assert watched.stop() == 0
    finally:
        released.set()
    assert not [line for line in log_lines(watched) if line["logger"] == "sidecar_oracle.logs"]
