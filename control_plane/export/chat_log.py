"""A call as chat-completions messages."""

from typing import Any

import msgspec

from reducer.records import Called, Returned, ToolRun, Turn
from reducer.state import CallState
from reducer.timeline import timeline

Message = dict[str, Any]

# Our reader takes this for tool activity that it cannot see, and so calls no claim false for want of a tool.
_TOOLS_UNSEEN: Message = {"role": "assistant", "content": [{"type": "tools_unseen"}]}


def messages_of(state: CallState) -> list[Message]:
    messages: list[Message] = []
    for moment in timeline(state):
        match moment:
            case Turn(role=role, text=text) if text.strip():
                messages.append({"role": "user" if role == "caller" else "assistant", "content": text})
            case Called(run=run):
                function = {"name": run.name, "arguments": _text(run.arguments)}
                tool_call = {"id": run.id, "type": "function", "function": function}
                messages.append({"role": "assistant", "content": None, "tool_calls": [tool_call]})
            case Returned(run=run):
                messages.append(_answer(run))
    return [_TOOLS_UNSEEN, *messages] if messages and not state.sees_tools else messages


def _answer(run: ToolRun) -> Message:
    """Where the platform hid the result, its word on the outcome stands in."""
    if run.result is None and run.outcome in ("pending", "unknown"):
        return _TOOLS_UNSEEN
    result = {"success": run.outcome == "succeeded"} if run.result is None else run.result
    answer = {"role": "tool", "tool_call_id": run.id, "name": run.name, "content": _text(result)}
    return {**answer, "is_error": True} if run.outcome == "failed" else answer


def _text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
