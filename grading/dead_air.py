"""Silences that the agent owed the caller, measured on the source's own clock."""

from collections.abc import Sequence

from reducer.config import CallConfig
from reducer.findings import Finding
from reducer.records import Moment, Turn


def dead_air(moments: Sequence[Moment], config: CallConfig) -> list[Finding]:
    findings = []
    last: Turn | None = None
    quiet_since: float | None = None
    tool_ran = False
    for moment in moments:
        if not isinstance(moment, Turn):
            tool_ran = True
            continue
        start = moment.place.at if moment.ended_at is not None else None
        if last is not None and quiet_since is not None and start is not None:
            allowed = max(config.dead_air_seconds, config.tool_wait_seconds if tool_ran else 0)
            if start - quiet_since > allowed and _agent_owed(last, moment, tool_ran):
                findings.append(_finding(last, moment, start - quiet_since, allowed))
        # People overlap, so the line is quiet only once the longer speaker has finished.
        quiet_since = None if moment.ended_at is None else max(moment.ended_at, quiet_since or 0.0)
        last, tool_ran = moment, False
    return findings


def _agent_owed(last: Turn, following: Turn, tool_ran: bool) -> bool:
    """A caller who takes their time over a question is not the agent's fault."""
    return last.role == "caller" or last.reading.asks_to_wait or (tool_ran and following.role == "agent")


def _finding(last: Turn, following: Turn, seconds: float, allowed: float) -> Finding:
    return Finding(
        kind="dead_air",
        message_index=following.place.message_index,
        turn_id=following.id,
        quote=last.text,
        evidence=f"{seconds:.1f} s of silence followed this; {allowed:g} s is allowed",
    )
