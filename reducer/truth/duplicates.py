"""A write made again, with the same details, after it had succeeded."""

import re
from collections.abc import Sequence
from typing import Any

from reducer.findings import Finding
from reducer.records import Called, Moment, Returned, ToolRun, Turn, read_once
from reducer.truth.evidence import decode
from reducer.truth.evidence.prose import UNDOING_ACTIONS
from reducer.truth.tool_names import without_accents

_WRITES_REMEMBERED = 16
_DEEPEST = 8
_MOST_ITEMS = 200
# These differ on every call of a tool without changing what it does.
_INCIDENTAL = frozenset({"requestid", "traceid", "toolcallid", "nonce", "correlationid", "executionmessage"})
# Repeating one of these is how a caller gets two coffees, or the next song.
_CUMULATIVE = frozenset(
    {"item", "items", "cart", "basket", "next", "skip", "increase", "decrease", "toggle", "resend", "play"}
)
_NOT_A_LETTER = re.compile(r"[\W_]")
_ASKS_FOR_ANOTHER = re.compile(
    r"\b(?:again|re-?send|another|one more|once more|a second one|the same one|twice"
    r"|(?:didn'?t|did not|haven'?t|have not|never) (?:get|got|gotten|receive|received|arrive|arrived|come)"
    r"|otra vez|de nuevo|reenvi\w+|di nuovo|un altro|un'altra|encore|a nouveau|renvoy\w+|noch ?(?:ein)?mal"
    r"|erneut|de novo|novamente|outra vez)\b"
)


def repeats_write(run: ToolRun, earlier_runs: Sequence[ToolRun]) -> bool:
    """Whether an earlier run, oldest first, already did this and nothing has undone it since."""
    return _original(run, earlier_runs) is not None


def duplicate_writes(moments: Sequence[Moment]) -> list[Finding]:
    """Each write that succeeded a second time without the caller asking for another."""
    findings: list[Finding] = []
    writes: dict[str, ToolRun] = {}
    caller_turns: list[Turn] = []
    turns_before: dict[str, int] = {}
    for moment in moments:
        if isinstance(moment, Turn):
            if moment.role == "caller":
                caller_turns.append(moment)
            continue
        run = moment.run
        if not run.profile.writes or run.id in turns_before:
            continue
        turns_before[run.id] = len(caller_turns)
        original = _original(run, list(writes.values())) if run.outcome == "succeeded" else None
        if original and not _asked_for(caller_turns[max(turns_before[original.id], len(caller_turns) - 4) :]):
            findings.append(_finding(moment, original))
        writes[run.id] = run
        if len(writes) > _WRITES_REMEMBERED:
            del writes[next(iter(writes))]
    return findings


def _original(run: ToolRun, earlier_runs: Sequence[ToolRun]) -> ToolRun | None:
    profile = run.profile
    if not profile.writes or run.arguments is None or not any(each.name == run.name for each in earlier_runs):
        return None
    if (profile.guessed and profile.action == "other") or _CUMULATIVE.intersection(profile.words):
        return None
    details = _details(run)
    if isinstance(details, dict) and details.get("idempotencykey"):
        return None
    for earlier in reversed(earlier_runs):
        if earlier.id == run.id or earlier.outcome == "failed" or not earlier.profile.writes:
            continue
        if earlier.name == run.name and _details(earlier) == details:
            if earlier.outcome == "succeeded":
                return earlier
        elif not details or _may_undo(earlier, run):
            # A tool without arguments acts on what the writes before it prepared.
            return None
    return None


def _may_undo(between: ToolRun, run: ToolRun) -> bool:
    """Setting A, then B, then A again is no duplicate, and neither is booking again after cancelling."""
    if run.profile.action in (*UNDOING_ACTIONS, "change", "start", "other") or "set" in run.profile.words:
        return between.profile.action != "send"
    return between.profile.action in (*UNDOING_ACTIONS, "change")


@read_once
def _details(run: ToolRun) -> Any:
    return _canonical(decode(run.arguments))


def _canonical(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST:
        return object()
    if isinstance(value, dict | list) and len(value) > _MOST_ITEMS:
        return value
    if isinstance(value, dict):
        fields = ((_NOT_A_LETTER.sub("", str(key).lower()), each) for key, each in value.items())
        return {
            key: _canonical(each, depth + 1)
            for key, each in fields
            if key not in _INCIDENTAL and each not in (None, "")
        }
    if isinstance(value, list):
        return [_canonical(each, depth + 1) for each in value]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(str(value).casefold().split())


def _asked_for(turns: Sequence[Turn]) -> bool:
    return any(
        _ASKS_FOR_ANOTHER.search(without_accents(turn.text[:1000].lower()).replace("’", "'"))
        for turn in turns
    )


def _finding(moment: Called | Returned, original: ToolRun) -> Finding:
    run = moment.run
    first, second = (each.evidence.summary if each.evidence else "" for each in (original, run))
    return Finding(
        kind="duplicate_write",
        message_index=moment.place.message_index,
        evidence=f"{run.name} succeeded twice with the same arguments. First: {first} Then: {second}",
        tool_call_id=run.id,
        action=run.profile.action,
    )
