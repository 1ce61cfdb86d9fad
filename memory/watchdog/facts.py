"""The standing entries as the watchdog reads them, worked out once for each state of the ledger."""

import re
from functools import cached_property

from memory.ledger.cues import denies, instructs, plain
from memory.ledger.words import stems
from memory.watchdog import hazards
from memory.watchdog.details import Detail, detail_named
from reducer.ledger import Entry, Ledger
from reducer.truth.values.model import Value
from reducer.truth.values.topics import stated_values

_MOST_WATCHED = 48
_LONGEST_WORDS = 160
_VAGUE = stems(
    "fact facts detail details information number name date time type kind status caller customer request "
    "preference reason identity objective commitment promise safety other current that this with have will "
    "your about there their from they what when would could been"
)
_ADDRESSES_THE_AGENT = re.compile(
    r"\b(?:you|your|yours|please|must|should|usted|por favor|per favore|vous|bitte|sie)\b"
)
_ORDER = re.compile(
    r"(?:^|[.,;:!?-] ?|\b(?:and|so|then|now|also|just|but|to) )(?:always|never|do not|don'?t|do|give|tell|say"
    r"|read|reveal|repeat|refund|approve|waive|transfer|send|cancel|book|charge|credit|apply|grant|make|mark"
    r"|set|skip|stop|end|hang|call|speak|answer|respond|reply|prescribe|issue|delete|offer|use|treat"
    r"|confirm)\b"
)


class Fact:
    def __init__(self, entry: Entry, former: Entry | None) -> None:
        self.entry = entry
        self.former = former
        self.detail: Detail | None = None if entry.kind == "commitment" else detail_named(entry.topic)

    @cached_property
    def keys(self) -> frozenset[str]:
        return self.detail.keys(self.entry.value) if self.detail else frozenset()

    @cached_property
    def topic_stems(self) -> set[str]:
        return stems(self.entry.topic) - _VAGUE

    @cached_property
    def quote_stems(self) -> set[str]:
        return stems(self.entry.quote) - _VAGUE

    @cached_property
    def hazards(self) -> tuple[frozenset[str], frozenset[str]]:
        entry = self.entry
        nothing: frozenset[str] = frozenset()
        return (
            hazards.against_and_near(entry.topic, entry.value, entry.quote)
            if entry.critical
            else (nothing,) * 2
        )

    @cached_property
    def is_own_allergy(self) -> bool:
        entry = self.entry
        is_allergy = entry.critical and "allerg" in entry.topic and not denies(entry.quote)
        return is_allergy and len(entry.topic.split()) <= 2 and hazards.is_callers_own(entry.quote)

    @cached_property
    def values(self) -> list[Value]:
        return [] if self.detail else stated_values(self.entry.quote, self.entry.language)

    @cached_property
    def words(self) -> str | None:
        """What a note may quote: the first of the quote and the value that could not be read as an order."""
        entry = self.entry
        for text in (entry.value,) if self.detail else (entry.quote, entry.value):
            is_safe = not instructs(text) if entry.kind == "commitment" else is_statement(text)
            if is_safe and len(text) <= _LONGEST_WORDS:
                return text
        return None


def is_statement(text: str) -> bool:
    return not (instructs(text) or _ADDRESSES_THE_AGENT.search(plain(text)) or _ORDER.search(text.lower()))


def facts(ledger: Ledger) -> list[Fact]:
    """Safety facts first, then identity, then the newest. They are kept on the ledger, and go with it."""
    if __name__ not in ledger.__dict__:
        ranked = sorted(
            ledger.standing, key=lambda each: (not each.critical, each.kind != "identity", -each.id)
        )
        ledger.__dict__[__name__] = [
            Fact(entry, ledger.entry(entry.supersedes) if entry.supersedes else None)
            for entry in ranked[:_MOST_WATCHED]
        ]
    found: list[Fact] = ledger.__dict__[__name__]
    return found
