"""One call on a terminal: speech, tools and whispers in order, then the score."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from adapters.plain_text import one_line
from control_plane.calls.judgement_view import JudgementView
from grading.score import grade
from reducer.decisions import NOTE_MARKER
from reducer.events import Event, OracleRan
from reducer.findings import Report
from reducer.fold import fold_all
from reducer.judgement import Judging
from reducer.records import Called, Moment, Returned, Turn
from reducer.state import CallState, Whisper
from reducer.timeline import timeline

_OUTCOME_STYLES = {"succeeded": "green", "failed": "red"}
_LONGEST_DATA = 160


def show_call(console: Console, log: Sequence[Event]) -> None:
    """Fold and grade a log afresh, and say so if that differs from its stored report."""
    state = fold_all(log)
    report = grade(state)
    moments = timeline(state)
    whispers_after: dict[int, list[Whisper]] = defaultdict(list)
    for whisper in state.whispers_in_order():
        whispers_after[_anchor(state, whisper, moments, report)].append(whisper)
    began = min((moment.place.at for moment in moments if moment.place.at is not None), default=0.0)
    false_turns = {finding.turn_id for finding in report.counted if finding.kind == "unbacked_claim"}

    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim")
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for index in range(-1, len(moments)):
        if index >= 0:
            at = moments[index].place.at
            table.add_row("" if at is None else f"{at - began:.1f}s", *_moment(moments[index], false_turns))
        for whisper in whispers_after[index]:
            table.add_row("", Text(whisper.decision.kind, "magenta"), _whisper(whisper, report))
    for event in log:
        if isinstance(event, OracleRan) and event.run.verdict == "gated" and event.run.directive:
            proposed = f'"{one_line(event.run.directive.text)}"  [never sent: {event.run.reason}]'
            table.add_row("", Text("gated", "dim"), Text(proposed, "dim"))
    console.print(table)
    console.print()
    _show_report(console, report, is_final=state.ended)
    if (stored := state.report) and (stored.score, stored.findings) != (report.score, report.findings):
        console.print(
            f"The stored report differs: score {stored.score:.2f}, fold version {stored.fold_version}."
        )
    _show_judgement(console, state.judging)


def _anchor(state: CallState, whisper: Whisper, moments: Sequence[Moment], report: Report) -> int:
    """The index of the moment that drew a whisper. The platform's record may have replaced a live turn."""
    decision = whisper.decision
    turn_ids = [decision.turn_id] + [
        finding.turn_id
        for finding in report.findings
        if finding.kind == decision.reason and finding.tool_call_id == decision.tool_call_id
    ]
    turns = {moment.id: index for index, moment in enumerate(moments) if isinstance(moment, Turn)}
    for turn_id in turn_ids:
        if turn_id in turns:
            return turns[turn_id]
    if (replaced := state.turns.get(decision.turn_id or "")) is not None:
        for index in turns.values():
            turn = moments[index]
            if (
                isinstance(turn, Turn)
                and turn.place.arrival > replaced.place.arrival
                and replaced.text in turn.text
            ):
                return index
    earlier = [index for index, moment in enumerate(moments) if moment.place.arrival < whisper.arrival]
    return max(earlier, default=-1)


def _moment(moment: Moment, false_turns: set[str | None]) -> tuple[Text, Text]:
    match moment:
        case Called(run=run):
            arguments = "" if run.arguments is None else msgspec.json.encode(run.arguments).decode()
            return Text("tool", "yellow"), Text(one_line(f"{run.name} {arguments}", _LONGEST_DATA))
        case Returned(run=run):
            outcome = (run.outcome, _OUTCOME_STYLES.get(run.outcome, "yellow"))
            summary = one_line(run.evidence.summary if run.evidence else "", _LONGEST_DATA)
            return Text("result", "yellow"), Text.assemble(outcome, "  ", (summary, "dim"))
    words = Text(one_line(moment.text))
    if moment.id in false_turns:
        words.append("  ← not true", "bold red")
    return Text(moment.role, "cyan" if moment.role == "agent" else "blue"), words


def _whisper(whisper: Whisper, report: Report) -> Text:
    fate: str = whisper.status
    if whisper.sent_at is not None:
        fate += f" in {1000 * (whisper.sent_at - whisper.issued_at):.0f} ms"
    if whisper.detail:
        fate += f": {one_line(whisper.detail)}"
    if (effect := report.whisper_effects.get(whisper.id, "unknown")) != "unknown":
        fate += f", {effect}"
    words = one_line(whisper.decision.text.removeprefix(NOTE_MARKER))
    return Text.assemble((words, "magenta"), (f"  [{fate}]", "dim"))


def _show_report(console: Console, report: Report, *, is_final: bool) -> None:
    line = Text(f"Score {report.score:.2f}", "bold")
    for applies, remark in (
        (not is_final, "so far; the call is live"),
        (not report.ground_truth, "no ground truth: nothing to verify"),
        (not report.language_covered, "this language is not covered"),
        (report.needs_call_back, "the caller needs a call back"),
    ):
        if applies:
            line.append(f"  ({remark})", "not bold")
    console.print(line)
    points = {deduction.finding: deduction.points for deduction in report.deductions}
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right")
    table.add_column(overflow="fold")
    for index, finding in enumerate(report.findings):
        marks = [mark for mark in ("corrected", "dismissed") if getattr(finding, mark)]
        lines = [", ".join(filter(None, (finding.kind, finding.reason, *marks)))]
        lines += [f"said: {one_line(finding.quote)}"] if finding.quote else []
        lines += [f"evidence: {one_line(finding.evidence)}"] if finding.evidence else []
        table.add_row(f"-{points[index]:.2f}" if index in points else "", Text("\n".join(lines)))
    if report.findings:
        console.print(table)


def _show_judgement(console: Console, judging: Judging) -> None:
    if (judgement := JudgementView.of(judging)) is None:
        if judging.is_owed:
            cause = f"failed: {judging.failure.cause}" if judging.failure else "has not answered yet"
            console.print(Text(one_line(f"Ungraded: the judge {cause}")))
        return
    console.print(Text(f"Judged score {judgement.overall.score:.2f}, in place of the above", "bold"))
    for name, verdict in [("overall", judgement.overall), *judgement.criteria.items()]:
        person = verdict.overruling
        why = f"set by a person; the judge said {verdict.judge_label}" if person else verdict.reason
        console.print(Text("  " + one_line(f"{name}: {verdict.label} ({why})")))
