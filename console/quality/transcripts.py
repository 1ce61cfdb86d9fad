"""A call in brief, to be read beside a label or beside another call."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from control_plane.calls.views import WhisperView, whisper_view
from reducer.decisions import unmarked
from reducer.records import Called, ToolRun, Turn
from reducer.state import CallState
from reducer.timeline import timeline


@dataclass(frozen=True)
class Line:
    kind: Literal["turn", "tool", "whisper"]
    item: Turn | ToolRun | WhisperView


@dataclass(frozen=True)
class Transcript:
    lines: list[Line]
    left_out: int
    false_claims: frozenset[str | None]


def transcript_of(state: CallState, most: int, *, with_whispers: bool) -> Transcript:
    """Each whisper that was sent follows the tool or the turn that led to it."""
    moments = [
        Line("turn", each) if isinstance(each, Turn) else Line("tool", each.run)
        for each in timeline(state)
        # A tool is shown once, where it answered.
        if not (isinstance(each, Called) and each.run.returned)
    ]
    places: dict[object, int] = {(line.kind, line.item.id): at for at, line in enumerate(moments)}
    after: defaultdict[int, list[Line]] = defaultdict(list)
    for whisper in state.whispers_in_order() if with_whispers else ():
        if whisper.status in ("sent", "confirmed"):
            shown = whisper_view(whisper, state.report)
            causes = (places.get(("tool", shown.tool_call_id)), places.get(("turn", shown.turn_id)))
            usual = -1 if shown.kind == "preamble" else len(moments) - 1
            shown.text = unmarked(shown.text)
            after[max((at for at in causes if at is not None), default=usual)].append(Line("whisper", shown))
    lines = after[-1]
    for at, moment in enumerate(moments):
        lines += [moment, *after[at]]
    findings = state.report.counted if state.report else ()
    return Transcript(
        lines[:most],
        left_out=max(len(lines) - most, 0),
        false_claims=frozenset(each.turn_id for each in findings if each.kind == "unbacked_claim"),
    )
