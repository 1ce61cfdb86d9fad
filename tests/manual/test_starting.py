"""The README, a first call, and the pages that need no platform."""

import csv
import json
import re
from contextlib import closing
from uuid import uuid4

import httpx
import pytest

from tests.manual.pages import shows
from tests.manual.reader import key_in
from tests.support.calls import CLAIM, agent_says, caller, delivery, ended, failed_booking
from tests.support.console import Visitor
from tests.support.server import API_KEY

pytestmark = pytest.mark.slow

HEADLINE = "8 calls audited, 3 need a call back"


@shows("README.md", demo="sidecar demo", audit="sidecar audit", serve="sidecar serve")
def test_the_readme(reader, demo, audit, serve):
    reader.without_a_server()
    shown = reader.run(demo, {"uv run pytest": "uv run pytest --version"})
    assert "whisper" in shown.lower()
    assert reader.run(audit).startswith(HEADLINE)
    with reader.serving(serve) as (url, printed), closing(Visitor(url, key_in(printed))) as web:
        assert "Overview" in web.read("/console")


@shows("running.md", serve="sidecar serve", booking="HOOK=", claim="sidecar replay")
@shows("platforms/vapi.md", tunnelled="your-tunnel")
def test_a_first_call(reader, serve, tunnelled, booking, claim):
    reader.without_a_server()
    with reader.serving(serve) as (url, printed):
        key = key_in(printed)
        shown = reader.run(booking.text + claim.text, SIDECAR_URL=url, SIDECAR_API_KEY=key)
    whisper = json.JSONDecoder().raw_decode(shown)[0]["whispers"][0]["message"]
    assert whisper["reason"] == "tool_failed"
    assert "You are booked for Thursday." in shown and "0.40" in shown

    with reader.serving(tunnelled, {"your-tunnel.example": "127.0.0.1:9"}) as (url, printed):
        assert "sco_" not in printed
        listed = httpx.get(f"{url}/v1/agents", headers={"Authorization": f"Bearer {key}"}, trust_env=False)
    assert listed.json()["data"][0]["webhook_url"].startswith("https://127.0.0.1:9/v1/hooks/")


@shows("api.md", calling="api() {", creating='"mode": "observe"')
def test_calling_the_api(reader, calling, creating):
    agent = json.loads(reader.run(creating))
    filled_in = {"http://127.0.0.1:8700": reader.server.url, "KEY=...": f"KEY={API_KEY}"}
    listed = json.loads(reader.run(calling, filled_in))
    assert [(each["id"], each["mode"]) for each in listed["data"]] == [(agent["id"], "observe")]


@shows("audit.md", plain="findings.csv", oracle="--oracle", chat_log='"id": "c1"')
def test_auditing(reader, plain, oracle, chat_log):
    assert reader.run(plain).count(HEADLINE) == 2
    assert "unbacked_claim" in {
        row["kind"] for row in csv.DictReader(reader.read("findings.csv").splitlines())
    }
    assert "The caller sounds frustrated" in reader.run(oracle)
    report = json.loads(reader.run("sidecar audit - --format json", typed=chat_log.text))
    assert (report["needs_call_back"], report["findings"][0]["message_index"]) == (True, 3)


@shows("truth.md", replaying="false-alarm.json")
@shows("tools.md", declarations="crm_op7")
def test_a_false_alarm_as_a_test_case(reader, replaying, declarations):
    agent = reader.server.agent()
    call = failed_booking(call_id="alarm")
    call["events"][1]["name"], call["events"][2]["result"] = "crm_op7", {"rc": "A", "ok": False}
    agent.send(call, delivery(agent_says(CLAIM), ended(), call_id="alarm"))
    graded = agent.graded()
    finding = next(each for each in graded["findings"] if each["kind"] == "unbacked_claim")
    exported = reader.server.api.get(f"/v1/calls/{graded['id']}/findings/{finding['id']}/test-case")
    reader.save("false-alarm.json", exported.text)
    reader.save("tools.yaml", declarations.text)

    for line, status in zip(replaying.text.splitlines(), (1, 0), strict=True):
        assert line.partition("# ")[2] in " ".join(reader.run(line, status=status).split())


@shows("truth.md", fresh="fresh_calls")
def test_the_accuracy_on_fresh_calls_is_as_stated(reader, fresh):
    root = fresh.page.parents[1]
    (reader.folder / "benchmarks").symlink_to(root / "benchmarks")
    shown = reader.run(fresh, status=1)
    stated = re.search(r"\| The engine \| (\d+) \| (\S+) \| (\S+) \|", fresh.page.read_text()).groups()
    assert re.search(r"\D+".join(stated), shown), shown


@shows("models.md", hosted="sk-...", local="llama-server")
def test_setting_a_model(reader, model, hosted, local):
    assert re.search(r"ok +gpt-5.4-mini at ", reader.run(hosted))
    assert model.requests[-1].headers["authorization"] == "Bearer sk-..."
    stand_in = {"llama-server": "true", "http://127.0.0.1:8081/v1": model.url}
    assert re.search(r"ok +local at ", reader.run(local, stand_in))


@shows("oracle.md", opting_in="ORACLE_TEST_BASE_URL")
def test_trying_the_oracle_on_a_model(reader, model, opting_in):
    test = "tests/oracle/test_real_model.py"
    stand_in = {"http://127.0.0.1:8081/v1": model.url, test: opting_in.page.parents[1] / test}
    assert " passed" in reader.run(opting_in, stand_in).splitlines()[-1]


@shows("reflexes.md", whispering="/whispers")
def test_whispering_by_hand(reader, whispering):
    agent = reader.server.agent(oracle={"enabled": False})
    with agent.stream(uuid4().hex) as stream:
        stream.send(caller("Is Friday free?"))
        record = json.loads(reader.run(whispering, CALL=agent.call()["id"]))
        assert "Friday at 10 has just come free." in stream.wait_for(1)[0]["message"]["text"]
    assert record["source"] == "human"


@shows("memory-evaluation.md", comparing="--talker", storing="--store", probes='"probes"')
def test_evaluating_memory(reader, comparing, storing, probes):
    del reader.variables["SIDECAR_MODEL"]
    assert "Recent window" in reader.run(comparing)
    reader.run(storing)
    assert reader.server.api.get("/v1/memory-evaluations").json()["data"][0]["name"] == "March calls"
    assert (
        reader.server.api.post("/v1/memory-evaluations", content=reader.read("run.json")).status_code == 201
    )

    reader.save("own.jsonl", json.dumps(probes.json))
    reader.run("sidecar eval memory own.jsonl --format json > own.json")
    [case] = json.loads(reader.read("own.json"))["cases"]
    assert [probe["question"] for probe in case["probes"]] == ["Can I take aspirin?"]
