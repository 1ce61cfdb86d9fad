"""A saved log of a platform's webhooks tells of each call many times: live, and in several final records."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from adapters.base import Malformed, Message
from adapters.files.results import FileCall, Problem
from adapters.registry import ADAPTERS
from reducer.events import Speech, ToolCalled, ToolReturned, Unrecognised
from reducer.state import CallState

MAX_REMEMBERED_CALLS = 10_000

# A platform, and its id for a call.
CallKey = tuple[str, str]

_LOGGED = {
    name: adapter
    for name, adapter in ADAPTERS.items()
    if (record := adapter.capabilities.features.post_call_record).how and record.basis != "ours"
}


def live_event_of(value: Any) -> CallKey | None:
    """The call that a platform's webhook body belongs to."""
    message = Message(value)
    for provider, adapter in _LOGGED.items():
        with suppress(Malformed):
            if call_id := adapter.call_id(message):
                events = adapter.parse(message, CallState())
                if not any(isinstance(event, Unrecognised) for event in events):
                    return provider, call_id
    return None


class WebhookLog:
    """Gives each call once. Records under one id that tell different stories are all kept."""

    def __init__(self) -> None:
        self._stories: dict[CallKey, int] = {}
        # What stands for a call until a record with its conversation comes.
        self._waiting: dict[CallKey, FileCall | Problem] = {}

    def record(self, call: FileCall) -> Iterator[FileCall | Problem]:
        key = (call.format, call.id)
        told = [event for event in call.events if isinstance(event, Speech | ToolCalled | ToolReturned)]
        if not told:
            yield from self._hold(key, call)
            return
        story = hash(msgspec.json.encode(told, order="deterministic"))
        self._waiting.pop(key, None)
        if self._stories.get(key) != story:
            yield call
        self._stories[key] = story
        if len(self._stories) > MAX_REMEMBERED_CALLS:
            del self._stories[next(iter(self._stories))]

    def live_event(self, key: CallKey, problem: Problem) -> Iterator[FileCall | Problem]:
        """`problem` is given only if the call's final record never comes."""
        if key not in self._waiting:
            yield from self._hold(key, problem)

    def rest(self) -> list[FileCall | Problem]:
        return list(self._waiting.values())

    def _hold(self, key: CallKey, item: FileCall | Problem) -> Iterator[FileCall | Problem]:
        if key not in self._stories:
            self._waiting[key] = item
        if len(self._waiting) > MAX_REMEMBERED_CALLS:
            yield self._waiting.pop(next(iter(self._waiting)))
