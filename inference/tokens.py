"""Token counts that need no vocabulary. The upstream's tokenizer is unknown, so they err on the high side."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

# The role and the marks around a message.
MESSAGE_TOKENS = 4
# An image, a file or a piece of audio. Their true cost depends on the model and cannot be read from a request.
MEDIA_TOKENS = 85

_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}| (?=[0-9 ])|[^ ]")


def count_tokens(text: str) -> int:
    """Never less than one for four characters."""
    pieces = len(_PIECE.findall(text))
    if not text.isascii():
        pieces += (len(text.encode(errors="replace")) - len(text)) // 2
    return max(pieces, -(-len(text) // 4))


def text_of(message: Mapping[str, Any]) -> str:
    """The words of a chat message, whether its content is a string or a list of parts."""
    content = message.get("content")
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := _part_text(part)))
    return "" if content is None else json.dumps(content, ensure_ascii=False)


def message_tokens(message: Mapping[str, Any]) -> int:
    tokens = MESSAGE_TOKENS + count_tokens(text_of(message))
    if isinstance(content := message.get("content"), list):
        tokens += MEDIA_TOKENS * sum(_part_text(part) is None for part in content)
    for name, value in message.items():
        if value and name in ("name", "refusal", "tool_call_id", "tool_calls", "function_call"):
            tokens += count_tokens(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return tokens


def prompt_tokens(messages: Iterable[Mapping[str, Any]]) -> int:
    return sum(map(message_tokens, messages))


def _part_text(part: Any) -> str | None:
    text = part.get("text", part.get("refusal")) if isinstance(part, dict) else part
    return text if isinstance(text, str) else None
