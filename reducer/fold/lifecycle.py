"""A call's settings, start, end and spending, and what adapters keep between messages."""

from msgspec.structs import replace

from reducer.events import CallEnded, CallStarted, Configured, CursorMoved, HistorySeen, LogGap, ModelUsed
from reducer.records import Place
from reducer.state import CallState
from reducer.usage import TALKER


def configured(state: CallState, event: Configured) -> CallState:
    return replace(
        state,
        config=event.config,
        provider_call_id=event.provider_call_id or state.provider_call_id,
        assignment=state.assignment or event.assignment,
    )


def model_used(state: CallState, event: ModelUsed) -> CallState:
    return state if event.usage.role == TALKER else replace(state, spending=state.spending.plus(event.usage))


def started(state: CallState, event: CallStarted) -> CallState:
    return replace(
        state,
        started=True,
        started_at=_earliest(state.started_at, event.at),
        caller_number=state.caller_number or event.caller_number,
        agent_number=state.agent_number or event.agent_number,
    )


def ended(state: CallState, event: CallEnded) -> CallState:
    return replace(
        state,
        ended=True,
        ended_at=_earliest(state.ended_at, event.at),
        end_reason=state.end_reason or event.reason,
        held=(),
    )


def history_seen(state: CallState, event: HistorySeen) -> CallState:
    # A whole history makes up for any message that was lost before it.
    return replace(
        state,
        history_rank=max(state.history_rank, event.rank),
        history_count=state.history_count + 1,
        history_place=Place(None, event.at, state.seq),
        has_gap=False,
        may_have_gap=False,
    )


def gap(state: CallState, event: LogGap) -> CallState:
    return replace(state, may_have_gap=True) if event.refused else replace(state, has_gap=True)


def cursor_moved(state: CallState, event: CursorMoved) -> CallState:
    if event.value is not None:
        return replace(state, cursor=state.cursor.set(event.name, event.value))
    return replace(state, cursor=state.cursor.delete(event.name)) if event.name in state.cursor else state


def _earliest(known: float | None, offered: float | None) -> float | None:
    return min((time for time in (known, offered) if time is not None), default=None)
