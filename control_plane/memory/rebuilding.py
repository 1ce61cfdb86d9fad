"""A past request's messages, from its outline and the words in the call's log.

Words count as the request's own only if their keyed hash is the outline's.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from control_plane.log.reader import Stored
from control_plane.memory.outlining import digest_of
from control_plane.storage.vault import Vault
from inference.tokens import message_tokens, text_of
from memory.prompt.history import RESULT_ROLES
from memory.prompt.retelling import Fidelity, Original
from reducer.events import PromptSent, Speech, SpeechWithdrawn, ToolCalled, ToolReturned
from reducer.prompts import Outlined, OutlinedCall, PromptRecord
from reducer.redaction.cues import CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK
from reducer.redaction.personal.masks import holds_mask

_ROLES = {"caller": "user", "agent": "assistant"}
_MASKS = (CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK)
_COMPACT = (",", ":")
# Of each speaker. Earlier turns still get their exact words, but no link to the timeline.
_MOST_TURNS_ALIGNED = 500

Item = Speech | ToolCalled | ToolReturned


def rebuild(log: Sequence[Stored], seq: int, record: PromptRecord, vault: Vault) -> list[Original] | None:
    """The request of the record at `seq`. None if not even its shape is known."""
    before = [stored for stored in log if stored.seq <= seq]
    if record.outline is None:
        return _by_counting(_history(before), record)
    lines: list[Outlined] = []
    for stored in before:
        if isinstance(stored.event, PromptSent) and (outline := stored.event.record.outline):
            lines[outline.shared :] = outline.added
    if len(record.outline.system) + len(lines) != record.messages:
        return None
    words = _Words(vault)
    words.learn(stored.event for stored in log)
    turns = _turns_of(lines, _history(before), vault)
    system = [Original({"role": "system"}, tokens, "unknown") for tokens in record.outline.system]
    return system + [words.original(line, turns.get(at)) for at, line in enumerate(lines)]


@dataclass
class _Words:
    """Every text that the log has ever held, by its digest, and each tool run's data by the run's id."""

    vault: Vault
    texts: dict[str, str] = field(default_factory=lambda: {"": ""})
    arguments: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)

    def learn(self, events: Iterable[object]) -> None:
        for event in events:
            spellings: list[str] = []
            if isinstance(event, Speech):
                spellings = [event.text.strip()]
            elif isinstance(event, ToolCalled):
                spellings = _spellings(event.arguments)
                self.arguments[event.tool_call_id] = spellings[0]
            elif isinstance(event, ToolReturned):
                spellings = _spellings(event.result)
                self.results[event.tool_call_id] = spellings[0]
            self.texts.update((digest_of(text, self.vault), text) for text in spellings)

    def original(self, line: Outlined, turn: Speech | None) -> Original:
        message: dict[str, Any] = {"role": line.role}
        run_id = self._run(line.answers or next((call.id or call.name for call in line.calls), None))
        if line.role in RESULT_ROLES:
            message["tool_call_id"] = line.answers
            text, fidelity = self._text(line.digest, self.results.get(run_id or ""))
        else:
            text, fidelity = self._text(line.digest, turn.text if turn and _may_differ(turn) else None)
            text = text.join(line.margins) if line.margins else text
        message["content"] = text
        found = [fidelity, *(self._add_call(message, call) for call in line.calls)]
        fidelity = "unknown" if "unknown" in found else "logged" if "logged" in found else "exact"
        turn_id = turn.turn_id if turn and fidelity != "unknown" else None
        return Original(message, line.tokens, fidelity, turn_id, run_id)

    def _add_call(self, message: dict[str, Any], call: OutlinedCall) -> Fidelity:
        logged = self.arguments.get(self._run(call.id or call.name) or "")
        arguments, fidelity = self._text(call.digest, logged)
        function = {"name": call.name, "arguments": arguments}
        if call.id is None:
            message["function_call"] = function
        else:
            message.setdefault("tool_calls", []).append(_tool_call(call.id, function))
        return fidelity

    def _text(self, digest: str, logged: str | None) -> tuple[str, Fidelity]:
        if digest in self.texts:
            return self.texts[digest], "exact"
        return ("", "unknown") if logged is None else (logged, "logged")

    def _run(self, given: str | None) -> str | None:
        """An id that a model used twice names no one run."""
        is_known = given in self.arguments or given in self.results
        return given if is_known and f"{given}~2" not in self.arguments else None


def _spellings(value: Any) -> list[str]:
    """The log holds JSON parsed, so these are the usual ways to have written it."""
    if value is None or isinstance(value, str):
        return [value or ""]
    layouts: list[dict[str, Any]] = [{}, {"separators": _COMPACT}, {"indent": 2}]
    return [json.dumps(value, ensure_ascii=plain, **layout) for plain in (False, True) for layout in layouts]


def _may_differ(turn: Speech) -> bool:
    """Whether it was masked, or is the platform's own wording, which replaces the request's."""
    return turn.revision >= 0 or _is_masked(turn.text)


def _is_masked(text: str) -> bool:
    return holds_mask(text) or any(mask in text for mask in _MASKS)


def _history(log: Sequence[Stored]) -> list[Item]:
    """The conversation on record, as it stood."""
    items: dict[object, Item] = {}
    for event in (stored.event for stored in log):
        if isinstance(event, SpeechWithdrawn):
            items.pop(event.turn_id, None)
        elif isinstance(event, Speech) and event.on_record and event.turn_id:
            items[event.turn_id] = event
        elif isinstance(event, ToolCalled | ToolReturned):
            items[type(event), event.tool_call_id] = event
    return list(items.values())


def _turns_of(lines: Sequence[Outlined], history: Sequence[Item], vault: Vault) -> dict[int, Speech]:
    """The turn that stands where each line does: with the same words, or one for one between such turns."""
    found: dict[int, Speech] = {}
    for speaker, role in _ROLES.items():
        places = [at for at, line in enumerate(lines) if line.role == role and line.digest]
        turns = [item for item in history if isinstance(item, Speech) and item.role == speaker]
        # Newest first, since it is the beginning of a history that platforms cut.
        places, turns = places[::-1][:_MOST_TURNS_ALIGNED], turns[::-1][:_MOST_TURNS_ALIGNED]
        logged = [digest_of(turn.text.strip(), vault) for turn in turns]
        matcher = SequenceMatcher(None, [lines[at].digest for at in places], logged, autojunk=False)
        for _, first, end, first_turn, end_turn in matcher.get_opcodes():
            if end - first == end_turn - first_turn:
                found.update(zip(places[first:end], turns[first_turn:end_turn], strict=True))
    return found


def _by_counting(history: Sequence[Item], record: PromptRecord) -> list[Original] | None:
    """For a record with no outline: the transcript, if it has as many messages, turns and tokens."""
    leading = sum(kept.last + 1 - kept.first for kept in record.kept if kept.reason == "system_prompt")
    shares = [record.tokens_system, *[0] * leading][:leading]
    system = [Original({"role": "system"}, tokens, "unknown") for tokens in shares]
    for spelling in (0, 1):
        spoken = _as_messages(history, spelling)
        counts = (
            leading + len(spoken),
            sum(each.message["role"] == "user" for each in spoken),
            record.tokens_system + sum(each.tokens for each in spoken),
        )
        is_masked = any(_is_masked(each.text) for each in spoken)
        if counts == (record.messages, record.turn, record.tokens_full) and not is_masked:
            return system + spoken
    return None


def _as_messages(history: Sequence[Item], spelling: int) -> list[Original]:
    made: list[tuple[dict[str, Any], str | None]] = []
    for item in history:
        if isinstance(item, Speech):
            made.append(({"role": _ROLES[item.role], "content": item.text}, item.turn_id))
        elif isinstance(item, ToolReturned):
            content = text_of({"content": item.result})
            made.append(({"role": "tool", "tool_call_id": item.tool_call_id, "content": content}, None))
        else:
            if not made or made[-1][0]["role"] != "assistant":
                made.append(({"role": "assistant", "content": None}, None))
            function = {"name": item.name, "arguments": _spellings(item.arguments)[: spelling + 1][-1]}
            made[-1][0].setdefault("tool_calls", []).append(_tool_call(item.tool_call_id, function))
    return [Original(message, message_tokens(message), turn_id=turn_id) for message, turn_id in made]


def _tool_call(call_id: str, function: dict[str, str]) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": function}
