"""Vapi's cumulative history, which is the only place where it shows tool results."""

from typing import Any

from adapters.echo import confirmations, is_our_note
from adapters.history import HistoryItem, news_in_history
from adapters.payload import epoch_ms, identifier, items, mapping, text, tool_arguments
from reducer.events import Event, Role, Speech, ToolCalled, ToolReturned
from reducer.state import CallState

ROLES: dict[str, Role] = {"user": "caller", "assistant": "agent", "bot": "agent"}

_LISTS = ("messages", "messagesOpenAIFormatted")
_RESULT_ROLES = ("tool_call_result", "tool")
_PLACEHOLDER = "Tool Result Still Pending"


def history_events(message: dict[str, Any], state: CallState, *, is_final: bool) -> list[Event]:
    entries = _fullest_history(message)
    if not entries:
        return []
    history: list[HistoryItem] = []
    echoes = []
    characters = 0
    for position, entry in enumerate(entries):
        words, listed_as = _words_of(entry), _role_of(entry)
        characters += len(words)
        role = ROLES.get(listed_as)
        if role != "agent" and is_our_note(words):
            echoes.append(words)
            continue
        at = epoch_ms(entry, "time")
        if role and words:
            ended_at = epoch_ms(entry, "endTime")
            history.append(
                Speech(role=role, text=words, at=at, ended_at=ended_at, position=position, on_record=True)
            )
        if listed_as in _RESULT_ROLES:
            history += _result_in(entry, position, at)
        elif isinstance(entry, dict) and ("toolCalls" in entry or "tool_calls" in entry):
            calls = items(entry, "toolCalls") or items(entry, "tool_calls")
            history += [event for call in calls if (event := tool_called(call, at=at, position=position))]
    sent_at = epoch_ms(message, "timestamp")
    rank = (float(is_final), float(len(entries)), sent_at or 0.0, float(characters))
    return news_in_history(history, rank, state, at=sent_at) + confirmations(echoes, state)


def _fullest_history(message: dict[str, Any]) -> list[Any]:
    """Vapi's own form has the times, but the fullest account of the tools comes first."""
    lists = [items(holder, name) for name in _LISTS for holder in (message.get("artifact"), message)]
    entries = max(lists[:2], key=len) or max(lists[2:], key=len)
    others = [other for other in lists[2:] if other and other is not entries]
    return max((entries, *others), key=_count_results) if others else entries


def _role_of(entry: Any) -> str:
    return (text(entry, "role") or "").strip().lower()


def _words_of(entry: Any) -> str:
    words = text(entry, "message") or text(entry, "content")
    return (words or " ".join([text(part, "text") or "" for part in items(entry, "content")])).strip()


def _count_results(entries: list[Any]) -> int:
    return sum(
        _role_of(entry) in _RESULT_ROLES and not _words_of(entry).startswith(_PLACEHOLDER)
        for entry in entries
    )


def _result_in(entry: Any, position: int, at: float | None) -> list[ToolReturned]:
    tool_call_id = identifier(entry, "toolCallId") or identifier(entry, "tool_call_id")
    if tool_call_id is None:
        return []
    result = tool_returned(tool_call_id, entry, at=at, position=position)
    return [] if isinstance(result.result, str) and result.result.startswith(_PLACEHOLDER) else [result]


def tool_called(call: Any, *, at: float | None, position: int | None = None) -> ToolCalled | None:
    """Arguments come as `function.arguments` (JSON text or an object), `arguments` or `parameters`."""
    tool_call_id = identifier(call, "id")
    if tool_call_id is None:
        return None
    function = mapping(call, "function")
    shapes = (holder.get(name) for holder in (function, call) for name in ("arguments", "parameters"))
    return ToolCalled(
        tool_call_id=tool_call_id,
        name=text(function, "name") or text(call, "name") or "",
        arguments=tool_arguments(next((shape for shape in shapes if shape is not None), None)),
        at=at,
        position=position,
        on_record=position is not None,
    )


def tool_returned(
    tool_call_id: str, entry: dict[str, Any], *, at: float | None = None, position: int | None = None
) -> ToolReturned:
    error = entry.get("error")
    return ToolReturned(
        tool_call_id=tool_call_id,
        name=text(entry, "name"),
        result=error or entry.get("result", entry.get("content")),
        status="error" if error else None,
        at=at,
        position=position,
        on_record=position is not None,
    )
