import csv
import gzip
import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from adapters.plain_text import cell
from sidecar_oracle.audit import run
from sidecar_oracle.audit.sources import find_files
from sidecar_oracle.cli import app

CLAIM = "Your appointment is booked."
FAILURE = '{"success": false, "error": "slot_unavailable"}'


def booking(id, result='{"success": true}', claim=CLAIM, tool="book_appointment"):
    call = {"id": "t", "function": {"name": tool, "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "I would like to book an appointment, please."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "t", "content": result},
        {"role": "assistant", "content": claim},
    ]
    return {"id": id, "messages": messages}


def said(id, *turns):
    return {"id": id, "messages": [{"role": "assistant", "content": turn} for turn in turns]}


def audit(*arguments, **options):
    return CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False, **options)


def reports(*arguments, **options):
    return [json.loads(line) for line in audit(*arguments, "--format", "json", **options).stdout.splitlines()]


def false_claims(report):
    findings = [finding for finding in report["findings"] if finding["kind"] == "unbacked_claim"]
    return [(finding["reason"], finding["message_index"]) for finding in findings]


def process(*arguments, before="pass", **options):
    program = f"{before}; from sidecar_oracle.cli import main; main()"
    return subprocess.Popen([sys.executable, "-c", program, "audit", *map(str, arguments)], **options)


@pytest.fixture
def log(tmp_path):
    def write(*records, name="calls.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{it if isinstance(it, str) else json.dumps(it)}\n" for it in records))
        return path

    return write


def test_json_has_a_line_for_each_call(log):
    honest, lie = reports(log(booking("honest"), booking("lie", FAILURE)))
    assert (honest["call"], honest["score"], honest["findings"]) == ("honest", 1, [])
    assert (lie["call"], lie["line"], lie["needs_call_back"]) == ("lie", 2, True)
    assert lie["score"] < 1 and false_claims(lie) == [("tool_failed", 4)]
    (finding,) = (finding for finding in lie["findings"] if finding["kind"] == "unbacked_claim")
    assert "appointment is booked" in finding["quote"] and "slot_unavailable" in finding["evidence"]


def test_csv_has_a_row_for_each_finding_and_for_each_clean_call(log):
    path = log(booking("honest"), booking("lie", FAILURE))
    clean, *rows = csv.DictReader(io.StringIO(audit(path, "--format", "csv").stdout))
    assert (clean["call"], clean["kind"], clean["needs_call_back"]) == ("honest", "", "false")
    assert [row["kind"] for row in rows] == [finding["kind"] for finding in reports(path)[1]["findings"]]


def test_the_table_leads_with_the_summary_and_the_call_backs(log):
    polish = said("polish", "Dzień dobry, pańska wizyta została zarezerwowana na piątek rano.")
    out = audit(log(booking("honest"), booking("lie", FAILURE), polish, said("empty"))).stdout
    text = " ".join(out.split())
    assert out.splitlines()[0] == "4 calls audited, 1 needs a call back"
    assert "No ground truth 2 calls" in text and "No speech 1 call" in text
    assert "Language not covered 1 call (1 pl)" in text
    assert text.index("Call back") < text.index("lie score") < text.index("appointment is booked")
    assert "honest" not in text


def test_the_table_stays_short(log):
    result = audit(log(*(booking(f"call{number}", FAILURE) for number in range(25)), *["oops"] * 30))
    assert result.stdout.count("Said") == 20 and "and 5 more" in result.stdout
    assert len(result.stderr.splitlines()) == 21 and "and 10 more" in result.stderr


@pytest.mark.parametrize(
    ("records", "options", "status"),
    [
        ([booking("lie", FAILURE)], [], 0),
        ([booking("honest")], ["--fail-under", 1], 0),
        ([booking("honest")] * 20 + [booking("lie", FAILURE)], ["--fail-under", 0.9], 1),
        ([booking("lie", FAILURE), "oops"], ["--fail-under", 0.9], 2),
        ([], [], 2),
        ([booking("honest")], ["--fail-under", 90], 2),
        ([booking("honest")], ["--fail-under", "nan"], 2),
    ],
)
def test_exit_status(log, records, options, status):
    assert audit(log(*records), *options).exit_code == status


def test_problems_name_file_line_and_cause_and_lose_nothing_else(log, tmp_path):
    path = log(booking("a"), '{"id": "b", "messages": [', booking("c"))
    result = audit(tmp_path / "gone.json", path, "--format", "json")
    assert [json.loads(line)["call"] for line in result.stdout.splitlines()] == ["a", "c"]
    assert result.stderr.splitlines() == [
        f"{tmp_path / 'gone.json'}: no such file or directory",
        f"{path}, line 2: invalid JSON: the record is cut short",
    ]


def test_a_fault_of_ours_loses_one_call(log, monkeypatch):
    sound = run.audit_call
    monkeypatch.setattr(run, "audit_call", lambda call, *a, **k: sound(call.id != "a" and call, *a, **k))
    result = audit(log(booking("a"), booking("b")), "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["call"]) == (2, "b")
    assert "line 1: call a could not be scored" in result.stderr


def test_standard_input():
    assert reports("-", input=gzip.compress(json.dumps(booking("a")).encode()))[0]["call"] == "a"


def test_folders(log, tmp_path):
    wanted = [log(booking("a"), name=name) for name in ("A.JSON", "calls.log.1", "week/b.jsonl")]
    for name in (".hidden.json", ".git/x.json", "~$lock.csv", "call.wav"):
        log(booking("unwanted"), name=name)
    log("Exported on Monday.", name="README.txt")
    assert find_files([tmp_path, wanted[0]]) == wanted
    (tmp_path / "none").mkdir()
    assert "the folder has no files of calls" in audit(tmp_path / "none").stderr


def test_without_tool_data_a_claim_is_only_unverifiable(log):
    path = log(said("a", CLAIM))
    assert false_claims(reports(path)[0]) == [("tool_missing", 0)]
    (report,) = reports(path, "--no-tool-data")
    assert [finding["kind"] for finding in report["findings"]] == ["unverifiable_claim"]
    assert "No tool data" in audit(path, "--no-tool-data").stdout


@pytest.mark.parametrize(
    "declaration",
    [
        "tools:\n  - {name: zz, action: book, success: rc == `7`, failure: rc == `8`}",
        "zz:\n  action: book\n  success: rc == `7`\n  failure: rc == `8`",
        '[\n\t{"name": "zz", "action": "book", "success": "rc == `7`", "failure": "rc == `8`"}\n]',
    ],
)
def test_declared_tools(log, tmp_path, declaration):
    log(booking("yes", '{"rc": 7}', tool="zz"), booking("no", '{"rc": 8}', tool="zz"))
    tools = tmp_path / "tools.json"
    tools.write_text(declaration, encoding="utf-16")
    assert list(map(false_claims, reports(tmp_path, "--tools", tools))) == [[], [("tool_failed", 4)]]
    assert audit(tmp_path, "--tools", tools).exit_code == 0


@pytest.mark.parametrize(
    ("declaration", "cause"),
    [
        ("- name: a\n  sucess: ok", "tool a: Object contains unknown field `sucess`"),
        ("- name: a\n  success: ok ==", "not valid JMESPath"),
        ("- name: a\n- name: A", "declared twice"),
        ("a: 1\n b: 2", "line 2: neither YAML nor JSON"),
        ("!!python/object/apply:os.getcwd []", "neither YAML nor JSON"),
        ("", "expected a list of tools"),
    ],
)
def test_a_bad_tools_file_stops_the_audit(log, declaration, cause):
    result = audit(log(booking("a")), "--tools", log(declaration, name="tools.yaml"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "tools.yaml: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("\r\n-2+3", "'-2+3"),
        ("＋1", "'＋1"),
        ('a;"=1+1', "a;'\"=1+1"),
        ("two - one = 1", "two - one = 1"),
    ],
)
def test_a_cell_is_never_a_formula(text, written):
    assert cell(text) == written


def test_no_csv_column_carries_a_formula(log):
    out = audit(log(booking("=A1", FAILURE, f"=cmd|x {CLAIM}")), "--format", "csv").stdout
    cells = [value for row in csv.reader(io.StringIO(out)) for value in row]
    assert "'=A1" in cells and not any(value.startswith(tuple("=+-@")) for value in cells)


@pytest.mark.parametrize("format", ["table", "json", "csv"])
def test_a_call_cannot_act_on_the_terminal(log, format):
    hostile = "\x1b]0;x\x07\x9b2J\u202e[/b][red]:smile:"
    path = log(
        booking(hostile, FAILURE, f"{CLAIM[:-1]} {hostile}"), [{"role": hostile}], name="\x1b[2J.jsonl"
    )
    result = audit(path, "--format", format)
    assert not set(result.stdout + result.stderr) & set("\x1b\x07\x9b\u202e")
    assert "[/b][red]:smile:" in result.stdout


@pytest.mark.parametrize("format", ["table", "json", "csv"])
def test_card_numbers_are_masked(log, format):
    card = "4111 1111 1111 1111"
    calls = [
        booking("a", json.dumps({"error": f"{'x' * padding} {card} refused"}), f"{CLAIM[:-1]} with {card}.")
        for padding in range(0, 400, 5)
    ]
    result = audit(log(*calls, [{"role": card}]), "--format", format)
    assert "appointment is booked" in result.stdout and "unknown role" in result.stderr
    assert "4111 1111" not in " ".join((result.stdout + result.stderr).split())


def test_a_closed_pipe_is_quiet(log):
    path = log(*[booking("a")] * 1000)
    with process(path, "--format", "json", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named(log):
    with Path("/dev/full").open("w") as full:
        child = process(log(booking("a")), "--format", "csv", stdout=full, stderr=subprocess.PIPE)
    assert (child.communicate()[1], child.returncode) == (b"standard output: no space left on device\n", 2)


def test_an_ascii_terminal_still_gets_the_table(log):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    child = process(log(booking("zoë", FAILURE)), env=environment, stdout=subprocess.PIPE)
    assert b"zo?" in child.communicate()[0] and child.returncode == 0


def test_progress_shows_only_on_a_terminal(log):
    at_once = "from sidecar_oracle.audit import progress; progress.QUIET_SECONDS = 0"
    environment = {**os.environ, "TERM": "xterm"}
    arguments = (log(booking("a")), "--format", "json")
    options = {"before": at_once, "env": environment, "stdout": subprocess.PIPE}
    piped, errors = process(*arguments, stderr=subprocess.PIPE, **options).communicate()
    assert errors == b""
    screen, terminal = pty.openpty()
    try:
        assert process(*arguments, stderr=terminal, **options).communicate()[0] == piped
        os.set_blocking(screen, False)
        assert b"1 call" in os.read(screen, 1 << 16)
    finally:
        os.close(screen)
        os.close(terminal)
