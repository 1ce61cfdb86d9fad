"""Frameworks that run in the operator's own process, where `sidecar_client` reports and applies notes."""

from abc import abstractmethod
from typing import Any

from adapters.actions import Action, Frame
from adapters.base import Adapter, Malformed, Message
from adapters.echo import is_our_note
from adapters.payload import field, identifier, number, plausible_time, required_text, text
from adapters.vendor_api import Options
from reducer.config import Sight
from reducer.decisions import Decision
from reducer.events import CallStarted, CursorMoved, Event, SightLearned, Speech, WhisperUpdated
from reducer.state import CallState

_TAKES_NO_NOTES = "takes_no_notes"


class InProcess(Adapter[Options]):
    options_type = Options

    @abstractmethod
    def read(self, kind: str, message: Message, state: CallState) -> list[Event]:
        """The events in one of the framework's own messages."""

    def call_id(self, message: Message) -> str | None:
        return identifier(message.body, "call_id")

    def parse(self, message: Message, state: CallState) -> list[Event]:
        body = message.body
        if not isinstance(body, dict):
            raise Malformed("expected a JSON object")
        match kind := required_text(body, "type"):
            case "start":
                return _start(body)
            case "note_shown":
                whisper = state.whispers.get(identifier(body, "id") or "")
                return [WhisperUpdated(whisper_id=whisper.id, status="confirmed")] if whisper else []
        return [event for event in self.read(kind, message, state) if not is_echo(event)]

    def compile(
        self, whisper_id: str, decision: Decision, state: CallState, options: Options
    ) -> Action | None:
        if _TAKES_NO_NOTES in state.cursor:
            return None
        return Frame({"type": decision.kind, "id": whisper_id, "text": decision.text})


def is_echo(event: Event) -> bool:
    return isinstance(event, Speech) and event.role == "caller" and is_our_note(event.text)


def epoch(value: Any, *path: str) -> float | None:
    return plausible_time(number(value, *path))


def required_id(value: Any, *path: str) -> str:
    found = identifier(value, *path)
    if found is None:
        raise Malformed(f"{'.'.join(path)} is missing")
    return found


def _start(body: Any) -> list[Event]:
    events: list[Event] = [
        CallStarted(at=epoch(body, "at"), caller_number=_phone(body, "from"), agent_number=_phone(body, "to"))
    ]
    if field(body, "shows_tools") is False:
        events.append(SightLearned(sight=Sight(tool_results=False)))
    if field(body, "takes_notes") is False:
        events.append(CursorMoved(name=_TAKES_NO_NOTES, value=True))
    return events


def _phone(body: Any, name: str) -> str | None:
    return None if text(body, name) == "unknown" else identifier(body, name)
