"""Cumulative histories: every delivery repeats the whole call, and only what is new becomes an event."""

from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from reducer.events import Event, HistorySeen, Role, Speech, SpeechWithdrawn, ToolCalled, ToolReturned
from reducer.fold.speech import changes_nothing
from reducer.state import CallState

HistoryItem = Speech | ToolCalled | ToolReturned


def news_in_history(
    items: Sequence[HistoryItem], rank: tuple[float, ...], state: CallState, *, at: float | None = None
) -> list[Event]:
    """The events that bring Σ level with a snapshot.

    The snapshot of highest `rank` decides the speech, so the order of delivery does not matter. An
    older one can still add a tool run that we lack.
    """
    last_results = {item.tool_call_id: item for item in items if isinstance(item, ToolReturned)}
    items = [i for i in items if not isinstance(i, ToolReturned) or last_results[i.tool_call_id] is i]
    if rank <= state.history_rank:
        return [item for item in items if not isinstance(item, Speech) and _is_missing(item, state)]

    news: list[Event] = []
    spoken: dict[Role, int] = {"caller": 0, "agent": 0}
    for item in items:
        if isinstance(item, Speech):
            # Counting by speaker keeps ids steady when an item is inserted earlier in the list.
            turn = replace(item, turn_id=_turn_id(item.role, spoken[item.role]), revision=state.history_count)
            spoken[item.role] += 1
            if not changes_nothing(state, turn):
                news.append(turn)
        elif _has_moved(item, state):
            news.append(item)
    for role, kept in spoken.items():
        for number in count(kept):
            if _turn_id(role, number) not in state.turns:
                break
            news.append(SpeechWithdrawn(turn_id=_turn_id(role, number)))
    return [*news, HistorySeen(rank=rank, at=at)]


def _turn_id(role: Role, number: int) -> str:
    return f"{role}#{number}"


def _position_held(item: ToolCalled | ToolReturned, state: CallState) -> float | None:
    run = state.runs.get(item.tool_call_id)
    place = run and (run.called if isinstance(item, ToolCalled) else run.returned)
    return place.position if place else None


def _is_missing(item: ToolCalled | ToolReturned, state: CallState) -> bool:
    return _position_held(item, state) is None or _may_settle(item, state)


def _has_moved(item: ToolCalled | ToolReturned, state: CallState) -> bool:
    return _position_held(item, state) != item.position or _may_settle(item, state)


def _may_settle(item: ToolCalled | ToolReturned, state: CallState) -> bool:
    run = state.runs[item.tool_call_id]
    return isinstance(item, ToolReturned) and run.outcome == "pending" and run.result != item.result
