"""Runs as JUnit XML: a suite for each run, and a case for each supervised call."""

import re
from collections.abc import Callable, Mapping, Sequence
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from agent_factory.simulation.checking import Check
from control_plane.test_calls.views import CallResult, Pair, RunDetail, ScenarioResult

# Whether a baseline already had this failure, given the suite's name, the scenario's and the assertion.
IsKnown = Callable[[str, str, str], bool]

_NOT_XML = re.compile("[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(
    runs: Sequence[RunDetail],
    is_known: IsKnown = lambda *_: False,
    transcripts: Mapping[UUID, str] | None = None,
) -> bytes:
    root = Element("testsuites", name="sidecar test")
    for run in runs:
        suite = _child(root, "testsuite", name=run.name, timestamp=f"{run.created_at:%Y-%m-%dT%H:%M:%S}")
        properties = _child(suite, "properties")
        for name in ("id", "agent_id", "agent_version", "directive_version"):
            if (value := getattr(run, name)) is not None:
                _child(properties, "property", name=name, value=str(value))
        for scenario in run.scenarios:
            for pair in scenario.pairs:
                _add_case(suite, run, scenario, pair, is_known, transcripts or {})
        _count(suite)
    _count(root)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add_case(
    suite: Element,
    run: RunDetail,
    scenario: ScenarioResult,
    pair: Pair,
    is_known: IsKnown,
    transcripts: Mapping[UUID, str],
) -> None:
    call = pair.supervised
    name = scenario.name if run.repeats == 1 else f"{scenario.name} [{pair.repeat}]"
    case = _child(suite, "testcase", classname=run.name, name=name, time=f"{call.seconds if call else 0:.3f}")
    if call is None:
        _child(case, "error", message=f"the call was not played: {run.error or f'the run is {run.status}'}")
    elif call.outcome != "passed":
        unmet = [each for each in call.checks if each.status == call.outcome]
        new = [each for each in unmet if not is_known(run.name, scenario.name, each.assertion)]
        tag = "error" if call.outcome == "error" else "skipped" if unmet and not new else "failure"
        cause = call.error or "; ".join(each.assertion for each in new or unmet) or "the call was erased"
        message = f"fails in the baseline too: {cause}" if tag == "skipped" else cause
        _child(case, tag, "\n".join(map(_line, unmet)), message=message)
    arms = {"supervised": call, "unsupervised": pair.unsupervised}
    shown = [_account(arm, each, transcripts) for arm, each in arms.items() if each is not None]
    _child(case, "system-out", "\n\n".join(shown))


def _account(arm: str, call: CallResult, transcripts: Mapping[UUID, str]) -> str:
    lines = [f"{arm} call {call.call_id or '(erased)'}: {call.outcome}", call.error, *map(_line, call.checks)]
    return "\n".join(filter(None, [*lines, transcripts.get(call.call_id) if call.call_id else None]))


def _line(check: Check) -> str:
    return f"{check.status}: {check.assertion}: {check.detail}"


def _count(element: Element) -> None:
    cases = list(element.iter("testcase"))
    element.set("tests", str(len(cases)))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def _child(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    child = SubElement(parent, tag, {name: _NOT_XML.sub(" ", value) for name, value in attributes.items()})
    child.text = _NOT_XML.sub(" ", text)
    return child
