"""How one call is supervised. It enters the log as an event, so a replay needs nothing else."""

from typing import Literal

from msgspec import Struct

Mode = Literal["coach", "observe"]
ToolsSeen = Literal["all", "some", "none"]
ReflexName = Literal[
    "tool_failed",
    "unbacked_claim",
    "duplicate_write",
    "dead_air",
    "language_change",
    "human_request",
    "stop_calling",
    "urgent_phrase",
]
DetailKind = Literal[
    "name",
    "phone",
    "email",
    "date_of_birth",
    "address",
    "national_id",
    "bank_account",
    "health_id",
    "custom",
]


class ToolDeclaration(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What an operator knows about a tool. Whatever is left out is inferred."""

    name: str
    action: str | None = None
    writes: bool | None = None
    success: str | None = None
    failure: str | None = None
    pending: str | None = None


class Sight(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the source lets us see of a call.

    `partial` qualifies `tool_results`: those that we see are real, and others may be hidden.
    `results_in_history` says that they come only in a history, which may lag live speech by any time.
    """

    tool_results: bool = True
    partial: bool = False
    results_trail_speech: bool = False
    results_in_history: bool = False
    finals_come_late: bool = False


class Redaction(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The kinds of personal detail to mask. `custom` is the operator's own `terms` and `fields`."""

    storage: tuple[DetailKind, ...] = ()
    models: tuple[DetailKind, ...] = ()
    terms: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.storage or self.models)


NO_REDACTION = Redaction()


class CallConfig(Struct, frozen=True, kw_only=True, omit_defaults=True):
    mode: Mode = "coach"
    sight: Sight = Sight()
    tools: tuple[ToolDeclaration, ...] = ()
    tools_report: bool = False
    disabled_reflexes: tuple[ReflexName, ...] = ()
    urgent_phrases: tuple[str, ...] = ()
    dead_air_seconds: float = 6.0
    tool_wait_seconds: float = 15.0
    speaking_limit_seconds: float = 30.0
    evidence_wait_seconds: float = 3.0
    nudge_on_dead_air: bool = False
    redaction: Redaction = NO_REDACTION
