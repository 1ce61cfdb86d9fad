"""A reply is always handled as chunks. One that comes or is wanted whole is converted at the edge."""

from typing import Any

from adapters.payload import items, mapping, text

Chunk = dict[str, Any]

# A stream sends these in pieces. Any other text is whole, however often it is repeated.
_GROWING = frozenset({"content", "refusal", "arguments", "input", "transcript", "data"})


def choices(chunk: Chunk) -> list[dict[str, Any]]:
    return [choice for choice in items(chunk, "choices") if isinstance(choice, dict)]


def first_choice(chunk: Chunk) -> dict[str, Any]:
    return next((choice for choice in choices(chunk) if not choice.get("index")), {})


def words_in(chunk: Chunk) -> str:
    return text(first_choice(chunk), "delta", "content") or ""


def calls_a_tool(chunk: Chunk) -> bool:
    delta = mapping(first_choice(chunk), "delta")
    return bool(delta.get("tool_calls") or delta.get("function_call"))


def says_something(chunk: Chunk) -> bool:
    """False for the empty chunks with which a stream opens, and for those that held only reasoning."""
    return any(
        choice.get("finish_reason")
        or any(value for name, value in mapping(choice, "delta").items() if name != "role")
        for choice in choices(chunk)
    )


def like(chunk: Chunk, delta: dict[str, Any], finish_reason: str | None = None, index: int = 0) -> Chunk:
    """A chunk of our own in the same stream."""
    envelope = {name: chunk[name] for name in ("id", "object", "created", "model") if name in chunk}
    return envelope | {"choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}]}


def as_chunk(completion: dict[str, Any]) -> Chunk:
    for index, choice in enumerate(choices(completion)):
        choice.setdefault("index", index)
        choice["delta"] = choice.pop("message", {})
        for number, call in enumerate(items(choice, "delta", "tool_calls")):
            if isinstance(call, dict):
                call["index"] = number
    return completion | {"object": "chat.completion.chunk"}


class Whole:
    """Chunks, put together."""

    def __init__(self) -> None:
        self._fields: dict[str, Any] = {}

    def add(self, chunk: Chunk) -> None:
        _merge(self._fields, chunk)

    def completion(self) -> dict[str, Any]:
        whole: dict[str, Any] = _joined(self._fields)
        for choice in choices(whole):
            choice["message"] = {"role": "assistant", "content": None} | mapping(choice, "delta")
            choice.pop("delta", None)
            for call in items(choice, "message", "tool_calls"):
                if isinstance(call, dict):
                    call.pop("index", None)
        return whole | {"object": "chat.completion"}


class _Pieces(list[str]):
    """Text that is joined once, at the end."""


def _merge(whole: dict[str, Any], part: dict[str, Any]) -> None:
    for name, value in part.items():
        known = whole.get(name)
        if isinstance(value, dict):
            if not isinstance(known, dict):
                known = whole[name] = {}
            _merge(known, value)
        elif isinstance(value, list):
            if type(known) is not list:
                known = whole[name] = []
            for item in value:
                _merge_item(known, item, by_index=name in ("choices", "tool_calls"))
        elif isinstance(value, str) and name in _GROWING:
            if not isinstance(known, _Pieces):
                known = whole[name] = _Pieces()
            known.append(value)
        elif known is None or value not in (None, ""):
            whole[name] = value


def _merge_item(known: list[Any], item: Any, *, by_index: bool) -> None:
    if not (by_index and isinstance(item, dict)):
        known.append(item)
        return
    for other in reversed(known):
        if isinstance(other, dict) and other.get("index") == item.get("index"):
            # Some servers give every tool call the same index, and tell them apart by id.
            if item.get("id") in (None, "", other.get("id")):
                _merge(other, item)
                return
            break
    known.append({})
    _merge(known[-1], item)


def _joined(value: Any) -> Any:
    if isinstance(value, _Pieces):
        return "".join(value)
    if isinstance(value, list):
        return [_joined(item) for item in value]
    return {name: _joined(item) for name, item in value.items()} if isinstance(value, dict) else value
