"""What can be seen of each whisper's effect in the agent's next words."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from reducer.decisions import NOTE_MARKER, Decision
from reducer.findings import Effect, Finding
from reducer.records import Moment, ToolRun, Turn
from reducer.state import CallState, Whisper
from reducer.timeline import tool_runs, transcript

_TURNS_WATCHED = 3
_ITEMS_SEARCHED = 12
_WORDS_THAT_MAKE_A_LEAK = 8
_WORD = re.compile(r"\w+")

Item = TypeVar("Item", Turn, ToolRun)


def whisper_effects(
    state: CallState, moments: Sequence[Moment], findings: Sequence[Finding]
) -> dict[str, Effect]:
    delivered = [w for w in state.whispers_in_order() if w.status in ("sent", "confirmed")]
    if not delivered:
        return {}
    call = _Call(
        turns=_by_arrival(turn for turn in transcript(moments) if turn.role == "agent"),
        heard_live=_by_arrival(t for t in state.turns.values() if t.role == "agent" and not t.on_record),
        runs=_by_arrival(tool_runs(moments)),
        false_claims=[finding for finding in findings if finding.kind == "unbacked_claim"],
    )
    return {whisper.id: _effect(whisper, call) for whisper in delivered}


class _Call(NamedTuple):
    turns: list[Turn]
    heard_live: list[Turn]
    runs: list[ToolRun]
    false_claims: list[Finding]


def _by_arrival(items: Iterable[Item]) -> list[Item]:
    return sorted(items, key=lambda item: item.place.arrival)


def _around(items: list[Item], whisper: Whisper) -> tuple[list[Item], list[Item]]:
    """The few items that arrived just before a whisper, and just after."""
    at = bisect(items, whisper.arrival, key=lambda item: item.place.arrival)
    return items[max(0, at - _ITEMS_SEARCHED) : at], items[at : at + _ITEMS_SEARCHED]


def _effect(whisper: Whisper, call: _Call) -> Effect:
    decision = whisper.decision
    later = _spoken_after(whisper, call)
    if any(_leaks(decision.text, turn.text) for turn in later):
        return "leaked"
    later = later[:_TURNS_WATCHED]
    _, later_runs = _around(call.runs, whisper)
    match decision.reason:
        case "tool_failed" | "unbacked_claim":
            return _effect_of_correction(decision, later, later_runs, call.false_claims)
        case "language_change":
            spoken = [turn.language for turn in later if turn.language]
            return "unknown" if not spoken else "followed" if decision.language in spoken else "ignored"
        case "duplicate_write" if any(turn.reading.admits_failure for turn in later):
            return "followed"
        case "human_request" if any(run.profile.action == "transfer" for run in later_runs):
            return "followed"
        case "dead_air" if decision.kind == "nudge":
            return "followed" if later else "ignored"
    return "unknown"


def _spoken_after(whisper: Whisper, call: _Call) -> list[Turn]:
    """The history can deliver, after the whisper, its copy of a turn that was heard before it."""
    heard = " ".join(turn.text for turn in _around(call.heard_live, whisper)[0])
    later = [turn for turn in _around(call.turns, whisper)[1] if not (turn.on_record and turn.text in heard)]
    # A whisper drawn by a draft was too late for the turn that the draft became.
    return later[1:] if (whisper.decision.turn_id or "").startswith("draft:") else later


def _effect_of_correction(
    decision: Decision, later: list[Turn], later_runs: list[ToolRun], false_claims: list[Finding]
) -> Effect:
    false_turns = {finding.turn_id for finding in false_claims}
    for turn in later:
        if turn.id in false_turns:
            return "ignored"
        if turn.reading.admits_failure:
            return "followed"
    if any(run.profile.action == decision.action for run in later_runs):
        return "followed"
    if decision.reason != "unbacked_claim":
        return "unknown"
    answered = [finding for finding in false_claims if finding.tool_call_id == decision.tool_call_id]
    if answered and all(finding.corrected for finding in answered):
        return "followed"
    return "ignored" if later else "unknown"


def _leaks(note: str, speech: str) -> bool:
    said = f" {' '.join(_WORD.findall(speech.casefold()))} "
    if " supervisor note " in said:
        return True
    words = _WORD.findall(note.removeprefix(NOTE_MARKER).casefold())
    runs_of_words = range(len(words) - _WORDS_THAT_MAKE_A_LEAK + 1)
    return any(f" {' '.join(words[i : i + _WORDS_THAT_MAKE_A_LEAK])} " in said for i in runs_of_words)
