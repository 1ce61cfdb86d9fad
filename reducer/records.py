"""The things a conversation is made of: turns of speech and runs of tools."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reducer.events import Role
from reducer.truth.claims import Reading
from reducer.truth.evidence import Evidence, Outcome
from reducer.truth.tools import ToolProfile


class Place(Struct, frozen=True):
    """Where an item stands: by the source's list, by the source's clock, and by arrival."""

    position: float | None
    at: float | None
    arrival: int

    @property
    def message_index(self) -> int | None:
        return None if self.position is None else int(self.position)

    def precedes(self, other: "Place") -> bool:
        """Compare by the best measure that both have."""
        if self.position is not None and other.position is not None and self.position != other.position:
            return self.position < other.position
        if self.at is not None and other.at is not None and self.at != other.at:
            return self.at < other.at
        return self.arrival < other.arrival


class Turn(Struct, frozen=True, kw_only=True, dict=True):
    id: str
    role: Role
    text: str
    place: Place
    reading: Reading
    final: bool = True
    on_record: bool = False
    revision: int = 0
    ended_at: float | None = None
    interrupted: bool = False
    language: str | None = None


class Answer(Struct, frozen=True):
    """One of the results reported for a run."""

    result: Any
    status: str | None
    place: Place


class Overturn(Struct, frozen=True):
    """The success that a tool first reported, and the `place` at which it reported a failure instead."""

    success: Answer
    evidence: Evidence
    place: Place


class ToolRun(Struct, frozen=True, kw_only=True, dict=True):
    """One call of a tool. Either half may be missing, or arrive first."""

    id: str
    name: str
    profile: ToolProfile
    arguments: Any = None
    called: Place | None = None
    announced_live: bool = False
    returned: Place | None = None
    result: Any = None
    status: str | None = None
    result_rank: tuple[float, ...] = ()
    evidence: Evidence | None = None
    answers: tuple[Answer, ...] = ()
    overturn: Overturn | None = None

    @property
    def outcome(self) -> Outcome:
        return "pending" if self.evidence is None else self.evidence.outcome

    @property
    def place(self) -> Place:
        place = self.called or self.returned
        assert place is not None
        return place

    def as_of(self, place: Place) -> "ToolRun":
        """The run as it stood for someone who spoke at that place."""
        if self.overturn is None or not place.precedes(self.overturn.place):
            return self
        success, evidence = self.overturn.success, self.overturn.evidence
        return replace(self, result=success.result, status=success.status, evidence=evidence, overturn=None)


class Called(Struct, frozen=True):
    run: ToolRun
    place: Place


class Returned(Struct, frozen=True):
    run: ToolRun
    place: Place


Moment = Turn | Called | Returned

_Record = TypeVar("_Record", Turn, ToolRun)
_Found = TypeVar("_Found")


def read_once(read: Callable[[_Record], _Found]) -> Callable[[_Record], _Found]:
    """Keep what a pure function finds in a record on that record. Callers must not alter it.

    It is no field: `==` ignores it, a changed copy starts without it, and it goes when the call goes.
    """
    key = f"{read.__module__}.{read.__name__}"

    @wraps(read)
    def kept(record: _Record) -> _Found:
        known = record.__dict__
        if key not in known:
            known[key] = read(record)
        found: _Found = known[key]
        return found

    return kept
