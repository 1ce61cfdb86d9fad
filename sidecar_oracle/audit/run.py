"""One run of `sidecar audit`, from paths to an exit status."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TextIO

from msgspec.structs import replace

from adapters.files import Problem
from adapters.plain_text import counted, one_line
from reducer.config import ToolDeclaration
from reducer.redaction import redact_text
from sidecar_oracle.audit.cases import Case, read_cases
from sidecar_oracle.audit.declarations import load_declarations
from sidecar_oracle.audit.exports import CsvRows, JsonLines
from sidecar_oracle.audit.progress import ReadingProgress
from sidecar_oracle.audit.scoring import AuditedCall, audit_call, events_of
from sidecar_oracle.audit.sources import cause_of, find_files, read_each, total_size
from sidecar_oracle.audit.summary import Summary

if TYPE_CHECKING:
    from sidecar_oracle.audit.rehearsal import Rehearsal

ALL_READ, BELOW_THRESHOLD, UNREADABLE, PIPE_CLOSED = 0, 1, 2, 141
MOST_PROBLEMS_BESIDE_A_TABLE = 20


class Output(Protocol):
    def add(self, call: AuditedCall) -> None: ...

    def close(self, problems: int) -> None: ...


_OUTPUTS: dict[str, Callable[[TextIO], Output]] = {"table": Summary, "json": JsonLines, "csv": CsvRows}


def run_audit(
    paths: Sequence[Path],
    *,
    format: str,
    tools: Path | None,
    has_tool_data: bool,
    fail_under: float | None,
    rehearsal: "Rehearsal | None" = None,
) -> int:
    try:
        declarations = load_declarations(tools) if tools else None
    except ValueError as error:
        tell(Problem(str(tools), None, str(error)))
        return UNREADABLE
    files = find_files(paths)
    settings = {file.absolute() for file in (tools, rehearsal and rehearsal.agent_file) if file}
    if settings and len(files) > 1:
        files = [file for file in files if isinstance(file, Problem) or file.absolute() not in settings]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if format == "table" else "utf-8", errors="replace")
    # Lines that scroll past on the terminal are progress enough, and a bar would tear them.
    progress = ReadingProgress(total_size(files), wanted=format == "table" or not sys.stdout.isatty())
    results = _audited(read_each(files, read_cases, progress.read), declarations, has_tool_data, rehearsal)
    try:
        return _report(results, format, progress, fail_under)
    except OSError as error:
        # Python flushes standard output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        tell(Problem("standard output", None, cause_of(error)))
        return UNREADABLE


def tell(problem: Problem) -> None:
    """Print a problem on standard error. Its cause can quote the file."""
    print(one_line(str(Problem(problem.file, problem.line, redact_text(problem.cause)))), file=sys.stderr)


def _audited(
    items: Iterator[Case | Problem],
    declared: tuple[ToolDeclaration, ...] | None,
    has_tool_data: bool,
    rehearsal: "Rehearsal | None",
) -> Iterator[AuditedCall | Problem]:
    for case in items:
        if isinstance(case, Problem):
            yield case
            continue
        item, settings, unwanted = case
        if declared is not None:
            settings = replace(settings, tools=declared)
        try:
            call = audit_call(item, settings, has_tool_data=has_tool_data)
            if unwanted is not None:
                call = replace(call, is_fixed=not unwanted.persists_in(call.report.findings))
            if rehearsal is not None:
                call = replace(call, oracle=rehearsal.play(events_of(item, settings, has_tool_data)))
            yield call
            if failures := [each.run for each in call.oracle or () if each.run.failure]:
                cause = f"{counted(len(failures), 'run')} of the oracle failed: {failures[0].detail}"
                yield Problem(item.file, item.line, f"call {item.id}: {cause}")
        except Exception as error:  # A fault of ours on one call must not lose the rest.
            cause = f"call {item.id} could not be scored, through a fault in Sidecar Oracle: {error!r}"
            yield Problem(item.file, item.line, cause)


def _report(
    results: Iterator[AuditedCall | Problem], format: str, progress: ReadingProgress, fail_under: float | None
) -> int:
    output = _OUTPUTS[format](sys.stdout)
    problems = untold = below = 0
    cases: list[tuple[str, bool]] = []
    with progress:
        for result in results:
            if isinstance(result, AuditedCall):
                output.add(result)
                below += fail_under is not None and result.report.score < fail_under
                if result.is_fixed is not None:
                    cases.append((result.file, result.is_fixed))
                progress.count_call()
                continue
            problems += 1
            if format == "table" and problems > MOST_PROBLEMS_BESIDE_A_TABLE:
                untold += 1
            else:
                tell(result)
    if untold:
        print(f"…and {untold:,} more; with --format json or csv, every problem is listed.", file=sys.stderr)
    output.close(problems)
    if below:
        print(f"{counted(below, 'call')} scored below {fail_under:g}.", file=sys.stderr)
    for file, is_fixed in cases:
        outcome = "passed: the false alarm is gone" if is_fixed else "FAILED: the false alarm is still raised"
        tell(Problem(file, None, f"test case {outcome}"))
    has_failed = below or not all(is_fixed for _, is_fixed in cases)
    return UNREADABLE if problems else BELOW_THRESHOLD if has_failed else ALL_READ
