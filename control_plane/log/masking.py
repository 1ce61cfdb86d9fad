"""Personal details on their way into a call's log, for an agent that keeps some kinds out of storage.

Σ's cursor holds what makes this repeatable on any node: a keyed hash of each detail, by which a repeat is
known, and a note of each input that was masked, so that it is masked alike when it is delivered again.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, cast
from uuid import UUID

import msgspec
from msgspec.structs import replace

from control_plane.log.change import Change
from control_plane.storage.vault import Vault
from inference.language import identify
from reducer.config import DetailKind
from reducer.events import CursorMoved, Event, PlatformError, Role, Speech, ToolCalled, ToolReturned
from reducer.fold.speech import changes_nothing, turn_id_of
from reducer.redaction import redact_event
from reducer.redaction.conversation import turns_before
from reducer.redaction.personal.dialogue import context_after
from reducer.redaction.personal.masker import KNOWN, Masker
from reducer.redaction.personal.masks import without_masks
from reducer.redaction.personal.passage import Context

_MOST_KNOWN = 500
# A tool may list a whole day's patients, and must leave room for what the caller says.
_MOST_KNOWN_FROM_TOOLS = 300
_MOST_FROM_ONE_TOOL = 60


def digest_for(call_id: UUID, vault: Vault) -> Callable[[str], str]:
    """No two calls hash a value alike, so a tag cannot follow a person from call to call."""
    return lambda text: vault.digest(call_id.bytes + text.encode(errors="replace"))[:12]


class Masking:
    def __init__(self, change: Change, vault: Vault) -> None:
        self._change = change
        self._digest = digest_for(change.call.id, vault)
        self._known: dict[str, DetailKind] = dict(change.state.cursor.get(KNOWN, ()))

    def read_ahead(self, events: Sequence[Event]) -> None:
        """A whole call at once may use a name before it gives it."""
        said: list[tuple[Role, str]] = []
        for event in events if len(events) > 2 else ():
            if isinstance(event, Speech) and event.final:
                text = self.as_logged(event.text) or self._learning(
                    event.text, context_after(said, event.role)
                )
                said.append((event.role, text))
            elif isinstance(event, ToolCalled | ToolReturned):
                self._tool_data(
                    event.arguments if isinstance(event, ToolCalled) else event.result, is_noted=False
                )

    def is_repeat(self, event: Event) -> bool:
        """An adapter cannot match a masked turn, so a cumulative history brings every one of them again."""
        if not isinstance(event, Speech) or (logged := self.as_logged(event.text)) is None:
            return False
        return changes_nothing(self._change.state, replace(event, text=logged))

    def masked(self, heard: Event, event: Event) -> Event:
        """`event` is `heard` less its cards, a part of which could pass for a phone number.

        A finished turn comes back with its language.
        """
        if isinstance(heard, Speech) and isinstance(event, Speech):
            return self._speech(heard, event)
        if isinstance(event, ToolCalled):
            return replace(event, arguments=self._tool_data(event.arguments))
        if isinstance(event, ToolReturned):
            return replace(event, result=self._tool_data(event.result))
        if isinstance(event, PlatformError):
            return replace(event, message=self.text(event.message))
        return event

    def remember(self) -> None:
        if len(self._known) > len(self._change.state.cursor.get(KNOWN, ())):
            self._change.add(CursorMoved(name=KNOWN, value=list(self._known.items())))

    def text(self, text: str) -> str:
        return self._masker().text(text)

    def as_logged(self, text: str) -> str | None:
        """What a finished turn with these words was masked as, if it was."""
        logged: str | None = self._change.state.cursor.get(self._note_of(text))
        return logged

    def _speech(self, event: Speech, spoken: Speech) -> Event:
        state = self._change.state
        known = state.turns.get(turn_id_of(event, state.seq + 1))
        logged = self.as_logged(event.text)
        if logged is not None:
            spoken = cast(Speech, redact_event(replace(event, text=logged), state))
        # Words that are stored already gain nothing from a mask, and would not match their first copy.
        same = (
            turn
            for turn in map(state.turns.__getitem__, state.recent_turns)
            if turn.on_record != event.on_record
        )
        is_stored = any(turn and turn.final and turn.text == spoken.text for turn in (known, *same))
        text = spoken.text
        if logged is None and not is_stored:
            context = Context(growing=not event.final)
            for route in turns_before(event, known, state):
                context |= context_after([(turn.role, turn.text) for turn in route], event.role)
            text = self._learning(text, context)
            if event.final and text != spoken.text:
                self._change.add(CursorMoved(name=self._note_of(event.text), value=text))
        # Our masks are English words, and would be taken for a change of language.
        language = event.language or (identify(without_masks(text)) if event.final else None)
        return replace(spoken, text=text, language=language)

    def _learning(self, text: str, context: Context) -> str:
        masker = self._masker()
        masked = masker.text(text, context)
        self._learn(masker, _MOST_KNOWN)
        return masked

    def _tool_data(self, value: Any, *, is_noted: bool = True) -> Any:
        """The same data is always masked by what was known when it first came, so a retry stays a retry."""
        state = self._change.state
        if value is None or any(value in (run.arguments, run.result) for run in state.recent_runs()):
            return value
        note = self._note_of(msgspec.json.encode(value, order="sorted").decode())
        if (count := state.cursor.get(f"{note}:known")) is not None:
            return self._masker(count).value(value)
        masker, count = self._masker(), len(self._known)
        masked = masker.value(value)
        self._learn(masker, min(_MOST_KNOWN_FROM_TOOLS, count + _MOST_FROM_ONE_TOOL))
        if is_noted and masked != value:
            self._change.add(CursorMoved(name=f"{note}:known", value=count))
        return masked

    def _masker(self, count: int | None = None) -> Masker:
        config = self._change.state.config
        known = dict(self._known if count is None else islice(self._known.items(), count))
        return Masker(config, config.redaction.storage, self._digest, known)

    def _learn(self, masker: Masker, most: int) -> None:
        self._known.update(islice(masker.known.items(), len(self._known), max(most, len(self._known))))

    def _note_of(self, text: str) -> str:
        """Under the kinds of the moment, so that a wider choice applies to what is said again."""
        return (
            f"masked:{self._digest(' '.join((*self._change.state.config.redaction.storage, text.strip())))}"
        )
