"""Σ for an engineer. Fields are named one by one, so that a new one cannot put a credential on a page."""

from typing import Any

import msgspec

from reducer.state import CallState

_SHOWN = (
    "seq",
    "now",
    "provider_call_id",
    "started",
    "ended",
    "end_reason",
    "floor",
    "held",
    "waiting",
    "tools_seen",
    "has_gap",
    "may_have_gap",
    "recent_turns",
    "recent_reads",
    "recent_writes",
    "spending",
    "outcome",
    "sight",
    "assignment",
    "config",
)


def detail_of(state: CallState) -> Any:
    return msgspec.to_builtins(
        {
            **{name: getattr(state, name) for name in _SHOWN},
            "actions": dict(sorted(state.actions.items())),
            "oracle": {name: getattr(state.oracle, name) for name in ("through_seq", "runs", "belief")},
            "ledger": {
                name: getattr(state.ledger, name)
                for name in ("through_seq", "rejected", "is_behind", "failure")
            },
            "counts": {name: len(getattr(state, name)) for name in ("turns", "runs", "whispers", "cursor")},
            "has_control_address": state.control is not None,
        }
    )
