"""Noting what a request held, without its words, at a cost that follows what is new in it.

This runs once the reply is over. Σ's cursor marks a beginning of the history that the log has an outline of.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import msgspec

from adapters.payload import MAX_ID_LENGTH
from control_plane.log.change import Change
from control_plane.storage.vault import Vault
from control_plane.supervision.steps import CARD_HEARD
from inference.tokens import text_of
from memory.prompt import Message
from memory.prompt.history import INSTRUCTION_ROLES, RESULT_ROLES, tool_calls
from reducer.events import CursorMoved
from reducer.prompts import OUTLINE_CURSOR, Outline, Outlined, OutlinedCall
from reducer.redaction import redact_value
from reducer.state import CallState

MOST_NEW_MESSAGES = 2000

_ROLES = ("user", "assistant", *RESULT_ROLES, *INSTRUCTION_ROLES)
# A platform may still reword the last few messages, so the mark stays behind them.
_UNSETTLED = 4
_MESSAGES_BETWEEN_MARKS = 8
_WIDEST_MARGIN = 16
_WITHHELD = "withheld"


def digest_of(text: str, vault: Vault) -> str:
    return vault.digest(text.encode(errors="replace"))[:12] if text else ""


class _Digests:
    """Once a card has come up, or if other kinds are chosen, words that may be masked get no hash.

    A hash of three digits gives them away to whoever can have a thousand guesses hashed.
    """

    def __init__(self, state: CallState, vault: Vault) -> None:
        self._vault = vault
        self._masks_more = bool(state.config.redaction.storage)
        self._is_wary = self._masks_more or CARD_HEARD in state.cursor
        self._logged = {turn.text.strip() for turn in state.turns.values()} if self._is_wary else set()

    def of_speech(self, text: str) -> str:
        is_safe = not self._is_wary or not text or text.strip() in self._logged
        return digest_of(text, self._vault) if is_safe else _WITHHELD

    def of_tool_data(self, text: str) -> str:
        is_safe = not self._is_wary or (not self._masks_more and redact_value(text, blunt=True) == text)
        return digest_of(text, self._vault) if is_safe else _WITHHELD


def outline(
    change: Change, messages: Sequence[Message], sizes: Sequence[int], vault: Vault
) -> Outline | None:
    """For a record that goes into `change`. None for a request with too much that is new."""
    start = sum(1 for _ in takewhile(lambda message: message["role"] in INSTRUCTION_ROLES, messages))

    def mark_at(count: int) -> list[Any]:
        return [count, vault.digest(msgspec.json.encode(messages[start : start + count]))]

    mark = change.state.cursor.get(OUTLINE_CURSOR)
    shared = mark[0] if mark and mark == mark_at(mark[0]) else 0
    if len(messages) - shared > MOST_NEW_MESSAGES:
        return None
    settled = len(messages) - start - _UNSETTLED
    if settled - shared >= _MESSAGES_BETWEEN_MARKS:
        change.add(CursorMoved(name=OUTLINE_CURSOR, value=mark_at(settled)))
    elif mark and not shared:
        change.add(CursorMoved(name=OUTLINE_CURSOR))
    digests = _Digests(change.state, vault)
    added = (_outlined(messages[at], sizes[at], digests) for at in range(start + shared, len(messages)))
    return Outline(system=tuple(sizes[:start]), shared=shared, added=tuple(added))


def _outlined(message: Message, tokens: int, digests: _Digests) -> Outlined:
    role, text = message["role"] if message["role"] in _ROLES else "other", text_of(message)
    if role in RESULT_ROLES:
        answers = _name(message.get("tool_call_id") or message.get("name"))
        return Outlined(role, tokens, digests.of_tool_data(text), answers)
    calls = [_call(_name(call.get("id")), call.get("function"), digests) for call in tool_calls(message)]
    if message.get("function_call"):
        calls.append(_call(None, message["function_call"], digests))
    # The log keeps speech without the blanks around it, and a cut counts them.
    words = text.strip()
    before, _, after = text.partition(words) if words else ("", "", "")
    if max(len(before), len(after)) > _WIDEST_MARGIN:
        words, before, after = text, "", ""
    margins = (before, after) if before or after else ()
    return Outlined(role, tokens, digests.of_speech(words), None, tuple(calls), margins)


def _call(call_id: str | None, function: Any, digests: _Digests) -> OutlinedCall:
    function = function if isinstance(function, dict) else {}
    arguments = text_of({"content": function.get("arguments")})
    return OutlinedCall(call_id, _name(function.get("name")), digests.of_tool_data(arguments))


def _name(given: object) -> str:
    return str(given or "")[:MAX_ID_LENGTH]
