"""Taking a model's reasoning out of its reply, so that no voice reads it aloud."""

import re

from adapters.payload import mapping, text
from control_plane.proxy.chunks import Chunk, choices, like

_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "thinking", "thinking_blocks")
_TAGS = tuple(
    f"<{slash}{name}>" for name in ("think", "thinking", "thought", "reasoning") for slash in ("", "/")
)
_TAG = re.compile("|".join(_TAGS), re.IGNORECASE)
_LONGEST_TAG = max(map(len, _TAGS))


class Speakable:
    """The text outside reasoning tags. Only what may be the beginning of a tag is held back."""

    def __init__(self, starts_in_thought: bool = False) -> None:
        self._closer = "</think>" if starts_in_thought else None
        self._held = ""
        self._has_thought = self._has_spoken = False

    def feed(self, piece: str) -> str:
        piece, self._held = self._held + piece, ""
        spoken, start = [], 0
        for found in _TAG.finditer(piece):
            tag = found[0].lower()
            if self._closer is None:
                spoken.append(piece[start : found.start()])
                self._closer = None if tag[1] == "/" else f"</{tag[1:]}"
            elif tag == self._closer:
                self._closer = None
            start, self._has_thought = found.end(), True
        end = len(piece)
        opened = piece.rfind("<", max(start, end - _LONGEST_TAG))
        if opened >= 0 and any(tag.startswith(piece[opened:].lower()) for tag in _TAGS):
            self._held, end = piece[opened:], opened
        if self._closer is None:
            spoken.append(piece[start:end])
        words = "".join(spoken)
        if self._has_thought and not self._has_spoken:
            words = words.lstrip()
        self._has_spoken |= bool(words.strip())
        return words

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held if self._closer is None else ""


class ReasoningFilter:
    """For one reply."""

    def __init__(self, starts_in_thought: bool) -> None:
        self._starts_in_thought = starts_in_thought
        self._texts: dict[int, Speakable] = {}

    def clean(self, chunk: Chunk) -> None:
        for choice in choices(chunk):
            delta = mapping(choice, "delta")
            for name in _FIELDS:
                delta.pop(name, None)
            if isinstance(parts := delta.get("content"), list):
                spoken = (part for part in parts if text(part, "type") == "text")
                delta["content"] = "".join(text(part, "text") or "" for part in spoken)
            index = index if isinstance(index := choice.get("index"), int) else 0
            if index not in self._texts:
                self._texts[index] = Speakable(self._starts_in_thought)
            if piece := text(delta, "content"):
                delta["content"] = self._texts[index].feed(piece)
            if choice.get("finish_reason") and (rest := self._texts[index].flush()):
                choice["delta"] = delta | {"content": (text(delta, "content") or "") + rest}

    def rest(self, last: Chunk) -> list[Chunk]:
        """What is still held when a stream ends without a finish reason."""
        held = ((index, speakable.flush()) for index, speakable in self._texts.items())
        return [like(last, {"content": words}, index=index) for index, words in held if words]
