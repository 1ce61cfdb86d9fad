"""What can be seen of each whisper's effect in the agent's next words."""

import re
from collections.abc import Sequence

from reducer.decisions import NOTE_MARKER, Decision
from reducer.findings import Effect, Finding
from reducer.records import Moment, ToolRun, Turn
from reducer.state import CallState, Whisper
from reducer.timeline import tool_runs, transcript

_TURNS_WATCHED = 3
_WORDS_THAT_MAKE_A_LEAK = 8
_WORD = re.compile(r"\w+")


def whisper_effects(
    state: CallState, moments: Sequence[Moment], findings: Sequence[Finding]
) -> dict[str, Effect]:
    delivered = [w for w in state.whispers_in_order() if w.status in ("sent", "confirmed")]
    if not delivered:
        return {}
    turns = [turn for turn in transcript(moments) if turn.role == "agent"]
    runs = tool_runs(moments)
    return {whisper.id: _effect(state, whisper, turns, runs, findings) for whisper in delivered}


def _effect(
    state: CallState, whisper: Whisper, turns: list[Turn], runs: list[ToolRun], findings: Sequence[Finding]
) -> Effect:
    later = _spoken_after(state, whisper, turns)
    if any(_leaks(whisper.decision.text, turn.text) for turn in later):
        return "leaked"
    later = later[:_TURNS_WATCHED]
    later_runs = [run for run in runs if run.place.arrival > whisper.arrival]
    decision = whisper.decision
    match decision.reason:
        case "tool_failed" | "unbacked_claim":
            return _effect_of_correction(decision, later, later_runs, findings)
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


def _spoken_after(state: CallState, whisper: Whisper, turns: list[Turn]) -> list[Turn]:
    """The history can deliver an earlier turn after the whisper, so the source's order counts too."""
    known = [turn for turn in state.turns.values() if turn.place.arrival < whisper.arrival]
    heard = " ".join(turn.text for turn in known if turn.role == "agent" and not turn.on_record)
    later = [turn for turn in turns if turn.place.arrival > whisper.arrival]
    later = [turn for turn in later if not (turn.on_record and turn.text in heard)]
    # A whisper drawn by a draft was too late for the turn that the draft became.
    return later[1:] if (whisper.decision.turn_id or "").startswith("draft:") else later


def _effect_of_correction(
    decision: Decision, later: list[Turn], later_runs: list[ToolRun], findings: Sequence[Finding]
) -> Effect:
    false_turns = {finding.turn_id for finding in findings if finding.kind == "unbacked_claim"}
    for turn in later:
        if turn.id in false_turns:
            return "ignored"
        if turn.reading.admits_failure:
            return "followed"
    if any(run.profile.action == decision.action for run in later_runs):
        return "followed"
    if decision.reason != "unbacked_claim":
        return "unknown"
    answered = [f for f in findings if f.kind == "unbacked_claim" and f.tool_call_id == decision.tool_call_id]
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
