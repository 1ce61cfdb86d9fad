"""What has been worked out about a call's messages, kept so that a request pays only for its new ones."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inference.tokens import message_tokens, text_of
from memory.fading import Index, Speaker, Turn

Message = Mapping[str, Any]

INSTRUCTION_ROLES = ("system", "developer")
RESULT_ROLES = ("tool", "function")
_SPEAKERS: dict[str, Speaker] = {"user": "caller", "assistant": "agent", "tool": "tool", "function": "tool"}


@dataclass(frozen=True, slots=True)
class Entry:
    """`turn` counts the caller's turns: a reply shares the number of the turn that it answers."""

    message: Message
    role: str
    text: str
    tokens: int
    turn: int


class History:
    """Only a cache: whatever it held before, the same request gives the same prompt. One thread at a time."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.index = Index()
        self._indexed = 0

    def read(self, messages: Sequence[Message]) -> None:
        """Make the entries those of `messages`, which may have grown, been edited or lost their beginning."""
        same = 0
        for entry, message in zip(self.entries, messages, strict=False):
            if entry.message != message:
                break
            same += 1
        known = {entry.text: entry for entry in self.entries[same:]}
        del self.entries[same:]
        self._indexed = min(self._indexed, same)
        turn = self.entries[-1].turn if self.entries else 0
        for message in messages[same:]:
            role, text = str(message.get("role")), text_of(message)
            turn += role == "user"
            if (old := known.get(text)) is not None and old.message == message:
                self.entries.append(Entry(old.message, role, text, old.tokens, turn))
            else:
                self.entries.append(Entry(_snapshot(message), role, text, message_tokens(message), turn))

    def indexed(self) -> Index:
        """The index, in step with the entries. It is built only when something has to fade."""
        turns = [self._turn(position) for position in range(self._indexed, len(self.entries))]
        self.index.replace_from(self._indexed, turns)
        self._indexed = len(self.entries)
        return self.index

    @property
    def characters(self) -> int:
        return sum(len(entry.text) for entry in self.entries)

    def _turn(self, position: int) -> Turn:
        entry = self.entries[position]
        speaker = _SPEAKERS.get(entry.role)
        if speaker is None:
            return Turn("agent", entry.turn, "")
        return Turn(speaker, entry.turn, entry.text, self._tool_name(position) if speaker == "tool" else "")

    def _tool_name(self, position: int) -> str:
        result = self.entries[position].message
        for entry in reversed(self.entries[max(0, position - 32) : position]):
            for call in tool_calls(entry.message):
                if call.get("id") == result.get("tool_call_id") and isinstance(call.get("function"), dict):
                    return str(call["function"].get("name", ""))
        return str(result.get("name") or "")


def first_spoken(entries: Sequence[Entry]) -> int:
    """Where the system prompt ends."""
    return next((at for at, entry in enumerate(entries) if entry.role not in INSTRUCTION_ROLES), len(entries))


def tool_calls(message: Message) -> list[dict[str, Any]]:
    calls = message.get("tool_calls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def _snapshot(message: Message) -> Message:
    """The owner of a request may change its messages afterwards."""
    return {
        name: value if isinstance(value, str) else copy.deepcopy(value) for name, value in message.items()
    }
