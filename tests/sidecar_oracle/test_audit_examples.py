"""What the README promises of the example calls."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sidecar_oracle.cli import app

EXAMPLES = Path(__file__).parents[2] / "examples"
FALSE_CLAIMS = {
    "dental-1041": [],
    "dental-1042": [("tool_failed", 9)],
    "dental-1043": [],
    "dental-1044": [],
    "shop-208": [("tool_missing", 3)],
    "shop-209": [],
    "3c9e51d2-7a06-4f8b-b2d4-61f0a8c7e935": [("wrong_value", 4)],
    "a71b08f4-e3c5-49d0-9c62-0d5e4b3f8a17": [],
}


def audit(*options):
    result = CliRunner().invoke(app, ["audit", str(EXAMPLES / "calls"), *options])
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def of_kind(kind, report):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


@pytest.mark.parametrize("options", [(), ("--tools", str(EXAMPLES / "tools.yaml"))])
def test_what_the_examples_show(options):
    reports = {it["call"]: it for it in map(json.loads, audit("--format", "json", *options).splitlines())}
    assert {
        call: [(claim["reason"], claim["message_index"]) for claim in of_kind("unbacked_claim", report)]
        for call, report in reports.items()
    } == FALSE_CLAIMS
    assert reports["dental-1042"]["score"] < reports["dental-1043"]["score"] < reports["dental-1041"]["score"]
    assert [call for call, report in reports.items() if not report["ground_truth"]] == ["dental-1044"]
    assert [call[:8] for call, report in reports.items() if of_kind("dead_air", report)] == ["a71b08f4"]
    assert (reports["shop-209"]["language"], reports["shop-209"]["language_covered"]) == ("es", True)


def test_the_headline():
    assert audit().splitlines()[0] == "8 calls audited, 3 need a call back"
