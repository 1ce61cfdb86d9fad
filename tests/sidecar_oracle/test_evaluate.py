import gzip
import json
import os

import pytest
from typer.testing import CliRunner

from sidecar_oracle.cli import app
from tests.support.model_server import ModelServer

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
