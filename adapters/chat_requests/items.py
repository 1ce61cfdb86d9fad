"""A request's messages as a flat list of what was said and done."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec import Struct

from adapters.base import Malformed
from adapters.payload import MAX_ID_LENGTH, field, items, text
from reducer.decisions import NOTE_MARKER

ChatMessage = Mapping[str, Any]
Kind = Literal["caller", "agent", "tool_call", "result"]

_SPEAKERS: dict[str, Kind] = {"user": "caller", "assistant": "agent"}


class Item(Struct, frozen=True, gc=False):
    """`text` is the speech, the arguments or the result. `run_id` and `name` are a tool's."""

    kind: Kind
    text: Any
    run_id: str = ""
    name: str = ""


def messages_in(body: Any) -> list[ChatMessage]:
    if not isinstance(body, dict):
        raise Malformed("expected a JSON object")
    messages = body.get("messages")
    if not isinstance(messages, list):
        raise Malformed("messages must be a list")
    for index, message in enumerate(messages):
        if type(message) is not dict or type(message.get("role")) is not str:
            raise Malformed(f"messages[{index}] must be an object with a role")
    return messages


def items_of(messages: Iterable[ChatMessage], placeholders: tuple[str, ...] = ()) -> list[Item]:
    """A result that begins with one of `placeholders` is the platform's way to say that there is none yet."""
    found: list[Item] = []
    runs = _RunIds()
    for message in messages:
        role, content = message["role"], message.get("content")
        if type(content) is list and role != "function":
            content = _joined(content)
        if speaker := _SPEAKERS.get(role):
            words = content.strip() if type(content) is str else ""
            if words and (speaker == "agent" or NOTE_MARKER not in words):
                found.append(Item(speaker, words))
            if len(message) > 2 or content is None:
                found += _calls(message, runs)
        elif role in ("tool", "function") and not (type(content) is str and content.startswith(placeholders)):
            name = text(message, "name") or ""
            found.append(Item("result", content, runs.latest(message.get("tool_call_id") or name), name))
    return found


class _RunIds:
    """Some models number their calls afresh in each reply, so an id that comes again names another run."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def next(self, given: object) -> str:
        self._uses[str(given)] += 1
        return self.latest(given)

    def latest(self, given: object) -> str:
        uses = self._uses[str(given)]
        name = str(given)[:MAX_ID_LENGTH] or "unnamed"
        return name if uses <= 1 else f"{name}~{uses}"


def _calls(message: ChatMessage, runs: _RunIds) -> list[Item]:
    calls = items(message, "tool_calls")
    if isinstance(function := message.get("function_call"), dict):
        calls = [*calls, {"function": function}]
    found = []
    for call in calls:
        if name := text(call, "function", "name") or text(call, "custom", "name"):
            arguments = field(call, "function", "arguments") or field(call, "custom", "input")
            found.append(Item("tool_call", arguments, runs.next(call.get("id") or name), name))
    return found


def _joined(parts: list[Any]) -> Any:
    texts = [words for part in parts if (words := text(part) or text(part, "text"))]
    return "\n".join(texts) if texts else parts
