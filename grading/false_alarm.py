"""A false alarm as a test case: a call's speech and tools, and the finding that they should not give."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from grading.score import grade
from reducer.config import CallConfig
from reducer.events import (
    CallEnded,
    Event,
    Interrupted,
    LogGap,
    Speech,
    SpeechWithdrawn,
    ToolCalled,
    ToolReturned,
)
from reducer.findings import Dismissal, Finding
from reducer.fold.speech import turn_id_of
from reducer.state import CallState

FORMAT: Final = "sidecar-test-case"
_ABOUT = (
    "`sidecar audit THIS_FILE --tools YOUR_TOOLS.yaml` exits 1 while the finding under `false_alarm` is "
    "made. This holds a real caller's words and the tools' real results. Erasing the call does not erase "
    "this copy, so take out personal details before you share or commit it."
)

Heard = Speech | SpeechWithdrawn | Interrupted | ToolCalled | ToolReturned | LogGap | CallEnded


class Unwanted(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A kind of finding on a turn, or else on a tool run. `at_most` allows for true ones in the same place.

    The other fields are for people.
    """

    kind: str
    turn_id: str | None = None
    tool_call_id: str | None = None
    at_most: Annotated[int, Meta(ge=0)] = 0
    quote: str = ""
    evidence: str = ""
    dismissed_because: str | None = None

    def covers(self, finding: Finding) -> bool:
        is_on_the_run = self.tool_call_id in (None, finding.tool_call_id)
        return finding.kind == self.kind and self.turn_id in (None, finding.turn_id) and is_on_the_run

    def persists_in(self, findings: Sequence[Finding]) -> bool:
        return sum(map(self.covers, findings)) > self.at_most


class FalseAlarm(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # A reader tells the file by its start, and this name stays first when a tool sorts the keys.
    format: Literal["sidecar-test-case"] = field(name="$format")
    about: str = ""
    call: str
    false_alarm: Unwanted
    settings: CallConfig = CallConfig()
    events: list[Heard]


def false_alarm_of(
    call_id: str, log: Sequence[Event], state: CallState, finding: Finding, dismissal: Dismissal | None
) -> FalseAlarm:
    """`state` is the fold of `log`."""
    unwanted = Unwanted(
        kind=finding.kind,
        turn_id=finding.turn_id,
        # Declaring a tool can tie a claim to another run, and that alone mends nothing.
        tool_call_id=None if finding.turn_id else finding.tool_call_id,
        quote=finding.quote,
        evidence=finding.evidence,
        dismissed_because=dismissal.reason if dismissal else None,
    )
    counted = (state.report or grade(state)).counted
    config = state.config
    return FalseAlarm(
        format=FORMAT,
        about=_ABOUT,
        call=call_id,
        false_alarm=replace(
            unwanted, at_most=sum(unwanted.covers(each) for each in counted if each != finding)
        ),
        settings=CallConfig(
            sight=state.sight,
            tools=config.tools,
            tools_report=config.tools_report,
            dead_air_seconds=config.dead_air_seconds,
            tool_wait_seconds=config.tool_wait_seconds,
        ),
        events=[replace(event, seen_at=0.0) for event in _heard(log, state)],
    )


def written(case: FalseAlarm) -> bytes:
    fields = msgspec.to_builtins(case)
    for event in fields["events"]:
        event.pop("seen_at", None)
    return msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n"


def _heard(log: Sequence[Event], state: CallState) -> Iterator[Heard]:
    """What a report rests on, without phone numbers, recordings, whispers or drafts of speech."""
    for seq, event in enumerate(log, 1):
        if isinstance(event, Speech):
            if event.final or event.turn_id is not None:
                # A turn with no id is known by its place in the log, which this list does not keep.
                yield replace(event, turn_id=turn_id_of(event, seq))
        elif isinstance(event, SpeechWithdrawn | Interrupted | ToolCalled | ToolReturned | CallEnded):
            yield event
    if state.has_gap or state.may_have_gap:
        yield LogGap(refused=not state.has_gap)
