"""Match what the agent claimed in one turn to the tool runs that could back it."""

from collections.abc import Sequence

from reducer.findings import Finding
from reducer.records import Moment, Returned, Turn


def worth_judging(turn: Turn, previous: Turn | None) -> bool:
    """A cheap test that passes for every agent turn in which `judge_turn` could find something."""
    return bool(turn.reading.claims)


def judge_turn(moments: Sequence[Moment], index: int, *, sees_tools: bool) -> list[Finding]:
    turn = moments[index]
    assert isinstance(turn, Turn)
    writes = [m.run for m in moments[:index] if isinstance(m, Returned) and m.run.profile.writes]
    if not turn.reading.claims or (writes and writes[-1].outcome == "succeeded"):
        return []
    return [
        Finding(
            kind="unbacked_claim" if writes or sees_tools else "unverifiable_claim",
            reason="tool_failed" if writes else "tool_missing",
            message_index=turn.place.message_index,
            quote=turn.text,
            turn_id=turn.id,
            tool_call_id=writes[-1].id if writes else None,
            action="book",
        )
    ]
