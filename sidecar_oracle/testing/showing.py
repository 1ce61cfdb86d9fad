"""Results as plain text."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from adapters.plain_text import counted, one_line
from control_plane.test_calls.plan import Arm
from control_plane.test_calls.views import CallResult, RunDetail, ScenarioResult
from sidecar_oracle.testing.verdict import Change, Results


def results_as_text(results: Results, *, has_baseline: bool, is_verbose: bool) -> str:
    lines = [line for run in results.runs for line in _run(run, results, is_verbose)]
    if has_baseline:
        lines += [f"regression: {_change(each)}" for each in results.regressions]
        lines += [f"improved: {_change(each)}" for each in results.improvements]
    causes = [counted(len(results.regressions), "regression" if has_baseline else "failed assertion")]
    if results.known_failures:
        causes.append(counted(len(results.known_failures), "known failure"))
    if results.outcome == "error":
        causes.append("but not every call could be played and checked")
    return "\n".join([*lines, f"{results.outcome.upper()}: {', '.join(causes)}"])


def _run(run: RunDetail, results: Results, is_verbose: bool) -> Iterator[str]:
    tried = f", directive {run.directive_version or 'given'}" if run.directive else ""
    yield one_line(f"{run.name}: {run.agent_name}{tried}, run {run.id}")
    for scenario in run.scenarios:
        yield f"  {_mark(run, scenario, results):<6} {one_line(scenario.name)}"
        for arm in run.counts:
            calls = list(scenario.calls(arm))
            yield f"         {arm:<13}{_figures(calls, run.repeats)}"
            yield from (f"           {line}" for line in _faults(calls))
            yield from (f"           {line}" for line in _transcripts(arm, calls, results, is_verbose))
    for arm, counts in run.counts.items():
        shown = ", ".join(f"{count} {name}" for name, count in counts if count or name == "passed")
        yield f"  {arm}: {shown}"
    if run.error:
        yield f"  error: {one_line(run.error)}"
    yield ""


def _mark(run: RunDetail, scenario: ScenarioResult, results: Results) -> str:
    outcomes = [call.outcome for call in scenario.calls("supervised")]
    if "error" in outcomes or len(outcomes) < run.repeats:
        return "ERROR"
    if "failed" not in outcomes:
        return "PASS"
    known, new = (
        any((each.suite, each.scenario) == (run.name, scenario.name) for each in changes)
        for changes in (results.known_failures, results.regressions)
    )
    return "KNOWN" if known and not new else "FAIL"


def _figures(calls: Sequence[CallResult], repeats: int) -> str:
    parts = [f"{sum(call.outcome == 'passed' for call in calls)} of {repeats} passed"]
    if scores := [call.deterministic_score for call in calls if call.deterministic_score is not None]:
        parts.append(f"score {fmean(scores):.2f}")
    if labels := [call.label for call in calls if call.label]:
        parts.append(f"judged {'/'.join(dict.fromkeys(labels))}")
    if whispers := sum(call.whispers for call in calls):
        parts.append(counted(whispers, "whisper"))
    return ", ".join(parts)


def _faults(calls: Sequence[CallResult]) -> list[str]:
    """Each once, however many repeats had it."""
    lines: dict[str, str] = {}
    for call in calls:
        if call.error:
            lines[call.error] = f"error: {call.error}"
        for check in call.checks:
            if check.status in ("failed", "error"):
                lines.setdefault(check.assertion, f"{check.status}: {check.assertion}: {check.detail}")
        for tool in call.unstubbed:
            lines[tool] = f"note: {tool} was called with no stub to answer, so it failed"
    return [one_line(line) for line in lines.values()]


def _transcripts(arm: Arm, calls: Sequence[CallResult], results: Results, is_verbose: bool) -> Iterator[str]:
    shown = (
        calls
        if is_verbose
        else [call for call in calls if arm == "supervised" and call.outcome == "failed"][:1]
    )
    for call in shown:
        if call.call_id in results.transcripts:
            yield f"call {call.call_id}"
            yield from (f"| {line}" for line in results.transcripts[call.call_id].splitlines())


def _change(change: Change) -> str:
    before = f"{change.baseline.failed} of {change.baseline.of} in" if change.baseline else "and is not in"
    now = f"failed {change.now.failed} of {change.now.of}"
    return one_line(f"{change.suite}: {change.scenario}: {change.assertion}: {now}, {before} the baseline")
