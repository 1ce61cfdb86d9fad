import json
import re
import signal
from pathlib import Path

import psutil
import pytest

from tests.support.calls import CLAIM, agent_says, delivery, ended, failed_booking
from tests.support.server import Server, sidecar
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples" / "calls"


def test_the_demo_plays_its_calls_and_exits(tmp_path):
    done = sidecar("demo", cwd=tmp_path, database_url="postgresql://ignored.invalid/real")
    assert (done.returncode, done.stderr) == (0, "")
    assert "scripted" in done.stdout
    assert re.search(r"confirmed in \d+ ms", " ".join(done.stdout.split()))
    assert re.findall(r"Score (\S+)", done.stdout)[:4] == ["0.40", "1.00", "0.85", "1.00"]
    assert "4242" not in done.stdout
    assert "/console/sign-in" not in done.stdout
    assert done.stdout.rstrip().endswith("sidecar demo --serve")
    factory_scene, _, loop_scene = done.stdout.partition("A factory agent")[2].partition("A scripted critic")
    assert "on deterministic_score: promoted" in loop_scene
    assert "next call begins with: [Supervisor note" in loop_scene
    assert re.findall(r"result +(\w+)", factory_scene) == ["failed", "succeeded"]
    assert re.findall(r"booked for (\w+)", factory_scene) == ["Monday"]


def test_serve_keeps_its_data_and_leaves_no_process_behind(tmp_path):
    # A user's own packages, with the names of ours.
    for name in ("adapters", "reducer"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    key = None
    for stop in (signal.SIGKILL, signal.SIGTERM):
        with Server(tmp_path, cwd=tmp_path, api_key=None) as server:
            printed = re.search(r"once: (\S+)", server.output)
            assert (printed is None) == (key is not None)
            key = key or printed[1]
            server.api = server.client(key)
            agent = server.agent()
            agent.send(failed_booking(), delivery(ended()))
            agent.graded()
            calls = server.api.get("/v1/calls").json()["data"]
            family = psutil.Process(server.process.pid).children(recursive=True)
            server.process.send_signal(stop)
            assert server.process.wait(40) == (0 if stop == signal.SIGTERM else -9)
        eventually(lambda family=family: not any(map(is_alive, family)))
    assert len(calls) == 2
    assert "Score 0.80" in server.run("replay", calls[1]["id"]).stdout


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def one_line_of(done):
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


def test_a_taken_port_or_folder_is_one_clear_line(server, tmp_path):
    port = server.url.rpartition(":")[2]
    assert "already in use" in one_line_of(server.run("serve", "--port", port, data_dir=tmp_path))
    assert "in use by another sidecar" in one_line_of(server.run("serve", "--port", 0))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"api_key": "short"}, "SIDECAR_API_KEY: must have at least 32 characters"),
        ({"allowed_hosts": "http://x/"}, "SIDECAR_ALLOWED_HOSTS"),
        ({"database_url": "mysql://user:hunter2@x"}, "SIDECAR_DATABASE_URL: must begin with postgresql://."),
        ({"database_url": "postgresql:///x?host=/nonexistent"}, "Cannot use the database"),
        ({}, "There is no database"),
    ],
)
def test_a_bad_setting_is_one_clear_line(tmp_path, settings, cause):
    assert cause in one_line_of(sidecar("api", "--port", 0, data_dir=tmp_path, **settings))


def test_replay_shows_what_the_api_shows_and_delivers_nothing(server, vendor):
    agent = server.agent()
    agent.send(failed_booking(control_url=vendor.url, call_id="replayed"))
    agent.whispers()
    agent.send(delivery(agent_says(f"{CLAIM} [bold]\x1b[2J"), ended(), call_id="replayed"))
    call = agent.graded()

    assert json.loads(server.run("replay", "replayed", "--json").stdout) == call
    shown = server.run("replay", call["id"]).stdout
    assert "[bold]" in shown
    assert "\x1b" not in shown
    assert len(vendor.requests) == 1
    assert "no call" in one_line_of(server.run("replay", "nonsense"))


def test_a_revoked_key_is_refused(server):
    client = server.client(server.run("keys", "create", "--name", "short-lived").stdout.strip())
    assert client.get("/v1/calls").status_code == 200
    [line] = [line for line in server.run("keys", "list").stdout.splitlines() if "short-lived" in line]
    server.run("keys", "revoke", line.split()[0])
    assert client.get("/v1/calls").status_code == 401


def test_import_scores_as_audit_does_and_a_repeat_changes_nothing(server):
    agent = server.agent(name="History")
    audited = [
        json.loads(line) for line in sidecar("audit", EXAMPLES, "--format", "json").stdout.splitlines()
    ]

    assert f"Imported {len(audited)} calls" in server.run("import", EXAMPLES, "--agent", "History").stdout
    again = server.run("import", EXAMPLES, "missing.json", "--agent", agent.id)
    assert (again.returncode, "Imported 0 calls" in again.stdout, "missing.json" in again.stderr) == (
        2,
        True,
        True,
    )
    scores = {call["provider_call_id"]: call["score"] for call in agent.calls()}
    assert scores == {call["call"]: call["score"] for call in audited}


def test_doctor_passes_a_healthy_deployment_and_names_a_fault(server):
    assert server.run("doctor").returncode == 0
    ill = server.run("doctor", redis_url="unix:///nonexistent")
    assert (ill.returncode, "Redis does not answer" in ill.stdout) == (1, True)


def test_the_secret_key_can_be_changed_and_a_wrong_one_is_refused(tmp_path):
    def keys(**settings):
        return sidecar("keys", "list", data_dir=tmp_path, api_key=None, **settings)

    first, second = "1" * 32, "2" * 32
    assert keys().returncode == keys(secret_key=first).returncode == 0
    assert "another key" in one_line_of(keys(secret_key=second))
    assert keys(secret_key=second, previous_secret_key=first).returncode == 0
    assert "another key" in one_line_of(keys(secret_key=first))
