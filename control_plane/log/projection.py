"""What a change writes beside its events. All of it follows from them and from Σ."""

from typing import Any
from uuid import UUID

from msgspec.structs import replace

from adapters.plain_text import one_line
from control_plane.calls.search.entries import entries_of
from control_plane.grading.standing_grade import grade_columns
from control_plane.log.change import Change
from grading.score import is_completed
from reducer.events import CallEnded, ModelUsed, OracleRan, WhisperIssued, WhisperUpdated
from reducer.findings import Report
from reducer.fold.floor import next_tick
from reducer.state import CallState
from reducer.usage import TEST_PREFIX, Usage

# The cursor that marks a call as read from a file or a vendor's archive.
IMPORTED = "imported"

_ASSIGNED = ("arm", "holdout_share", "directive_version", "trial_id", "is_canary")
_LONGEST_CALL_SECONDS = 86_400
_LONGEST_MODEL_NAME = 200
_LONGEST_QUOTE = 300
_MOST_TOKENS = 2**31


def summary(state: CallState) -> dict[str, Any]:
    """The columns of a call's row."""
    row: dict[str, Any] = {
        "last_seq": state.seq,
        "status": "ended" if state.ended else "live",
        "caller_number": state.caller_number,
        "started_at": state.started_at,
        "ended_at": state.ended_at,
        "wake_at": next_tick(state),
        "is_test": state.is_test,
        "outcome": state.outcome,
        "called_back_at": state.called_back_at,
    }
    if (assignment := state.assignment) is not None:
        row |= {name: getattr(assignment, name) for name in _ASSIGNED}
    if (report := state.report) is not None:
        row |= {
            **grade_columns(state),
            "deterministic_score": report.score,
            "completed": is_completed(state),
            "ground_truth": report.ground_truth,
            "needs_call_back": report.needs_call_back,
            "finding_kinds": sorted({finding.kind for finding in report.counted}),
            **false_claims(report),
        }
    return row


def false_claims(report: Report) -> dict[str, Any]:
    """How many were corrected on the call, how many were not, and the last of those."""
    claims = [each for each in report.counted if each.kind == "unbacked_claim"]
    standing = [
        {"quote": one_line(each.quote, _LONGEST_QUOTE), "reason": each.reason, "turn_id": each.turn_id}
        for each in claims
        if not each.corrected
    ]
    return {
        "false_claims_caught": len(claims) - len(standing),
        "false_claims_standing": len(standing),
        "standing_claim": standing[-1] if standing else None,
    }


def rows(change: Change) -> dict[str, Any]:
    """A change in the shape that the commit statement takes."""
    before, after = change.before.waiting, change.state.waiting
    claimed = change.claim and change.claim.whisper_id
    return {
        **change.call._asdict(),
        **summary(change.state),
        "base_seq": change.before.seq,
        "now": change.now,
        "events": change.rows,
        "raw": [] if change.raw is None else [change.raw],
        "claim": change.claim,
        "queued": [whisper_id for whisper_id in after if whisper_id not in before and whisper_id != claimed],
        "settled": [whisper_id for whisper_id in before if whisper_id not in after],
        "work": change.work,
        "whispers": _whispers(change),
        "usage": _usage(change),
        **_supervised(change),
        **entries_of(change),
    }


def _whispers(change: Change) -> list[dict[str, Any]]:
    """A row for each whisper that the change touches, and for each oracle run that made none."""
    found: dict[int, dict[str, Any]] = {}
    for seq, event in enumerate(change.events, change.before.seq + 1):
        if isinstance(event, OracleRan):
            named = {"run": event.run}
            whisper = change.state.whispers.get(event.run.whisper_id or "")
            if whisper is None:
                found[seq] = {"source": "oracle", "status": event.run.verdict, **named}
        elif isinstance(event, WhisperIssued | WhisperUpdated):
            named, whisper = {}, change.state.whispers.get(event.whisper_id)
        else:
            continue
        if whisper is not None:
            row = {"source": whisper.decision.source, "status": whisper.status, "whisper": whisper, **named}
            found.setdefault(whisper.arrival, {}).update(row)
    return [{"id": record_id(change.call.id, seq), **row} for seq, row in found.items()]


def record_id(call_id: UUID, seq: int) -> UUID:
    """It begins with the sequence number, so that rows of one instant sort as the log does."""
    return UUID(bytes=seq.to_bytes(4) + call_id.bytes[4:])


def _usage(change: Change) -> list[Usage]:
    used = [countable(event.usage) for event in change.events if isinstance(event, ModelUsed)]
    return [replace(each, role=TEST_PREFIX + each.role) for each in used] if change.state.is_test else used


def countable(usage: Usage) -> Usage:
    """The proxy's figures are another server's word, and must not make Postgres refuse the change."""
    counts = ("input_tokens", "cached_input_tokens", "output_tokens")
    bounded = {name: min(max(getattr(usage, name), 0), _MOST_TOKENS) for name in counts}
    return replace(usage, model=usage.model[:_LONGEST_MODEL_NAME], **bounded)


def _supervised(change: Change) -> dict[str, float]:
    """A call's length, once, as it ends: by the platform's times, or else by when we heard of it."""
    before, state = change.before, change.state
    if before.ended or not state.ended or IMPORTED in state.cursor or state.is_test:
        return {}
    if state.started_at is not None and state.ended_at is not None:
        seconds = state.ended_at - state.started_at
        if 0 <= seconds <= _LONGEST_CALL_SECONDS:
            return {"seconds": seconds}
    is_abandoned = any(
        isinstance(event, CallEnded) and event.reason == "abandoned" for event in change.events
    )
    return {"heard_until": before.now if is_abandoned else change.now}
