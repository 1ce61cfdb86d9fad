import gzip
import json
import os
import tempfile

import pytest
from typer.testing import CliRunner

from sidecar_oracle.cli import app
from tests.support.model_server import ModelServer
from tests.support.server import API_KEY

MESSAGES = [
    {"role": role, "content": f"{role} says something about item {turn}."}
    for turn in range(30)
    for role in ("user", "assistant")
]
PROBE = {"kind": "ordinary", "question": "Which came first?", "must_contain": ["item 0."], "planted_at": 0}
PROBED = {"id": "p1", "messages": MESSAGES, "labels": {"probes": [PROBE]}}


@pytest.fixture
def evaluate(tmp_path):
    def run(lines, *options, **settings):
        file = tmp_path / "calls.jsonl.gz"
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        file.write_bytes(gzip.compress(text.encode()))
        environment = {name: None for name in os.environ if name.startswith("SIDECAR_")} | {
            f"SIDECAR_{name.upper()}": value
            for name, value in {"embedding_model": "none", **settings}.items()
        }
        arguments = ["eval", "memory", str(file), "--max-tokens", "150", "--turns-per-minute", "1", *options]
        return CliRunner().invoke(app, arguments, env=environment)

    return run


def test_a_files_own_probes_are_used(evaluate):
    result = evaluate([PROBED], "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["probes"], report["matching"]) == (0, 1, "lexical")
    assert [report["arms"][arm]["present"]["ordinary"]["value"] for arm in ("full", "window")] == [1, 0]


def test_facts_are_planted_in_other_calls_and_the_table_says_what_it_is(evaluate):
    result = evaluate([{"id": "mine", "messages": MESSAGES}])
    text = " ".join(result.stdout.split())
    assert "3 probes in 1 call" in text
    assert "Projection: US dollars" in text
    assert "Ledger: not measured" in text


def test_an_unknown_price_is_not_made_up(evaluate):
    assert "no price" in evaluate([PROBED], "--talker", "home-made").stdout


def test_a_bad_line_is_named_and_the_rest_is_measured(evaluate):
    astray = {**PROBED, "labels": {"probes": [{**PROBE, "planted_at": 999}]}}
    result = evaluate([PROBED, "{broken", astray], "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["calls"]) == (2, 1)
    assert "line 2" in result.stderr
    assert "line 3: a probe's planted_at" in result.stderr


def test_nothing_usable_is_an_error(evaluate):
    result = evaluate([{"messages": MESSAGES[:2]}])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no call to measure" in result.stderr


def test_a_model_never_sees_a_card_number_and_can_be_left_out(evaluate):
    call = {"messages": [{"role": "user", "content": "My card is 4111 1111 1111 1111."}, *MESSAGES[1:8]]}
    answer = {"entries": [], "reply": "No idea.", "remembers": False, "turn": 1, "quote": ""}
    with ModelServer(answer) as model:
        assert evaluate([call], "--no-model", **model.settings()).exit_code == 0
        assert model.requests == []
        result = evaluate([call], "--runs", "1", **model.settings())
    assert "The answer remembers it" in result.stdout
    assert any("My card is" in request.prompt for request in model.requests)
    assert not any("4111 1111" in request.prompt for request in model.requests)


def test_the_json_holds_what_each_arm_was_sent(evaluate):
    report = json.loads(evaluate([PROBED], "--format", "json").stdout)
    full, window, fading = (trial["sent"] for trial in report["trials"])
    assert report["cases"][0]["messages"] == MESSAGES
    assert full == [[0, 59]] and 0 < window[0][0] < window[0][1] == 59
    assert fading[0]["content"].startswith("Earlier in this call")


def test_a_run_is_stored_on_a_server(evaluate, server):
    options = ("--format", "json", "--store", "--name", "Nightly", "--url", server.url)
    result = evaluate([PROBED], *options, api_key=API_KEY)
    run_id = result.stderr.split(f"{server.url}/console/memory/evaluations/")[1].strip()
    stored = server.api.get(f"/v1/memory-evaluations/{run_id}").json()
    assert (result.exit_code, stored["name"], stored["report"]) == (0, "Nightly", json.loads(result.stdout))


def test_no_model_is_paid_for_if_the_server_will_not_take_the_run(evaluate, server):
    with ModelServer() as model:
        result = evaluate([PROBED], "--store", "--url", server.url, api_key="sco_wrong", **model.settings())
    assert (result.exit_code, model.requests) == (2, [])
    assert "unknown or revoked" in result.stderr


def test_a_run_that_the_server_refuses_is_not_lost(evaluate, server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options = ("--store", "--url", server.url, "--max-tokens", str(10**13))
    result = evaluate([PROBED], *options, api_key=API_KEY)
    [kept] = tmp_path.glob("memory-evaluation-*.json")
    assert (result.exit_code, json.loads(kept.read_text())["probes"]) == (2, 1)
    assert "was not stored" in result.stderr and str(kept) in result.stderr
