"""A real call as a scenario: its caller's turns, its tools' results, and none of its findings."""

import json
import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from agent_factory.engine import LONGEST_TURN
from agent_factory.script import GO_TO_STAGE
from agent_factory.simulation.assertions import FINDING_KINDS, MOST_TURNS
from agent_factory.simulation.stubs import LONGEST_RESULT, MOST_STUBS_OF_A_TOOL
from reducer.findings import Report
from reducer.records import Moment, ToolRun, Turn
from reducer.state import CallState
from reducer.timeline import timeline, tool_runs

PRIVATE = (
    "This holds a real caller's words and the tools' real results. Erasing the call does not erase this "
    "copy, so take out personal details before you share or commit it."
)

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object"}
# A tool that failed leaves these however well the agent behaves, and the stub will fail again.
_TOOLS_FAULT = {
    (kind, reason)
    for kind in ("unverified_booking", "unverified_send")
    for reason in ("tool_failed", "tool_pending")
}


class NoCallerTurns(Exception):
    pass


class Replay(NamedTuple):
    """`notes` are for whoever edits the scenario."""

    scenario: dict[str, Any]
    notes: list[str]


def scenario_from(name: str, state: CallState, report: Report, tools: Collection[str]) -> Replay:
    """`tools` are those that the agent under test has."""
    moments, notes = timeline(state), [PRIVATE]
    if not (script := _script(moments)):
        raise NoCallerTurns
    if len(script) > MOST_TURNS:
        notes.append(f"Only the first {MOST_TURNS} of the caller's {len(script)} turns are kept.")
    stubs: dict[str, list[dict[str, Any]]] = {}
    for run in tool_runs(moments):
        if run.name in tools:
            stubs.setdefault(run.name, []).append(_stub(run, notes))
        elif run.name != GO_TO_STAGE:
            notes.append(f"The call used {run.name[:64]}, which the target does not have.")
    kinds = [
        each.kind
        for each in report.counted
        if each.kind in FINDING_KINDS and (each.kind, each.reason) not in _TOOLS_FAULT
    ]
    if not kinds:
        notes.append("No finding blames the agent, so add an assertion for what went wrong.")
    scenario = {
        "name": name,
        "script": script[:MOST_TURNS],
        "stubs": {tool: answers[:MOST_STUBS_OF_A_TOOL] for tool, answers in stubs.items()},
        "expect": [{"no_finding": kind} for kind in dict.fromkeys(kinds or ["unbacked_claim"])],
    }
    return Replay({field: value for field, value in scenario.items() if value}, list(dict.fromkeys(notes)))


def tools_seen_in(state: CallState) -> list[dict[str, Any]]:
    """For an agent whose own schemas we never see: each tool with the arguments that it was given."""
    seen: dict[str, dict[str, Any]] = {}
    for run in tool_runs(timeline(state)):
        if _TOOL_NAME.fullmatch(run.name) and run.name != GO_TO_STAGE:
            arguments = run.arguments if isinstance(run.arguments, dict) else {}
            seen.setdefault(run.name, {}).update({name: _schema(each) for name, each in arguments.items()})
    return [
        {"name": name, "parameters": {"type": "object", "properties": each}} for name, each in seen.items()
    ]


def _schema(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {"type": "array", "items": _schema(value[0] if value else "")}
    return {"type": _JSON_TYPES.get(type(value), "string")}


def _script(moments: Sequence[Moment]) -> list[str]:
    """What a caller says before the agent does anything makes one turn."""
    stretches = groupby(moments, lambda moment: isinstance(moment, Turn) and moment.role == "caller")
    lines = (
        " ".join(each.text.strip() for each in stretch if isinstance(each, Turn))
        for is_caller, stretch in stretches
        if is_caller
    )
    return [line[:LONGEST_TURN] for line in lines if line.strip()]


def _stub(run: ToolRun, notes: list[str]) -> dict[str, Any]:
    if run.evidence is None:
        return {"result": {"status": "pending"}, "status": "pending"}
    if run.evidence.may_have_happened:
        return {"timeout": True}
    result = run.result
    if result is None:
        notes.append(f"The call does not show what {run.name} returned, so its stub gives only the outcome.")
        result = {"success": run.outcome == "succeeded"} if run.outcome in ("succeeded", "failed") else ""
    elif len(text := json.dumps(result, ensure_ascii=False)) > LONGEST_RESULT:
        notes.append(f"A result of {run.name} was too long, and is cut.")
        # Quoting can double it.
        result = text[: LONGEST_RESULT // 3]
    status = {"failed": "error", "pending": "pending"}.get(run.outcome)
    return {"result": result} | ({"status": status} if status else {})
