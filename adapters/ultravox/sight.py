"""Whether every tool run is known. HTTP tools show in no frame, and the message list may lag the call."""

from msgspec.structs import replace

from reducer.events import Event, SightLearned
from reducer.state import CallState


def seeing_all(is_whole: bool, state: CallState) -> list[Event]:
    if is_whole != state.sight.partial:
        return []
    return [SightLearned(sight=replace(state.sight, partial=not is_whole))]
