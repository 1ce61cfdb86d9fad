"""The items of Retell's transcript, which webhooks and the monitor socket have in common."""

from collections.abc import Iterable
from typing import Any

from adapters.echo import confirmations, is_our_note
from adapters.payload import field, identifier, text, tool_arguments
from reducer.config import Sight
from reducer.events import CallEnded, Event, PlatformError, Role, Speech, ToolCalled, ToolReturned
from reducer.state import CallState

# An utterance is known to be whole only once the next has begun.
SIGHT = Sight(finals_come_late=True)
BEFORE_THE_CALL = -0.5

# A `transfer_target` is a third person, whose words are neither the caller's nor the agent's claims.
_ROLES: dict[str | None, Role] = {"user": "caller", "agent": "agent"}


def utterance(item: Any) -> tuple[Role, str] | None:
    role, words = _ROLES.get(text(item, "role")), (text(item, "content") or "").strip()
    if role is None or not words or (role == "caller" and is_our_note(words)):
        return None
    return role, words


def tool_event(item: Any, position: float | None, *, on_record: bool) -> ToolCalled | ToolReturned | None:
    role = text(item, "role")
    if role not in ("tool_call_invocation", "tool_call_result"):
        return None
    if (tool_call_id := identifier(item, "tool_call_id")) is None:
        return None
    if role == "tool_call_invocation":
        return ToolCalled(
            tool_call_id=tool_call_id,
            name=text(item, "name") or "",
            arguments=tool_arguments(field(item, "arguments")),
            position=position,
            on_record=on_record,
        )
    successful = field(item, "successful")
    return ToolReturned(
        tool_call_id=tool_call_id,
        result=field(item, "content"),
        status="ok" if successful is True else "error" if successful is False else None,
        position=position,
        on_record=on_record,
    )


def echoes(entries: Iterable[Any], state: CallState) -> list[Event]:
    injected = (entry for entry in entries if text(entry, "role") == "injected")
    return confirmations((text(entry, "content") or "" for entry in injected), state)


def closed_turns(state: CallState) -> list[Speech]:
    """The utterances that were still growing, now final."""
    return [
        Speech(
            role=turn.role,
            text=turn.text,
            turn_id=turn.id,
            revision=turn.revision,
            ended_at=turn.ended_at,
            on_record=turn.on_record,
        )
        for turn_id in state.recent_turns
        if not (turn := state.turns[turn_id]).final
    ]


def ending(reason: str | None, at: float | None, *, has_failed: bool = False) -> list[Event]:
    """Retell has no error event: a fault shows in the call's status or its reason for ending."""
    ended = CallEnded(at=at, reason=reason)
    if has_failed or (reason or "").startswith("error"):
        return [PlatformError(message=reason or "the call ended in error"), ended]
    return [ended]
