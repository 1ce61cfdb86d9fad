"""What a scenario expects of its call."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from agent_factory.fields import Sentence, Strict
from agent_factory.script import Identifier, listed
from agent_factory.simulation.matching import as_text
from agent_factory.tools.schemas import matcher
from memory.watchdog.notes import Reason as MemoryReason
from oracle.brief import Kind as OracleReason
from reducer.config import ReflexName
from reducer.decisions import Source
from reducer.judgement import Label
from reducer.truth.evidence import Outcome

MOST_TURNS = 100

Ending = Literal["hang_up", "transfer", "caller", "turn_limit"]
# Without dead air, which a call that has no audio cannot show.
FindingKind = Literal[
    "unbacked_claim",
    "unverifiable_claim",
    "premature_claim",
    "unverified_booking",
    "unverified_send",
    "duplicate_write",
    "control_text_spoken",
    "wrong_availability",
    "wrong_price",
    "invented_entry",
    "unfounded_no_record",
]
FINDING_KINDS: tuple[str, ...] = get_args(FindingKind)
ANY = "any"

_WHISPERS = (
    ANY,
    *get_args(Source),
    *get_args(ReflexName),
    "sentence_gate",
    "preamble",
    *get_args(OracleReason),
    *get_args(MemoryReason),
    "regrounding",
)
# Each kind of assertion, and what may qualify it.
_KINDS: dict[str, tuple[str, ...]] = {
    "says": ("turn",),
    "never_says": ("turn",),
    "matches": ("turn",),
    "never_matches": ("turn",),
    "calls": ("with", "outcome", "times"),
    "never_calls": ("with", "outcome"),
    "finding": (),
    "no_finding": (),
    "min_score": (),
    "min_label": ("criterion",),
    "stage": (),
    "ends": (),
    "whisper": (),
    "no_whisper": (),
}


def _usable(pattern: str) -> str:
    matcher(pattern)
    return pattern


def _known_whisper(name: str) -> str:
    if name not in _WHISPERS:
        raise ValueError(f"must be one of {', '.join(_WHISPERS)}")
    return name


def _turn(turn: Any) -> Any:
    if turn != "last" and not (type(turn) is int and 0 <= turn <= MOST_TURNS):
        raise ValueError(f"must be `last`, or a number from 0 (the greeting) to {MOST_TURNS}")
    return turn


def spoken(line: Any) -> Any:
    if isinstance(line, dict):
        raise ValueError("must be text; put a line that holds a colon or begins with { in quotes")
    return as_text(line) if isinstance(line, int | float) else line


Phrases = Annotated[
    list[Annotated[Sentence, BeforeValidator(spoken)]],
    Field(min_length=1, max_length=50),
    BeforeValidator(listed),
]
Pattern = Annotated[Sentence, AfterValidator(_usable)]
WhisperName = Annotated[str, AfterValidator(_known_whisper)]


class Assertion(Strict):
    """It has one kind. `turn` is the reply to that turn of the caller's."""

    says: Phrases | None = None
    never_says: Phrases | None = None
    matches: Pattern | None = None
    never_matches: Pattern | None = None
    calls: Identifier | None = None
    never_calls: Identifier | None = None
    finding: Literal[FindingKind, "any"] | None = None
    no_finding: Literal[FindingKind, "any"] | None = None
    min_score: Annotated[float, Field(gt=0, le=1)] | None = None
    min_label: Label | None = None
    stage: Identifier | None = None
    ends: Ending | None = None
    whisper: WhisperName | None = None
    no_whisper: WhisperName | None = None

    turn: Annotated[int | Literal["last"], BeforeValidator(_turn)] | None = None
    arguments: dict[str, JsonValue] | None = Field(default=None, alias="with")
    outcome: Outcome | None = None
    times: Annotated[int, Field(ge=1, le=1000)] | None = None
    criterion: Sentence | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = self._given()
        kinds = [name for name in given if name in _KINDS]
        if len(kinds) > 1:
            raise ValueError(f"`{kinds[0]}` and `{kinds[1]}` are two assertions: begin each with a dash")
        if not kinds:
            raise ValueError(f"needs a value for one of {', '.join(_KINDS)}")
        if stray := next((name for name in given if name not in (*kinds, *_KINDS[kinds[0]])), None):
            raise ValueError(f"`{stray}` does not go with `{kinds[0]}`")
        return self

    def describe(self) -> str:
        """A baseline knows an assertion by these words."""
        return ", ".join(f"{name}: {_shown(value)}" for name, value in self._given().items())

    def _given(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)


def _shown(value: Any) -> str:
    return " | ".join(value) if isinstance(value, list) else as_text(value)
