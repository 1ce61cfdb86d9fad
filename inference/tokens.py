"""Token counts that need no vocabulary. The upstream's tokenizer is unknown, so they err on the high side."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

# The role and the marks around a message.
MESSAGE_TOKENS = 4
# An image, a file or a piece of audio. Their true cost cannot be read from a request.
MEDIA_TOKENS = 85

_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}| (?=[0-9 ])|[^ ]")
_SENTENCE = re.compile(r'[^.!?"\n]+')
_ENGLISH = re.compile(
    r"\b(?:the|and|you|your|it|is|are|that|this|to|of|for|with|my|we|they|he|she|what|how|have|be|at|not|I|yes)\b|_",
    re.IGNORECASE,
)
_LETTER = re.compile("[A-Za-z]")
_LETTERS_PER_FOREIGN_TOKEN = 2.4


def count_tokens(text: str) -> int:
    """Never less than one for four characters."""
    tokens = len(_PIECE.findall(text))
    # Vocabularies favour English, and cut the words of other languages finer.
    for sentence in _SENTENCE.findall(text):
        if len(sentence) > 2 and not _ENGLISH.search(sentence):
            finer = math.ceil(len(_LETTER.findall(sentence)) / _LETTERS_PER_FOREIGN_TOKEN)
            tokens += max(0, finer - len(_PIECE.findall(sentence)))
    if not text.isascii():
        tokens += math.ceil((len(text.encode(errors="replace")) - len(text)) / 2)
    return max(tokens, math.ceil(len(text) / 4))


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
