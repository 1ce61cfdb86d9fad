"""Deploying, monitoring, keys and stored data."""

import json
import re
import shutil

import pytest
import yaml

from tests.manual.pages import ROOT, shows
from tests.manual.reader import key_in
from tests.support.calls import caller, delivery, ended, failed_booking
from tests.support.server import API_KEY

pytestmark = pytest.mark.slow


@shows("deploying.md", starting="docker compose up")
def test_the_env_file_has_all_that_compose_requires(reader, starting):
    reader.run(starting, {"docker compose": "true", "sidecar.example.com": "127.0.0.1"})
    written = dict(line.split("=") for line in reader.read(".env").splitlines())
    assert set(re.findall(r"\$\{(\w+):\?", (ROOT / "compose.yaml").read_text())) == written.keys()
    assert (reader.folder / ".env").stat().st_mode & 0o077 == 0


@shows("monitoring.md", doctor="sidecar doctor", scraping="scrape_configs", alerts="SidecarDown")
def test_monitoring(reader, doctor, scraping, alerts):
    assert "Postgres" in reader.run(doctor)

    [job] = yaml.safe_load(scraping.text)["scrape_configs"]
    prometheus = reader.server.client(reader.server.settings["metrics_token"])
    served = set(re.findall(r"(?m)^# TYPE (\w+)", prometheus.get(job.get("metrics_path", "/metrics")).text))
    [group] = yaml.safe_load(alerts.text)["groups"]
    used = {name for rule in group["rules"] for name in re.findall(r"sidecar_\w+", rule["expr"])}
    assert {name.removesuffix("_bucket") for name in used} <= served


@shows("security.md", keys="keys create", token="/tokens/", data_key="encryption rotate", record="/v1/audit")
def test_security(reader, keys, token, data_key, record):
    key = key_in(reader.run(keys))
    assert reader.server.client(key).get("/v1/keys/current").json()["scope"] == "reviewer"

    agent = reader.server.agent()
    assert json.loads(reader.run(token, AGENT=agent.id))["pull_url"] != agent.fields["pull_url"]
    reader.run(data_key)
    assert reader.server.http.get(agent.fields["pull_url"], params={"call_id": "c1"}).status_code == 200

    agent.send(failed_booking())
    entries = json.loads(reader.run(record, CALL=agent.call()["id"]))["data"]
    assert "call.read" in [entry["action"] for entry in entries]


@pytest.mark.skipif(not shutil.which("psql"), reason="needs psql")
@shows("private-servers.md", connecting="psql -h")
def test_psql_reaches_the_private_database(reader, connecting):
    ours = {"~/.local/share/sidecar-oracle": reader.server.data_dir}
    assert "default" in reader.run(connecting, ours, typed="SELECT name FROM accounts;")


@shows("client.md", running="examples/client/")
def test_the_clients_example(reader, running):
    assert "agent: Sorry, I couldn't book that." in reader.run(running, {"KEY=...": f"KEY={API_KEY}"})


@shows("privacy.md", erasing="sidecar erase", exporting="sidecar export", backing_up="sidecar backup")
def test_erasing_exporting_and_backing_up(reader, erasing, exporting, backing_up):
    agent = reader.server.agent()
    for call_id, number in (("erased", "+14155550199"), ("kept", "+14155550198")):
        started = {"type": "call.started", "caller_number": number}
        agent.send(delivery(started, caller("Hello."), ended(), call_id=call_id))
    erased, kept = agent.graded("erased")["id"], agent.graded("kept")["id"]

    reader.run(erasing)
    assert "audited" in reader.run(exporting)
    transcripts = reader.read("export/transcripts.jsonl")
    assert kept in transcripts and erased not in transcripts

    reader.run(backing_up)
    assert "Hello." in reader.run(f"sidecar replay {kept} --data-dir restored")


@shows("failures.md", verifying="--verify", rebuilding="sidecar rebuild")
def test_verifying_and_rebuilding(reader, verifying, rebuilding):
    agent = reader.server.agent()
    agent.send(failed_booking(), delivery(ended()))
    call = agent.graded()["id"]
    reader.server.sql("UPDATE calls SET needs_call_back = true WHERE id = %s", call)
    assert call in reader.run(verifying, status=1, AGENT=agent.id, CALL=call)
    reader.run(rebuilding)
    reader.run(verifying, AGENT=agent.id, CALL=call)


@shows("limits.md", limiting="sidecar accounts")
def test_an_accounts_rate_limits(reader, limiting):
    assert re.search(r"default\b.*\b500\b", reader.run(limiting))


@shows("redaction.md", choosing="-X PATCH")
def test_choosing_what_is_masked(reader, choosing):
    agent = reader.server.agent()
    reader.run(choosing, AGENT=agent.id)
    agent.send(delivery(caller("My social security number is 078-05-1120.")))
    assert "1120" not in agent.call()["transcript"][0]["text"]
