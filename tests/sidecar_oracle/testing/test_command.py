import json

import pytest

from tests.support.factory import factory_agent
from tests.support.model_server import MODEL, ModelServer, error, hang
from tests.support.server import sidecar

pytestmark = pytest.mark.slow

SCENARIOS = "scenarios:\n  - name: Greets\n    script: Hi\n    expect:\n      - says: hello\n"


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture
def suite(tmp_path, model):
    endpoint = json.dumps({"base_url": model.url, "model": MODEL})
    (path := tmp_path / "suite.yaml").write_text(f"target: {{prompt: Hi, endpoint: {endpoint}}}\n{SCENARIOS}")
    return path


def test_the_exit_status_tells_a_regression_from_a_known_failure_and_an_error(server, model, suite, tmp_path):
    model.answer = "Go \x1b[2Jaway."
    failed = server.run("test", suite, "--save", saved := tmp_path / "saved.json")
    assert failed.returncode == 1
    assert "| agent: Go [2Jaway." in failed.stdout and failed.stdout.endswith("FAILED: 1 failed assertion\n")
    run_id = json.loads(saved.read_text())["runs"][0]["id"]
    assert [server.run("test", suite, "--baseline", each).returncode for each in (saved, run_id)] == [0, 0]
    model.answer = error(503)
    broken = server.run("test", suite, "--baseline", saved, "--junit", junit := tmp_path / "junit.xml")
    assert (broken.returncode, "HTTP 503" in broken.stdout, 'errors="1"' in junit.read_text()) == (
        2,
        True,
        True,
    )


def test_the_servers_refusal_names_the_line(server, model, suite):
    factory_agent(server, model, name="Named in a suite")
    typo = "  - name: Typo\n    script: Hi\n    expect:\n      - never_calls: fax\n"
    suite.write_text(f"target: {{agent: Named in a suite}}\n{SCENARIOS}{typo}")
    refused = server.run("test", suite, "-k", "typo")
    assert (refused.returncode, "suite.yaml:10: scenarios.1.expect.0: unknown" in refused.stderr) == (2, True)
    assert server.run("test", suite, "-k", "greets").returncode == 0
    alone = server.run("test", suite, "--private")
    assert (alone.returncode, "needs a running server" in alone.stderr) == (2, True)


def test_a_suite_that_takes_too_long_is_cancelled(server, model, suite):
    model.answer = hang()
    done = server.run("test", suite, "--timeout", 1, "--format", "json")
    [run] = json.loads(done.stdout)["runs"]
    assert (done.returncode, server.api.get(f"/v1/test-runs/{run['id']}").json()["status"]) == (
        2,
        "cancelled",
    )


def test_with_no_server_a_temporary_one_is_used_and_removed(model, suite, tmp_path, monkeypatch):
    (scratch := tmp_path / "t").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    settings = {"data_dir": tmp_path / "data", "api_key": None, "database_url": "not a URL, and not used"}
    done = sidecar("test", suite, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (list(scratch.iterdir()), (tmp_path / "data").exists()) == ([], False)
    misconfigured = sidecar("test", suite, model_base_url="ftp://127.0.0.1", **settings)
    assert (misconfigured.returncode, "SIDECAR_MODEL_BASE_URL" in misconfigured.stderr) == (2, True)


def test_results_are_not_written_over_a_suite(server, suite):
    before = suite.read_text()
    done = server.run("test", "--junit", suite, suite)
    assert (done.returncode, suite.read_text()) == (2, before)


def test_odd_input_gets_its_own_cause(server, suite):
    suite.write_text(f"target: {{agent_file: {'a' * 300}}}\n{SCENARIOS}")
    assert "suite.yaml:1: target.agent_file: there is no file" in server.run("test", suite).stderr
    assert "not valid Unicode" in server.run("scenarios", "from-call", "\udcff").stderr
