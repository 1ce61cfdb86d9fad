"""A call as a supervisor model may see it. Whatever builds a prompt from a call starts here."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from immutables import Map
from msgspec.structs import replace

from reducer.config import CallConfig
from reducer.events import Role
from reducer.findings import Finding
from reducer.ledger import Entry
from reducer.records import Moment, ToolRun, Turn
from reducer.redaction.personal.dialogue import context_after
from reducer.redaction.personal.masker import KNOWN, Masker
from reducer.redaction.personal.masks import carried_over, line_up, without_tags
from reducer.state import CallState, Whisper
from reducer.timeline import timeline

_QUOTATION = re.compile(r'"[^"]*"')
_WITHHELD = "[private]"


class ModelView:
    """`state` is Σ with the chosen kinds masked, fit only for building prompts.

    The kinds are those of the call and those of `config`, its agent's today, which may be more. With none
    chosen, `state` is Σ itself. `digest` is the call's own, by which its log knows what it has masked.
    """

    def __init__(self, state: CallState, config: CallConfig, digest: Callable[[str], str]) -> None:
        then, now = state.config.redaction, config.redaction
        kinds = {*then.storage, *then.models, *now.storage, *now.models}
        self._original = self.state = state
        self._masker: Masker | None = None
        if not kinds:
            return
        both = replace(now, terms=_union(then.terms, now.terms), fields=_union(then.fields, now.fields))
        self._masker = Masker(
            replace(config, redaction=both), kinds, digest, dict(state.cursor.get(KNOWN, ()))
        )
        self.state = self._masked(self._masker)

    def text(self, text: str) -> str:
        """Other words about the call, such as a judge's remarks."""
        return text if self._masker is None else without_tags(self._masker.text(text))

    def _masked(self, masker: Masker) -> CallState:
        state = self._original
        moments = timeline(state)
        count = len(masker.known)
        turns, runs = _masked_moments(moments, masker)
        if len(masker.known) > count:
            # A name may be used before it is given.
            turns, runs = _masked_moments(moments, masker)
        self.state = replace(state, turns=Map(turns), runs=Map(runs))
        belief = state.oracle.belief
        return replace(
            self.state,
            recent_turns=tuple(turn_id for turn_id in state.recent_turns if turn_id in turns),
            drafts=Map(),
            caller_number=None,
            cursor=Map(),
            ledger=replace(state.ledger, entries=tuple(map(self._entry, state.ledger.entries))),
            whispers=Map({name: self._whisper(whisper) for name, whisper in state.whispers.items()}),
            oracle=replace(
                state.oracle,
                belief=belief
                and replace(belief, identity=None, intent=belief.intent and self.text(belief.intent)),
                notes=(),
            ),
            report=state.report
            and replace(state.report, findings=tuple(map(self._finding, state.report.findings))),
        )

    def _quote(self, quote: str, turn_id: str | None) -> str:
        """Words out of a turn have lost their cue, so they are cut from the masked turn instead."""
        original, masked = (each.turns.get(turn_id or "") for each in (self._original, self.state))
        start = original.text.find(quote) if original else -1
        pairs = line_up(masked.text, original.text) if original and masked and start >= 0 else None
        if masked is None or pairs is None:
            return self.text(quote)
        span = carried_over((start, start + len(quote)), [(hidden, mask) for mask, hidden in pairs])
        return self.text(masked.text[slice(*span)])

    def _entry(self, entry: Entry) -> Entry:
        if entry.turn_id not in self.state.turns and entry.kind == "identity":
            # Its turn has been replaced, and nothing else shows what kind of detail this is.
            return replace(entry, value=_WITHHELD, quote=_WITHHELD)
        return replace(
            entry,
            topic=self.text(entry.topic),
            value=self._quote(entry.value, entry.turn_id),
            quote=self._quote(entry.quote, entry.turn_id),
        )

    def _finding(self, finding: Finding) -> Finding:
        return replace(finding, quote=self._quote(finding.quote, finding.turn_id), evidence="", expected=None)

    def _whisper(self, whisper: Whisper) -> Whisper:
        decision = whisper.decision
        text = _QUOTATION.sub('"…"', decision.text) if decision.source == "memory" else decision.text
        return replace(whisper, decision=replace(decision, text=self.text(text)), detail=None)


def _union(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))


def _masked_moments(moments: list[Moment], masker: Masker) -> tuple[dict[str, Turn], dict[str, ToolRun]]:
    """Only arguments keep their tags. Elsewhere a model would take two ways to say a date for two dates."""
    turns: dict[str, Turn] = {}
    runs: dict[str, ToolRun] = {}
    said: list[tuple[Role, str]] = []
    for moment in moments:
        if isinstance(moment, Turn):
            text = masker.text(moment.text, context_after(said, moment.role, growing=not moment.final))
            said.append((moment.role, text))
            turns[moment.id] = replace(moment, text=without_tags(text))
        elif (run := moment.run).id not in runs:
            arguments, result = masker.value(run.arguments), _untagged(masker.value(run.result))
            runs[run.id] = replace(run, arguments=arguments, result=result, answers=(), overturn=None)
    return turns, runs


def _untagged(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _untagged(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_untagged(item) for item in value]
    return without_tags(value) if isinstance(value, str) else value
