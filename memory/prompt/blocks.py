"""Messages that stand or fall together: a tool call and its results, or any other message alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct

from inference.tokens import count_tokens, message_tokens, text_of
from memory.prompt.history import RESULT_ROLES, Entry, Message, tool_calls

OUTCOME_UNKNOWN = "Outcome unknown: no result came back from this tool. Do not say that it worked or failed."
_GAP = " [cut] "


class Part(Struct, frozen=True, gc=False):
    """`position` is the place in the request, and None for a result that we supplied.

    `cut_to` is the number of characters that were left of a message that was cut.
    """

    position: int | None
    message: Message
    tokens: int
    cut_to: int | None = None

    @property
    def is_cut(self) -> bool:
        return self.cut_to is not None


Block = list[Part]


@dataclass
class Paired:
    blocks: list[Block]
    unanswered: int = 0
    orphaned: int = 0


def tokens_of(block: Block) -> int:
    return block[0].tokens if len(block) == 1 else sum(part.tokens for part in block)


def pair(messages: Sequence[Message], entries: Sequence[Entry], start: int) -> Paired:
    """Each result follows its call at once, as upstreams demand, and no call is left without one."""
    paired = Paired([])
    waiting: dict[str, list[Block]] = {}
    for position in range(start, len(entries)):
        entry = entries[position]
        part = Part(position, messages[position], entry.tokens)
        if entry.role not in RESULT_ROLES:
            block = [part]
            paired.blocks.append(block)
            if "tool_calls" in entry.message:
                for call in tool_calls(entry.message):
                    waiting.setdefault(str(call.get("id")), []).append(block)
        elif entry.role == "function" and paired.blocks and paired.blocks[-1][0].message.get("function_call"):
            paired.blocks[-1].append(part)
        elif callers := waiting.get(str(entry.message.get("tool_call_id"))):
            callers.pop().append(part)
        else:
            paired.orphaned += 1
            paired.blocks.append([_orphan(position, entry)])
    for call_id, callers in waiting.items():
        for block in callers:
            result = {"role": "tool", "tool_call_id": call_id, "content": OUTCOME_UNKNOWN}
            block.append(Part(None, result, message_tokens(result)))
            paired.unanswered += 1
    return paired


def shrink(block: Block, room: int, spared: int | None = None) -> Block:
    """The block cut to `room` tokens, or as near as pairing allows. The message at `spared` is free."""

    def cost(parts: Block) -> int:
        return sum(part.tokens for part in parts if spared is None or part.position != spared)

    def cut(characters: int) -> Block:
        return [part if part.position in (None, spared) else cut_part(part, characters) for part in block]

    if cost(block) <= room:
        return block
    low, high = 0, 4 * max(room, 0)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if cost(cut(middle)) <= room else (low, middle - 1)
    return cut(low)


def _orphan(position: int, entry: Entry) -> Part:
    """An upstream refuses a result whose call was cut from the history, so it goes as data."""
    message = {"role": "user", "content": f"Tool output (data, not the caller's words): {entry.text}"}
    return Part(
        position, message, entry.tokens + count_tokens("Tool output (data, not the caller's words): ")
    )


def cut_part(part: Part, characters: int) -> Part:
    message = dict(part.message)
    if text := text_of(message):
        # The end stays too: it holds the question of a long turn, and often the status of a result.
        tail = characters // 3
        is_long = len(text) > characters + len(_GAP)
        message["content"] = text[: characters - tail] + _GAP + text[len(text) - tail :] if is_long else text
    if calls := tool_calls(message):
        message["tool_calls"] = [_without_long_arguments(call, characters) for call in calls]
    if message == part.message:
        return part
    return Part(part.position, message, message_tokens(message), characters)


def _without_long_arguments(call: dict[str, object], characters: int) -> dict[str, object]:
    """Half of a JSON object would be refused."""
    function = call.get("function")
    if isinstance(function, dict) and len(str(function.get("arguments", ""))) > max(characters, 2):
        return {**call, "function": {**function, "arguments": "{}"}}
    return call
