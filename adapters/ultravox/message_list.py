"""A call's list of messages. Beside a socket it adds only the tool runs, placed among the socket's turns."""

import re
from collections import defaultdict, deque
from typing import Any

from msgspec.structs import replace

from adapters.echo import confirmations
from adapters.history import HistoryItem, news_in_history
from adapters.payload import identifier, plausible_time, text, tool_arguments
from adapters.ultravox.cursors import LISTED, SPEECH_FROM, remembered, speech_is_listed
from adapters.ultravox.frames import is_instruction
from adapters.ultravox.sight import seeing_all
from reducer.events import Event, HistorySeen, Role, Speech, ToolCalled, ToolReturned
from reducer.records import Turn
from reducer.state import CallState

_ROLES: dict[str, Role] = {"MESSAGE_ROLE_USER": "caller", "MESSAGE_ROLE_AGENT": "agent"}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)s")
_NOT_LETTER = re.compile(r"[\W\d]+")
_OPENING = 80
_TURNS_AHEAD = 6


def events(messages: list[Any], joined_at: float | None, state: CallState, *, is_over: bool) -> list[Event]:
    history, echoes = _read(messages, joined_at)
    if state.config.tools_report:
        history = [item for item in history if isinstance(item, Speech)]
    found = remembered(LISTED, True, state)
    # Whatever a failed poll missed is in this one.
    found += [HistorySeen(rank=state.history_rank)] if state.has_gap else []
    size = sum(len(item.text) for item in history if isinstance(item, Speech))
    if speech_is_listed(state):
        found += remembered(SPEECH_FROM, "list", state) if size else []
        found += seeing_all(True, state) + confirmations(echoes, state)
        return found + news_in_history(history, (float(is_over), len(messages), size), state)
    turns = sorted(state.turns.values(), key=_ordinal)
    tools, reached = _among_turns(history, turns)
    news = news_in_history(tools, (float(is_over), len(messages), size, len(turns)), state)
    is_level = is_over or all(_ordinal(turn) <= reached for turn in turns if turn.reading.claims)
    if is_level:
        found += seeing_all(True, state)
    return found + news


def _read(messages: list[Any], joined_at: float | None) -> tuple[list[HistoryItem], list[str]]:
    history: list[HistoryItem] = []
    echoes = []
    unanswered: dict[str, deque[str]] = defaultdict(deque)
    for position, message in enumerate(messages):
        kind, words = text(message, "role") or "", text(message, "text")
        name, invocation = text(message, "toolName") or "", identifier(message, "invocationId")
        item: HistoryItem
        if kind == "MESSAGE_ROLE_TOOL_CALL":
            if invocation is None:
                unanswered[name].append(invocation := f"message:{position}")
            item = ToolCalled(tool_call_id=invocation, name=name, arguments=tool_arguments(words))
        elif kind == "MESSAGE_ROLE_TOOL_RESULT":
            if invocation is None:
                invocation = unanswered[name].popleft() if unanswered[name] else f"message:{position}"
            error = text(message, "errorDetails")
            item = ToolReturned(
                tool_call_id=invocation, name=name, result=error or words, status="error" if error else None
            )
        elif kind not in _ROLES or words is None or not words.strip():
            continue
        elif _ROLES[kind] == "caller" and is_instruction(words):
            echoes.append(words)
            continue
        else:
            at, ended_at = (_time(message, edge, joined_at) for edge in ("start", "end"))
            item = Speech(role=_ROLES[kind], text=words.strip(), at=at, ended_at=ended_at)
        history.append(replace(item, position=position, on_record=True))
    return history, echoes


def _time(message: Any, edge: str, joined_at: float | None) -> float | None:
    offset = _DURATION.fullmatch(text(message, "timespan", edge) or "")
    return plausible_time((joined_at or 0.0) + float(offset[1])) if offset else None


def _among_turns(history: list[HistoryItem], turns: list[Turn]) -> tuple[list[HistoryItem], float]:
    """The tool items, each just after the last turn that it follows; and the last ordinal that is listed.

    Ultravox does not promise that a message's index is its ordinal, so the two are matched by their words.
    """
    tools: list[HistoryItem] = []
    reached, unmatched, since = -1.0, 0, 0
    for item in history:
        if not isinstance(item, Speech):
            since += 1
            tools.append(replace(item, position=reached + since / (since + 1)))
            continue
        for index, turn in enumerate(turns[unmatched : unmatched + _TURNS_AHEAD], start=unmatched):
            if turn.role == item.role and _open_alike(turn.text, item.text):
                reached, unmatched, since = _ordinal(turn), index + 1, 0
                break
    return tools, reached


def _open_alike(spoken: str, listed: str) -> bool:
    """Either may be cut short, and the spoken one is compared only as far as its first mask."""
    first, second = (
        _NOT_LETTER.sub("", words[:_OPENING].casefold()) for words in (spoken.partition("[")[0], listed)
    )
    return bool(first and second) and (first.startswith(second) or second.startswith(first))


def _ordinal(turn: Turn) -> float:
    return turn.place.position or 0.0
