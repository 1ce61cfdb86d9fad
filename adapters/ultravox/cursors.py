"""What is remembered of an Ultravox call between messages."""

from typing import Any

from reducer.events import CursorMoved, Event
from reducer.state import CallState

CALL_ID = "call_id"
# The channel on which data messages reach us.
SOCKET = "socket"
# Speech comes from "frames" or from the "list", whichever gave it first. The two share no ids.
SPEECH_FROM = "speech_from"
# The message list has been read at least once.
LISTED = "listed"
# The ordinal of the latest transcript that is an instruction and not speech.
INSTRUCTION = "instruction"


def remembered(name: str, value: Any, state: CallState) -> list[Event]:
    return [] if state.cursor.get(name) == value else [CursorMoved(name=name, value=value)]


def speech_is_listed(state: CallState) -> bool:
    """Until somebody has spoken, a call with a socket is expected to be heard there."""
    source = state.cursor.get(SPEECH_FROM)
    return source == "list" or (source is None and SOCKET not in state.cursor)
