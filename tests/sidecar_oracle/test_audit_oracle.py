import csv
import json

import pytest
from typer.testing import CliRunner

from inference.models import Models
from sidecar_oracle.cli import app
from tests.support.model_server import ModelServer, error
from tests.support.oracle_answers import ADVICE, QUIET, advising
from tests.support.server import sidecar

MESSAGES = [
    {"role": "user", "content": "I have rung three times. My card is 4242 4242 4242 4242."},
    {"role": "assistant", "content": "What day would you like?"},
    {"role": "user", "content": "Friday."},
    {"role": "assistant", "content": "Morning or afternoon?"},
    {"role": "user", "content": "Morning."},
]


@pytest.fixture
def calls(tmp_path):
    path = tmp_path / "calls.jsonl"
    path.write_text(json.dumps({"id": "c1", "messages": MESSAGES}))
    return path


@pytest.fixture
def model():
    with ModelServer(QUIET) as model:
        model.script(advising(), advising("=Refund them."))
        yield model


def test_json_has_every_run_and_the_model_gets_the_brief_but_no_card(calls, model, tmp_path):
    (tmp_path / "agent.json").write_text(
        '{"name": "A", "objective": "Book a visit.", "guardrails": "No prices."}'
    )
    options = ("--oracle", "--agent", tmp_path / "agent.json", "--guardrail", "Be brief.", "--format", "json")
    done = sidecar("audit", tmp_path, *options, **model.settings())
    assert done.returncode == 0, done.stderr
    assert [
        (run["message_index"], run["verdict"], run["whisper"]) for run in json.loads(done.stdout)["oracle"]
    ] == [
        (0, "issued", ADVICE),
        (2, "gated", None),
        (4, "quiet", None),
    ]
    prompt = model.requests[0].prompt
    assert "Book a visit." in prompt and "1. No prices.\n2. Be brief." in prompt
    assert "4242 4242" not in prompt and "Friday" not in prompt


def test_the_table_shows_whispers_and_what_the_gate_stopped(calls, model):
    shown = " ".join(sidecar("audit", calls, "--oracle", **model.settings()).stdout.split())
    assert "The oracle: 3 runs" in shown and "Stopped by the gate 1 (1 sensitive)" in shown
    assert "c1, message 0 The caller sounds frustrated." in shown and "Cost unknown" in shown


def test_csv_has_a_row_for_each_directive_and_a_failed_run_is_a_problem(calls, model):
    model.answer = error(401, "Bad key.")
    done = sidecar("audit", calls, "--oracle", "--format", "csv", **model.settings())
    assert [(row["kind"], row["quote"]) for row in csv.DictReader(done.stdout.splitlines())] == [
        ("oracle_issued", ADVICE),
        ("oracle_gated", "'=Refund them."),
        ("oracle_failed", ""),
    ]
    assert done.returncode == 2 and "1 run of the oracle failed" in done.stderr and "401" in done.stderr


def test_the_sdk_is_loaded_before_the_first_deadline_begins(calls, model, monkeypatch):
    steps = []

    def noting(name):
        real = getattr(Models, name)
        return lambda *arguments, **options: steps.append(name) or real(*arguments, **options)

    for name in ("_open", "ask"):
        monkeypatch.setattr(Models, name, noting(name))
    settings = {f"SIDECAR_{name.upper()}": value for name, value in model.settings().items()}
    CliRunner().invoke(app, ["audit", str(calls), "--oracle"], env=settings)
    assert steps[:2] == ["_open", "ask"]


def test_no_model_is_asked_without_the_flag(calls, model):
    done = sidecar("audit", calls, "--format", "json", **model.settings())
    assert "oracle" not in json.loads(done.stdout) and model.requests == []


@pytest.mark.parametrize(
    ("options", "cause"), [(["--oracle"], "SIDECAR_MODEL"), (["--objective", "x"], "need it")]
)
def test_what_is_missing_is_named(calls, options, cause):
    done = sidecar("audit", calls, *options)
    assert done.returncode == 2 and cause in done.stderr
