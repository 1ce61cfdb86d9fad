from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import uuid4
from xml.etree import ElementTree

import pytest

from agent_factory.simulation.checking import Check
from control_plane.test_calls.junit import junit_xml
from control_plane.test_calls.plan import Slot
from control_plane.test_calls.views import CallResult, run_detail
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.testing.showing import results_as_text
from sidecar_oracle.testing.verdict import check_comparable, compare, read_baseline

STATUSES = {".": "passed", "F": "failed", "E": "error"}


def run(supervised, unsupervised="", assertion="says: hi", name="Suite"):
    """A letter for each repeat of one scenario. A space is a call that was not played."""
    results = {
        Slot(0, repeat, arm): CallResult(
            outcome=STATUSES[letter],
            checks=[Check(assertion=assertion, status=STATUSES[letter], detail="\x1b[2J<&")],
        )
        for arm, letters in (("supervised", supervised), ("unsupervised", unsupervised))
        for repeat, letter in enumerate(letters, 1)
        if letter != " "
    }
    outline = dict.fromkeys(("directive", "directive_version")) | {
        "name": name,
        "target": "prompt",
        "agent_name": "\x1b]0;a",
        "agent_version": 1,
        "paired": bool(unsupervised),
        "repeats": len(supervised),
        "scenarios": [{"name": "One\x9b", "persona": None, "goal": None, "caller": "script"}],
    }
    row = SimpleNamespace(
        id=uuid4(),
        agent_id=uuid4(),
        status="finished",
        error=None,
        outline=outline,
        tally={str(slot): result.outcome for slot, result in results.items()},
        created_at=(now := datetime.now(UTC)),
        finished_at=now,
    )
    return run_detail(row, results)


@pytest.mark.parametrize(
    ("now", "baseline", "outcome"),
    [
        (run("..", "FE"), None, "passed"),
        (run(".F"), None, "failed"),
        (run("FE"), None, "error"),
        (run(". "), None, "error"),
        (run("F"), run("."), "failed"),
        (run("F"), run("F"), "passed"),
        (run("F.F."), run(".F"), "passed"),
        (run("FF."), run(".F"), "failed"),
        (run("F"), run(".", "F"), "failed"),
        (run("F"), run("E"), "failed"),
        (run("E"), run("E"), "error"),
        (run("F"), run("F", assertion="says: bye"), "failed"),
    ],
)
def test_only_what_is_worse_than_the_baseline_fails(now, baseline, outcome):
    assert compare([now], [baseline] if baseline else []).outcome == outcome


@pytest.mark.parametrize(("baseline", "tag", "mark"), [("F", "skipped", "KNOWN"), (".", "failure", "FAIL")])
def test_junit_and_the_text_agree_with_the_verdict(baseline, tag, mark):
    results = compare([run("F")], [run(baseline)])
    case = ElementTree.fromstring(junit_xml(results.runs, results.is_known)).find(".//testcase")
    assert [child.tag for child in case] == [tag, "system-out"]
    text = results_as_text(results, has_baseline=True, is_verbose=False)
    assert f"  {mark} " in text
    assert all(line.isprintable() for line in (text + results.as_json()).split("\n"))


def test_an_improvement_is_shown():
    text = results_as_text(compare([run("..")], [run("F.")]), has_baseline=True, is_verbose=False)
    assert "improved: Suite: One : says: hi: failed 0 of 2, 1 of 2 in the baseline" in text


def test_a_baseline_is_saved_results_or_one_run(tmp_path):
    results, path = compare([run("F")], []), tmp_path / "baseline.json"
    for text, encoding in ((results.as_json(), "utf-16"), (results.runs[0].model_dump_json(), "utf-8")):
        path.write_text(text, encoding)
        assert read_baseline(path) == results.runs
    path.write_text("[]")
    with pytest.raises(StartupError, match="not the results"):
        read_baseline(path)
    with pytest.raises(StartupError, match="of other suites: 'Suite'"):
        check_comparable(results.runs, ["Another"])
