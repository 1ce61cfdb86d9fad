"""A call as chat-completions messages."""

import json
from typing import Any

from reducer.records import Called, Moment, Returned, Turn
from reducer.state import CallState
from reducer.timeline import timeline

Message = dict[str, Any]

# Our reader takes this for tool activity that it cannot see, and so calls no claim false for want of a tool.
_TOOLS_UNSEEN: Message = {"role": "assistant", "content": [{"type": "tools_unseen"}]}


def message_of(moment: Moment) -> Message:
    match moment:
        case Turn(role=role, text=text):
            return {"role": "user" if role == "caller" else "assistant", "content": text}
        case Called(run=run):
            function = {"name": run.name, "arguments": _text(run.arguments)}
            tool_call = {"id": run.id, "type": "function", "function": function}
            return {"role": "assistant", "content": None, "tool_calls": [tool_call]}
        case Returned(run=run):
            return {"role": "tool", "tool_call_id": run.id, "content": _text(run.result)}


def messages_of(state: CallState) -> list[Message]:
    """With all that our reader needs to reach the same verdicts."""
    messages = [
        _with_outcome(moment) if isinstance(moment, Returned) else message_of(moment)
        for moment in timeline(state)
        if not isinstance(moment, Turn) or moment.text.strip()
    ]
    return [_TOOLS_UNSEEN, *messages] if messages and not state.sees_tools else messages


def _with_outcome(returned: Returned) -> Message:
    """Where the platform hid the result, its word on the outcome stands in."""
    run = returned.run
    if run.result is None and run.outcome in ("pending", "unknown"):
        return _TOOLS_UNSEEN
    answer = message_of(returned) | {"name": run.name}
    if run.result is None:
        answer["content"] = _text({"success": run.outcome == "succeeded"})
    return answer | {"is_error": True} if run.outcome == "failed" else answer


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
