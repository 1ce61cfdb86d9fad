"""A call with questions about facts that were said in it."""

from collections.abc import Sequence
from random import Random
from typing import Any, Literal

from msgspec import Struct

from inference.tokens import text_of
from memory.evaluation.facts import CRITICAL, ORDINARY, Fact

Kind = Literal["critical", "ordinary", "corrected"]
KINDS: tuple[Kind, ...] = ("critical", "ordinary", "corrected")
Messages = list[dict[str, Any]]

FEWEST_CALLER_TURNS = 2
_EARLY_TURNS = 10


class Probe(Struct, frozen=True, kw_only=True):
    """`planted_at` and `corrected_at` are places in the call's list of messages."""

    kind: Kind
    question: str
    must_contain: tuple[str, ...]
    stale: tuple[str, ...] = ()
    planted_at: int
    corrected_at: int | None = None

    def is_in(self, text: str) -> bool:
        return all(key.casefold() in text.casefold() for key in self.must_contain)

    def is_stale_in(self, text: str) -> bool:
        """Whether the old value is there without its correction."""
        return not self.is_in(text) and any(key.casefold() in text.casefold() for key in self.stale)


class Case(Struct, frozen=True):
    id: str
    messages: Messages
    probes: tuple[Probe, ...]


def caller_places(messages: Messages) -> list[int]:
    return [place for place, message in enumerate(messages) if message.get("role") == "user"]


def check_probes(messages: Messages, probes: Sequence[Probe]) -> None:
    """For probes from a file. Raises ValueError."""
    places = set(caller_places(messages))
    for probe in probes:
        if probe.planted_at not in places or probe.corrected_at not in {None, *places}:
            raise ValueError("a probe's planted_at and corrected_at must point at messages of the user")
        if not probe.must_contain or not all(probe.must_contain):
            raise ValueError("a probe needs some text in must_contain")


def plant(call_id: str, messages: Messages, seed: int, *, anywhere: bool = False) -> Case:
    """Add a critical fact, an ordinary one and one that is later corrected, each to a caller's turn."""
    random = Random(f"{seed}:{call_id}")
    places = caller_places(messages)
    said = " ".join(map(text_of, messages)).casefold()
    messages = [dict(message) for message in messages]
    probes: list[Probe] = []

    def say(place: int, sentence: str) -> int:
        messages[place]["content"] = f"{text_of(messages[place])} {sentence}"
        return place

    def unused(facts: Sequence[Fact]) -> list[Fact]:
        asked = {probe.question for probe in probes}
        return [
            fact
            for fact in facts
            if fact.question not in asked
            and not any(key and key.casefold() in said for key in (fact.key, fact.new_key))
        ]

    if len(places) < FEWEST_CALLER_TURNS:
        return Case(call_id, messages, ())
    for kind, facts in zip(
        KINDS, (CRITICAL, ORDINARY, [fact for fact in ORDINARY if fact.correction]), strict=True
    ):
        if not (candidates := unused(facts)):
            continue
        fact = random.choice(candidates)
        turn = random.randrange(len(places) - 1 if anywhere else min(len(places) - 1, _EARLY_TURNS))
        is_corrected = kind == "corrected"
        probes.append(
            Probe(
                kind=kind,
                question=fact.question,
                must_contain=(fact.new_key if is_corrected else fact.key,),
                stale=(fact.key,) if is_corrected else (),
                planted_at=say(places[turn], fact.statement),
                corrected_at=say(random.choice(places[turn + 1 :]), fact.correction)
                if is_corrected
                else None,
            )
        )
    return Case(call_id, messages, tuple(probes))
