"""Chat logs: a list of messages, each with a role, in the chat-completions shape or one near it."""

from typing import Any

from adapters import payload
from adapters.base import Malformed
from adapters.files.conversation import Conversation
from adapters.files.results import MAX_MESSAGES
from adapters.files.roles import is_role, part_of, plain_name
from adapters.files.times import milliseconds

CALL_ID_KEYS = ("callid", "conversationid", "sessionid", "threadid", "chatid", "callsid", "dialogueid")

_MESSAGE_LIST_KEYS = (
    "messages",
    "conversation",
    "conversations",
    "transcript",
    "turns",
    "history",
    "chathistory",
    "dialogue",
)
_ROLE_KEYS = ("role", "speaker", "from", "sender", "author", "type")
_TEXT_KEYS = ("content", "text", "message", "utterance", "transcript", "value", "parts")
_RESULT_KEYS = ("result", "output", "response", "content", "text", "message", "value")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_TOOL_ID_KEYS = ("toolcallid", "tooluseid")
_TOOL_LIST_KEYS = ("toolcalls", "functioncalls", "toolresults", "toolinvocations")
_OWN_RESULT_KEYS = ("result", "output", "response", "error")
_TEXT_PARTS = ("text", "input_text", "output_text")
_UNSPOKEN_PARTS = ("thinking", "reasoning", "redactedthinking")

Fields = dict[str, Any]


def fields_of(value: Any) -> Fields:
    """An object with its keys in plain form, so that `toolCalls`, `tool_calls` and `Tool Calls` are one."""
    if not isinstance(value, dict):
        return {}
    return {plain_name(key): item for key, item in value.items() if item is not None}


def is_message(value: Any) -> bool:
    fields = fields_of(value)
    if any(isinstance(fields.get(key), list) for key in _MESSAGE_LIST_KEYS):
        return False
    return "role" in fields or "speaker" in fields or is_role(_role(fields))


def messages_of(record: Any) -> list[Any] | None:
    """A record's own list of messages, or None if it is not a chat log."""
    if isinstance(record, list):
        return record if any(is_message(item) for item in record[:3]) else None
    fields = fields_of(record)
    for key in _MESSAGE_LIST_KEYS:
        found = fields.get(key)
        if isinstance(found, str):
            found = payload.tool_arguments(found)
        if isinstance(found, list) and (key == "messages" or any(is_message(item) for item in found[:3])):
            return found + _reply(fields)
    request = fields_of(fields.get("request")) or fields
    asked = _first(request, ("messages", "input"))
    if isinstance(asked, list) and any(is_message(item) for item in asked[:3]):
        return asked + _reply(fields)
    return None


def _reply(fields: Fields) -> list[Any]:
    """A logged request ends before the model's answer, which is kept beside it."""
    response = fields_of(fields.get("response")) or fields
    replies = [payload.field(choice, "message") for choice in payload.items(response, "choices")[:1]]
    return [reply for reply in replies or payload.items(response, "output") if is_message(reply)]


def lists_tools_apart(record: Any) -> bool:
    """Whether a record keeps its tool calls outside its messages, where their order is unknown."""
    fields = fields_of(record)
    return any(fields.get(key) for key in _TOOL_LIST_KEYS)


def record_id(record: Any) -> str | None:
    return _identifier(fields_of(record), ("id", *CALL_ID_KEYS))


def owning_call(message: Any) -> str | None:
    """The call that a message on a line of its own names. On a tool's item, `call_id` is the tool call's."""
    fields = fields_of(message)
    return _identifier(fields, CALL_ID_KEYS[1:] if _is_tool_item(fields) else CALL_ID_KEYS)


def is_speech(message: Any) -> bool:
    role = _role(fields_of(message))
    return is_role(role) and part_of(role) in ("caller", "agent")


def read_message(message: Any, conversation: Conversation) -> None:
    """Add a message's events to the call. Raises `Malformed`."""
    if not isinstance(message, dict):
        raise Malformed("it is not an object")
    fields = fields_of(message)
    part = part_of(_role(fields))
    conversation.timed(milliseconds(fields.get("startms")), milliseconds(fields.get("endms")))
    if part == "note":
        return
    if part == "tool":
        _read_answer(fields, conversation)
        return
    words = "" if part == "tool_call" else _read_content(_first(fields, _TEXT_KEYS), conversation)
    words = words or payload.text(fields, "audio", "transcript") or payload.text(fields, "refusal") or ""
    try:
        has_calls = read_tool_calls(fields.get("toolcalls") or fields.get("functioncall"), conversation)
    finally:
        if part == "caller" or part == "agent":
            conversation.say(part, words)
    if part == "tool_call" and not has_calls:
        _read_call(fields, conversation)


def read_tool_calls(calls: Any, conversation: Conversation) -> bool:
    """Add one call or a list of them, which may be JSON in a string, and say whether there were any."""
    calls = payload.tool_arguments(calls)
    if not calls:
        return False
    for call in calls if isinstance(calls, list) else [calls]:
        if conversation.is_too_long:
            break
        _read_call(fields_of(call), conversation)
    return True


def _read_content(content: Any, conversation: Conversation) -> str:
    """The words of a message. Tool calls and results among its parts go straight to the call."""
    if content is None or isinstance(content, str | int | float):
        return "" if content is None else str(content)
    parts = content if isinstance(content, list) else [content]
    if len(parts) > MAX_MESSAGES:
        raise Malformed(f"it has more than {MAX_MESSAGES:,} parts")
    words = []
    for part in parts:
        if conversation.is_too_long:
            break
        fields = fields_of(part)
        kind = plain_name(payload.text(fields, "type") or "")
        if isinstance(part, str):
            words.append(part)
        elif kind.endswith(("tooluse", "toolcall", "functioncall")):
            _read_call(fields, conversation)
        elif kind.endswith("toolresult"):
            _read_answer(fields, conversation)
        elif call := _first(fields, ("functioncall", "tooluse")):
            _read_call(fields_of(call), conversation)
        elif answer := _first(fields, ("functionresponse", "toolresult")):
            _read_answer(fields_of(answer), conversation)
        elif "tool" in kind:
            conversation.lose_message()
        elif kind not in _UNSPOKEN_PARTS and not fields.get("thought"):
            said = _first(fields, ("text", "transcript", "refusal", "content"))
            words.append(said if isinstance(said, str) else payload.text(said, "value") or "")
    return " ".join(filter(None, map(str.strip, words)))


def _read_call(fields: Fields, conversation: Conversation) -> None:
    function = fields_of(_first(fields, ("function", "custom"))) or fields
    tool_id, name = _tool_id(fields, or_own=True), _tool_name(function)
    conversation.call(tool_id, name, _first(function, _ARGUMENT_KEYS))
    if (result := _first(fields, _OWN_RESULT_KEYS)) is not None:
        conversation.answer(tool_id, name, result, failed=_has_failed(fields))


def _read_answer(fields: Fields, conversation: Conversation) -> None:
    tool_id, name = _tool_id(fields, or_own=False), _tool_name(fields)
    result = _first(fields, _RESULT_KEYS)
    if isinstance(result, list) and result:
        parts = [fields_of(part) for part in result]
        if all(part.get("type") in ("tool_result", "tool-result") for part in parts):
            for part in parts:
                _read_answer(part, conversation)
            return
        if all(part.get("type") in _TEXT_PARTS and isinstance(part.get("text"), str) for part in parts):
            result = "\n".join(part["text"] for part in parts)
    arguments = _first(fields, _ARGUMENT_KEYS)
    if name and arguments is not None and not conversation.awaits(tool_id, name):
        conversation.call(tool_id, name, arguments)
    error = fields.get("error")
    conversation.answer(tool_id, name, error if error and not result else result, failed=_has_failed(fields))


def _has_failed(fields: Fields) -> bool:
    """What the log itself says, beside the tool's result."""
    return (
        fields.get("iserror") is True
        or fields.get("success") is False
        or fields.get("status") in ("error", "failed")
        or bool(fields.get("error"))
    )


def _role(fields: Fields) -> Any:
    role = _first(fields, _ROLE_KEYS)
    return role.get("role") if isinstance(role, dict) else role


def _is_tool_item(fields: Fields) -> bool:
    return "role" not in fields and str(fields.get("type")).startswith(("function_call", "custom_tool_call"))


def _tool_id(fields: Fields, *, or_own: bool) -> str | None:
    keys = (*_TOOL_ID_KEYS, "callid") if _is_tool_item(fields) else _TOOL_ID_KEYS
    return _identifier(fields, (*keys, "id") if or_own else keys)


def _tool_name(fields: Fields) -> str | None:
    name = _first(fields, ("name", "toolname", "tool", "function"))
    return name.strip() if isinstance(name, str) else None


def _first(fields: Fields, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in fields:
            return fields[key]
    return None


def _identifier(fields: Fields, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in fields and (found := payload.identifier(fields, key)):
            return found
    return None
