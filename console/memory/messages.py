"""A chat message, as a page shows it."""

from dataclasses import dataclass

from inference.tokens import text_of
from memory.prompt import Message
from memory.prompt.history import tool_calls

_SPEAKERS = {
    "user": "Caller",
    "assistant": "Agent",
    "tool": "Tool result",
    "function": "Tool result",
    "system": "Instructions",
    "developer": "Instructions",
}
_MOST_CHARACTERS = 12_000


@dataclass(frozen=True)
class Words:
    """`calls` are the name and arguments of each tool called. `unshown` counts what the page leaves out."""

    text: str
    calls: tuple[tuple[str, str], ...] = ()
    unshown: int = 0

    @property
    def is_json(self) -> bool:
        return self.text.startswith(("{", "[{", '["'))


def speaker_of(message: Message) -> str:
    return _SPEAKERS.get(str(message.get("role")), "Other")


def words_of(message: Message) -> Words:
    text = text_of(message).strip()
    functions = [call.get("function") for call in tool_calls(message)] + [message.get("function_call")]
    calls = [
        (str(function.get("name", "")), str(function.get("arguments") or ""))
        for function in functions
        if isinstance(function, dict)
    ]
    return Words(
        text[:_MOST_CHARACTERS],
        tuple((name, arguments[:_MOST_CHARACTERS]) for name, arguments in calls),
        sum(max(0, len(each) - _MOST_CHARACTERS) for each in (text, *(arguments for _, arguments in calls))),
    )
