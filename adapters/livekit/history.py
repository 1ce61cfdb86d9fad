"""The items of a LiveKit chat context: one at a time, or as `session.history` or a session report."""

import re
from typing import Any

from msgspec.structs import replace

from adapters.base import Malformed, PastCall
from adapters.in_process import epoch, is_echo, required_id
from adapters.payload import field, identifier, items, text, tool_arguments
from reducer.events import CallEnded, CallStarted, Event, Role, Speech, ToolCalled, ToolReturned

_ROLES: dict[str | None, Role] = {"user": "caller", "assistant": "agent"}
# A tool that reports progress gets a further call and output for each report, and for its result.
_LATER_ENTRY = re.compile(r"_(?:final|update_\d+)\Z")


def call_id(record: Any) -> str | None:
    return identifier(record, "call_id") or identifier(record, "job_id") or identifier(record, "room")


def past_call(record: Any) -> PastCall | None:
    listed = items(record, "chat_history", "items") or items(record, "items")
    if not any(map(_is_livekit_item, listed)):
        return None
    entries = (identifier(item, "call_id") or "" for item in listed)
    ran_on = {_LATER_ENTRY.sub("", entry) for entry in entries if _LATER_ENTRY.search(entry)}
    events: list[Event] = [CallStarted(at=epoch(listed[0], "created_at"))]
    for index, item in enumerate(listed):
        try:
            found = item_events(item)
        except Malformed as error:
            raise Malformed(f"items[{index}]: {error}") from None
        for event in found:
            if isinstance(event, ToolReturned) and identifier(item, "call_id") in ran_on:
                event = replace(event, status="pending")
            if not is_echo(event):
                events.append(replace(event, position=index, on_record=True))
    events.append(CallEnded(reason=identifier(record, "close_reason"), at=epoch(record, "timestamp")))
    return PastCall(call_id(record), events)


def _is_livekit_item(item: Any) -> bool:
    """OpenAI's Responses API also has `items` of these types, but not with these fields."""
    match field(item, "type"):
        case "message":
            return isinstance(field(item, "interrupted"), bool) and isinstance(field(item, "content"), list)
        case "function_call_output":
            return isinstance(field(item, "is_error"), bool)
        case kind:
            return kind in ("agent_handoff", "agent_config_update")


def item_events(item: Any) -> list[Event]:
    kind, at = field(item, "type"), epoch(item, "created_at")
    if kind == "message":
        return _speech(item, at)
    if kind not in ("function_call", "function_call_output"):
        return []
    entry = required_id(item, "call_id")
    run_id = _LATER_ENTRY.sub("", entry) or entry
    if kind == "function_call":
        arguments = tool_arguments(field(item, "arguments"))
        called = ToolCalled(tool_call_id=run_id, name=required_id(item, "name"), arguments=arguments, at=at)
        return [called] if run_id == entry else []
    is_progress = run_id != entry and not entry.endswith("_final")
    returned = ToolReturned(
        tool_call_id=run_id,
        name=identifier(item, "name"),
        # A tool that returned nothing has an empty output.
        result=None if (output := field(item, "output")) == "" else output,
        status="error" if field(item, "is_error") is True else "pending" if is_progress else "ok",
        at=at,
    )
    return [returned]


def _speech(item: Any, created_at: float | None) -> list[Event]:
    role = _ROLES.get(text(item, "role"))
    parts = items(item, "content") or [field(item, "content")]
    words = "\n".join(filter(None, (text(part) or text(part, "transcript") for part in parts))).strip()
    if role is None or not words:
        return []
    began, ended = (epoch(item, "metrics", f"{edge}_speaking_at") for edge in ("started", "stopped"))
    is_timed = began is not None and ended is not None and began <= ended
    turn = Speech(
        role=role,
        text=words,
        turn_id=identifier(item, "id"),
        at=began if is_timed else created_at,
        ended_at=ended if is_timed else None,
        interrupted=field(item, "interrupted") is True,
    )
    return [turn]
