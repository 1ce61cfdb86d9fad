"""What a change writes beside its events. All of it follows from Σ."""

from typing import Any

from control_plane.log.change import Change
from reducer.fold.floor import next_tick
from reducer.state import CallState


def summary(state: CallState) -> dict[str, Any]:
    """The columns of a call's row."""
    row: dict[str, Any] = {
        "last_seq": state.seq,
        "status": "ended" if state.ended else "live",
        "caller_number": state.caller_number,
        "started_at": state.started_at,
        "ended_at": state.ended_at,
        "wake_at": next_tick(state),
    }
    if (report := state.report) is not None:
        row |= {
            "score": report.score,
            "score_source": "deterministic",
            "ground_truth": report.ground_truth,
            "needs_call_back": report.needs_call_back,
            "finding_kinds": sorted({finding.kind for finding in report.findings}),
        }
    return row


def rows(change: Change) -> dict[str, Any]:
    """A change in the shape that the commit statement takes."""
    before, after = change.before.waiting, change.state.waiting
    return {
        **change.call._asdict(),
        **summary(change.state),
        "base_seq": change.before.seq,
        "now": change.now,
        "events": change.rows,
        "raw": [] if change.raw is None else [change.raw],
        "queued": [whisper_id for whisper_id in after if whisper_id not in before],
        "settled": [whisper_id for whisper_id in before if whisper_id not in after],
        "work": change.work,
    }
