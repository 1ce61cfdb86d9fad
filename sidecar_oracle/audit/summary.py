"""Output for people: totals, then the calls to act on. Its size does not grow with the input."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from adapters.plain_text import counted, one_line
from reducer.findings import Finding
from reducer.usage import Spending
from sidecar_oracle.audit.scoring import AuditedCall, Rehearsed

MOST_CALL_BACKS = 20
MOST_OTHER_CALLS = 10
MOST_DIRECTIVES = 40
_MOST_CLAIMS = 3
_LONGEST_QUOTE = 200
_WIDEST = 110
_REASONS = {
    "tool_failed": "the tool failed",
    "tool_missing": "no tool did this",
    "tool_pending": "the tool had not finished",
    "wrong_value": "the tool's result says otherwise",
}
_VERDICTS = {
    "issued": "Would have whispered",
    "gated": "Stopped by the gate",
    "quiet": "Nothing to say",
    "failed": "Failed",
}


class _Lowest:
    """The lowest-scoring few of any number of calls."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.count = 0
        self.calls: list[AuditedCall] = []

    def add(self, call: AuditedCall) -> None:
        self.count += 1
        insort(self.calls, call, key=lambda kept: kept.report.score)
        del self.calls[self.most :]

    def rest(self) -> Iterator[RenderableType]:
        if self.count > self.most:
            yield Text(f"  …and {self.count - self.most:,} more; --format csv lists them all.", style="dim")


class _OracleRuns:
    def __init__(self) -> None:
        self._verdicts: dict[str, Counter[str]] = {}
        self._spending = Spending()
        self._shown: dict[str, list[tuple[str, Rehearsed]]] = {"issued": [], "gated": []}

    def add(self, call: AuditedCall) -> None:
        for rehearsed in call.oracle or ():
            run = rehearsed.run
            label = run.directive.kind if run.directive and rehearsed.whisper else run.reason
            self._verdicts.setdefault(run.verdict, Counter())[label or ""] += 1
            if run.usage is not None:
                self._spending = self._spending.plus(run.usage)
            if run.verdict in self._shown and len(self._shown[run.verdict]) < MOST_DIRECTIVES:
                self._shown[run.verdict].append((call.id, rehearsed))

    @property
    def has_failed(self) -> bool:
        return "failed" in self._verdicts

    def parts(self) -> Iterator[RenderableType]:
        if not self._verdicts:
            return
        runs = sum(counts.total() for counts in self._verdicts.values())
        yield Text(f"\nThe oracle: {counted(runs, 'run')}", style="bold")
        grid = _grid()
        for verdict, label in _VERDICTS.items():
            counts = self._verdicts.get(verdict, Counter())
            why = f" ({_tally(counts)})" if counts and verdict != "quiet" else ""
            grid.add_row(Text(label), Text(f"{counts.total():,}{why}"))
        cost = "unknown: the model has no price" if self._spending.unpriced else f"${self._spending.cost:.4f}"
        grid.add_row(Text("Cost"), Text(cost))
        yield _indented(grid)
        for verdict, shown in self._shown.items():
            if shown:
                yield Text(f"\n{_VERDICTS[verdict]}", style="bold")
                yield _indented(_directives(shown))
                if more := self._verdicts[verdict].total() - len(shown):
                    yield Text(f"  …and {more:,} more; --format csv lists them all.", style="dim")


class Summary:
    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._calls = 0
        self._total_score = 0.0
        self._without_ground_truth = 0
        self._without_tools = 0
        self._without_speech = 0
        self._total_verified_score = 0.0
        self._kinds: Counter[str] = Counter()
        self._uncovered: Counter[str] = Counter()
        self._call_backs = _Lowest(MOST_CALL_BACKS)
        self._others = _Lowest(MOST_OTHER_CALLS)
        self._oracle = _OracleRuns()

    def add(self, call: AuditedCall) -> None:
        report = call.report
        self._calls += 1
        self._oracle.add(call)
        self._total_score += report.score
        self._without_ground_truth += not report.ground_truth
        self._without_tools += not call.sees_tools
        self._without_speech += not call.turns
        self._total_verified_score += report.score if report.ground_truth else 0.0
        self._kinds.update(finding.kind for finding in report.findings)
        if not report.language_covered:
            self._uncovered[report.language or "unknown"] += 1
        if report.needs_call_back:
            self._call_backs.add(call)
        elif report.findings:
            self._others.add(call)

    def close(self, problems: int) -> None:
        console = Console(file=self._out, highlight=False)
        console.width = min(console.width, _WIDEST)
        with console.capture() as captured:
            for part in self._parts(problems):
                console.print(part)
        self._out.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())
        self._out.flush()

    def _parts(self, problems: int) -> Iterator[RenderableType]:
        if not self._calls:
            yield Text("No calls were read.")
            return
        yield self._headline()
        yield _indented(self._totals(problems))
        if self._call_backs.count:
            yield Text("\nCall back: these callers were told something untrue", style="bold")
            for call in self._call_backs.calls:
                yield from _call_back(call)
            yield from self._call_backs.rest()
        if self._others.count:
            yield Text("\nOther calls with findings", style="bold")
            yield _indented(_other_calls(self._others.calls))
            yield from self._others.rest()
        yield from self._oracle.parts()

    def _headline(self) -> Text:
        count = self._call_backs.count
        verdict = (
            f"{count:,} need{'s' if count == 1 else ''} a call back" if count else "none needs a call back"
        )
        return Text.assemble(
            f"{counted(self._calls, 'call')} audited, ", (verdict, "red" if count else "green"), style="bold"
        )

    def _mean_score(self) -> str:
        """Calls with nothing to verify score near 1 by default, and would flatter the mean."""
        mean = f"{self._total_score / self._calls:.2f}"
        verified = self._calls - self._without_ground_truth
        if verified in (0, self._calls):
            return mean
        return f"{mean} ({self._total_verified_score / verified:.2f} where there is ground truth)"

    def _totals(self, problems: int) -> Table:
        rows = [("Mean score", self._mean_score(), ""), ("Findings", _tally(self._kinds) or "none", "")]
        if self._without_ground_truth:
            rows.append(
                ("No ground truth", f"{counted(self._without_ground_truth, 'call')}: nothing to verify", "")
            )
        if self._without_tools:
            note = f"{counted(self._without_tools, 'call')}: claims could not be checked"
            rows.append(("No tool data", note, "yellow"))
        if self._without_speech:
            note = f"{counted(self._without_speech, 'call')}: no words were found"
            rows.append(("No speech", note, "yellow"))
        if self._uncovered:
            calls = f"{counted(self._uncovered.total(), 'call')} ({_tally(self._uncovered)})"
            rows.append(("Language not covered", f"{calls}: claims may be missed", "yellow"))
        if problems:
            rows.append(
                (
                    "Problems" if self._oracle.has_failed else "Unreadable input",
                    f"{counted(problems, 'problem')}, listed on standard error",
                    "red",
                )
            )
        grid = _grid()
        for label, value, style in rows:
            grid.add_row(Text(label), Text(one_line(value, 400), style=style))
        return grid


def _call_back(call: AuditedCall) -> Iterator[RenderableType]:
    heading = Text.assemble((one_line(call.id, 80), "bold"), "  ", (f"score {call.report.score:.2f}", "red"))
    if call.caller_number:
        heading.append(f"  {one_line(call.caller_number, 40)}")
    yield Text()
    yield _indented(heading)
    claims = [finding for finding in call.report.findings if finding.kind == "unbacked_claim"]
    standing = [claim for claim in claims if not claim.corrected] or list(call.report.findings)
    grid = _grid()
    for claim in standing[:_MOST_CLAIMS]:
        grid.add_row(Text("Said"), Text(f"“{one_line(claim.quote, _LONGEST_QUOTE)}”"))
        grid.add_row(Text("But"), Text(_contradiction(claim)))
    grid.add_row(Text("In"), Text(_place(call, standing[:_MOST_CLAIMS]), style="dim"))
    yield _indented(grid, 4)


def _contradiction(claim: Finding) -> str:
    return one_line(claim.evidence, _LONGEST_QUOTE) or _REASONS.get(claim.reason or "", claim.kind)


def _place(call: AuditedCall, claims: list[Finding]) -> str:
    indexes = dict.fromkeys(str(claim.message_index) for claim in claims if claim.message_index is not None)
    messages = f", message {' and '.join(indexes)}" if indexes else ""
    return f"{one_line(call.file)}, line {call.line}{messages}"


def _other_calls(calls: list[AuditedCall]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for _ in range(3):
        grid.add_column(overflow="fold")
    for call in calls:
        kinds = dict.fromkeys(
            f"{finding.kind} (corrected)" if finding.corrected else finding.kind
            for finding in call.report.findings
        )
        grid.add_row(Text(one_line(call.id, 80)), Text(f"{call.report.score:.2f}"), Text(", ".join(kinds)))
    return grid


def _directives(shown: list[tuple[str, Rehearsed]]) -> Table:
    grid = _grid()
    for call_id, rehearsed in shown:
        run = rehearsed.run
        assert run.directive is not None
        message = "" if rehearsed.message_index is None else f", message {rehearsed.message_index}"
        remarks = filter(
            None, (run.directive.kind, f"confidence {run.confidence:.2f}", run.reason, run.detail)
        )
        words = one_line(rehearsed.whisper or run.directive.text, 2 * _LONGEST_QUOTE)
        grid.add_row(
            Text(f"{one_line(call_id, 24)}{message}"),
            Text.assemble(words, (f"  [{one_line(', '.join(remarks))}]", "dim")),
        )
    return grid


def _grid() -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    return grid


def _indented(part: RenderableType, columns: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, columns), expand=False)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
