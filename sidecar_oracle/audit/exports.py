"""Output for programs, written as each call is scored."""

import csv
import json
from typing import TextIO

import msgspec

from adapters.plain_text import cell
from reducer.findings import Finding
from sidecar_oracle.audit.scoring import AuditedCall, Rehearsed

_CALL_COLUMNS = (
    "call",
    "score",
    "needs_call_back",
    "ground_truth",
    "sees_tools",
    "language",
    "language_covered",
    "file",
    "line",
)
_FINDING_COLUMNS = ("kind", "reason", "message_index", "quote", "evidence", "corrected")


class JsonLines:
    def __init__(self, out: TextIO) -> None:
        self._out = out

    def add(self, call: AuditedCall) -> None:
        fields = _fields(call)
        if call.is_fixed is not None:
            fields["test_case"] = "passed" if call.is_fixed else "failed"
        if call.oracle is not None:
            fields["oracle"] = [_run_fields(rehearsed) for rehearsed in call.oracle]
        self._out.write(json.dumps(msgspec.to_builtins(fields)) + "\n")

    def close(self, problems: int) -> None:
        self._out.flush()


class CsvRows:
    """A row for each finding and each run of the oracle that was not quiet, and one for a call with none."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._writer = csv.writer(out, lineterminator="\n")
        self._writer.writerow(_CALL_COLUMNS + _FINDING_COLUMNS)

    def add(self, call: AuditedCall) -> None:
        fields = _fields(call)
        start = [_written(fields[column]) for column in _CALL_COLUMNS]
        runs = [_as_finding(each) for each in call.oracle or () if each.run.verdict != "quiet"]
        for finding in (*call.report.findings, *runs) or (None,):
            self._writer.writerow(
                start + [_written(getattr(finding, name, None)) for name in _FINDING_COLUMNS]
            )

    def close(self, problems: int) -> None:
        self._out.flush()


def _fields(call: AuditedCall) -> dict[str, object]:
    report = call.report
    return {
        "call": call.id,
        "score": report.score,
        "findings": report.findings,
        "deductions": report.deductions,
        "needs_call_back": report.needs_call_back,
        "ground_truth": report.ground_truth,
        "turns": call.turns,
        "sees_tools": call.sees_tools,
        "language": report.language,
        "language_covered": report.language_covered,
        "file": call.file,
        "line": call.line,
        "format": call.format,
        "fold_version": report.fold_version,
    }


def _run_fields(rehearsed: Rehearsed) -> dict[str, object]:
    shown = ("verdict", "reason", "detail", "belief", "directive", "usage")
    return {"message_index": rehearsed.message_index, "whisper": rehearsed.whisper} | {
        name: getattr(rehearsed.run, name) for name in shown
    }


def _as_finding(rehearsed: Rehearsed) -> Finding:
    run = rehearsed.run
    return Finding(
        kind=f"oracle_{run.verdict}",
        reason=run.reason,
        message_index=rehearsed.message_index,
        quote=rehearsed.whisper or (run.directive.text if run.directive else ""),
        evidence=run.detail or "",
    )


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else cell(str(value))
