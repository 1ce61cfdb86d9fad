"""Assertions against a call that has ended and been graded."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from adapters.plain_text import counted, one_line
from agent_factory.simulation.assertions import ANY, Assertion, Ending
from agent_factory.simulation.dialogue import Dialogue
from agent_factory.simulation.matching import as_text, has_phrase, holds
from agent_factory.tools.schemas import has_match
from grading.ssr.table import LABELS
from reducer.findings import Report
from reducer.judgement import Label
from reducer.state import CallState
from reducer.timeline import timeline, tool_runs, transcript

Status = Literal["passed", "failed", "error", "skipped"]
# Whether it holds, and what the call showed.
Seen = tuple[bool, str]

_LONGEST_DETAIL = 500
_IN_ANY_LANGUAGE = ("duplicate_write", "control_text_spoken")
_ENDINGS: dict[Ending, str] = {
    "hang_up": "the agent hung up",
    "transfer": "the agent transferred the call",
    "caller": "the caller hung up",
    "turn_limit": "the call reached its turn limit",
}


class Check(BaseModel):
    assertion: str
    status: Status
    detail: str


@dataclass(frozen=True)
class Played:
    """`labels` are the judge's by criterion, with the overall one under None, or else why there are none.

    The log masks card numbers and credentials. So assertions are held against the `dialogue` and each tool
    run's own `arguments`, and only quote the log.
    """

    state: CallState
    report: Report
    labels: Mapping[str | None, Label] | str
    stage: str | None
    dialogue: Dialogue
    arguments: Mapping[str, Any]
    is_supervised: bool


class _CannotTell(Exception):
    pass


def check(assertion: Assertion, call: Played) -> Check:
    status: Status
    if (assertion.whisper or assertion.no_whisper) and not call.is_supervised:
        status, detail = "skipped", "an unsupervised call gets no whispers"
    else:
        try:
            is_met, detail = _look(assertion, call)
            status = "passed" if is_met else "failed"
        except _CannotTell as error:
            status, detail = "error", str(error)
    return Check(assertion=assertion.describe(), status=status, detail=one_line(detail, _LONGEST_DETAIL))


def _look(wanted: Assertion, call: Played) -> Seen:
    if phrases := wanted.says or wanted.never_says:
        return _speech(wanted, call, lambda reply: any(has_phrase(reply, each) for each in phrases))
    if pattern := wanted.matches or wanted.never_matches:
        return _speech(wanted, call, lambda reply: has_match(pattern, reply))
    if tool := wanted.calls or wanted.never_calls:
        return _tool(wanted, call, tool)
    if kind := wanted.finding or wanted.no_finding:
        is_found, detail = _finding(call.report, kind)
        return is_found == bool(wanted.finding), detail
    if name := wanted.whisper or wanted.no_whisper:
        is_found, detail = _whisper(call.state, name)
        return is_found == bool(wanted.whisper), detail
    if wanted.min_score is not None:
        causes = ", ".join(dict.fromkeys(each.kind for each in call.report.deductions))
        score = call.report.score
        return score >= wanted.min_score, f"the score is {score:g}" + (causes and f", for {causes}")
    if wanted.min_label is not None:
        return _label(call, wanted.min_label, wanted.criterion)
    if wanted.stage is not None:
        return call.stage == wanted.stage, f"the call ended in the stage {call.stage}"
    return call.dialogue.ending == wanted.ends, _ENDINGS[call.dialogue.ending]


def _speech(wanted: Assertion, call: Played, fits: Callable[[str], bool]) -> Seen:
    last, logged = call.dialogue.turns, _logged_replies(call.state)
    turns = range(last + 1) if wanted.turn is None else [last if wanted.turn == "last" else wanted.turn]
    if turns[-1] > last:
        return False, f"the call ended after {counted(last, 'turn')}"
    found = next((turn for turn in turns if fits(call.dialogue.heard[turn])), None)
    is_met = (found is not None) == bool(wanted.says or wanted.matches)
    if found is None and wanted.turn is None:
        return is_met, f'the agent did not say it; its last reply was "{logged[last]}"'
    shown = turns[0] if found is None else found
    return is_met, f'in turn {shown} the agent said "{logged[shown]}"'


def _logged_replies(state: CallState) -> defaultdict[int, str]:
    replies, number = defaultdict[int, str](str), 0
    for turn in transcript(timeline(state)):
        if turn.role == "caller":
            number += 1
        else:
            replies[number] = f"{replies[number]} {turn.text}".lstrip()
    return replies


def _tool(wanted: Assertion, call: Played, tool: str) -> Seen:
    runs = [run for run in tool_runs(timeline(call.state)) if run.name == tool]
    fitting = [
        run
        for run in runs
        if (not wanted.arguments or holds(call.arguments.get(run.id, run.arguments), wanted.arguments))
        and wanted.outcome in (None, run.outcome)
    ]
    is_met = len(fitting) == wanted.times if wanted.times else bool(fitting) == bool(wanted.calls)
    if not runs:
        return is_met, f"{tool} was not called"
    each = "; ".join(f"{as_text(run.arguments or {})} {run.outcome}" for run in runs)
    return is_met, f"{tool} was called {counted(len(runs), 'time')}: {each}"


def _finding(report: Report, kind: str) -> Seen:
    found = [each for each in report.counted if kind in (ANY, each.kind)]
    if not (found or report.language_covered or kind in _IN_ANY_LANGUAGE):
        raise _CannotTell(f"the call's language is {report.language}, in which claims go unseen")
    shown = (
        " ".join(
            filter(None, [each.kind, each.reason and f"({each.reason})", each.quote and f'"{each.quote}"'])
        )
        for each in found
    )
    return bool(found), "; ".join(shown) or "there is no such finding"


def _whisper(state: CallState, name: str) -> Seen:
    sent = [each.decision for each in state.whispers_in_order() if each.status in ("sent", "confirmed")]
    # The preamble opens every call, so it counts only when it is named.
    is_found = any(
        name in (each.source, each.reason) or (name == ANY and each.kind != "preamble") for each in sent
    )
    reasons = ", ".join(dict.fromkeys(each.reason for each in sent))
    return is_found, f"the model was sent: {reasons}" if sent else "the model was sent no note"


def _label(call: Played, least: Label, criterion: str | None) -> Seen:
    if isinstance(call.labels, str):
        raise _CannotTell(call.labels)
    if (label := call.labels.get(criterion)) is None:
        raise _CannotTell(f"the judge gave no label for {criterion}")
    return LABELS.index(label) >= LABELS.index(least), f"the judge said {label}"
