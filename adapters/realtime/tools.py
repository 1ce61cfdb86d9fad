"""Function calls, whose results the client sends, and MCP calls, which the platform runs itself."""

from typing import Any

from adapters.model_socket import remembered
from adapters.payload import identifier, text, tool_arguments
from adapters.realtime.dialect import Dialect
from reducer.events import Event, ToolCalled, ToolReturned
from reducer.state import CallState

# The frame that completes a call may not name its tool, so the latest names are kept from announcements.
_NAMES = "tool_names"
_MOST_NAMES = 16


def announced(item: dict[str, Any], state: CallState) -> list[Event]:
    run_id, name = _run_id(item), identifier(item, "name")
    names = state.cursor.get(_NAMES, [])
    if run_id is None or name is None or [run_id, name] in names:
        return []
    return remembered(state, _NAMES, [*names, [run_id, name]][-_MOST_NAMES:])


def item(item: dict[str, Any], state: CallState) -> list[Event]:
    run_id, kind = _run_id(item), text(item, "type")
    if run_id is None:
        return []
    if kind == "function_call_output":
        return [ToolReturned(tool_call_id=run_id, result=item.get("output"))]
    if kind == "mcp_call" and (item.get("error") or item.get("output") is not None):
        error = item.get("error")
        result = ToolReturned(
            tool_call_id=run_id, result=error or item["output"], status="error" if error else "ok"
        )
        return [_called(run_id, item, state), result]
    status = item.get("status")
    if status == "completed" or (status is None and item.get("arguments")):
        return [_called(run_id, item, state)]
    return announced(item, state)


def arguments_done(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    is_hosted = frame["type"].startswith("response.mcp")
    run_id = _hosted_id(frame) if is_hosted else identifier(frame, "call_id")
    if run_id is None:
        return []
    called = _called(run_id, frame, state)
    # The frame also comes when a response is cut off in the middle of its arguments.
    return [] if isinstance(called.arguments, str) else [called]


def hosted_call_over(frame: dict[str, Any], state: CallState, dialect: Dialect) -> list[Event]:
    """This frame has no documented body. The finished item, where one follows, replaces it."""
    run_id = _hosted_id(frame)
    if run_id is None:
        return []
    name = _name(run_id, frame, state)
    failed = frame["type"].endswith(".failed")
    return [ToolReturned(tool_call_id=run_id, name=name, status="error" if failed else "unknown")]


def _run_id(item: dict[str, Any]) -> str | None:
    match text(item, "type"):
        case "function_call" | "function_call_output":
            return identifier(item, "call_id")
        case "mcp_call":
            return identifier(item, "id")
    return None


def _hosted_id(frame: dict[str, Any]) -> str | None:
    return identifier(frame, "item_id") or identifier(frame, "call_id")


def _called(run_id: str, source: dict[str, Any], state: CallState) -> ToolCalled:
    arguments = tool_arguments(source.get("arguments"))
    return ToolCalled(tool_call_id=run_id, name=_name(run_id, source, state), arguments=arguments)


def _name(run_id: str, source: dict[str, Any], state: CallState) -> str:
    names: dict[str, str] = dict(state.cursor.get(_NAMES, ()))
    return identifier(source, "name") or names.get(run_id, "")
