"""One call from a file through the same fold and score as a live one."""

import re

from msgspec import Struct
from msgspec.structs import replace

from adapters.files import FileCall
from grading.score import grade
from inference.language import tag_language
from reducer.config import CallConfig
from reducer.events import Configured, Event
from reducer.findings import Finding, Report
from reducer.fold import fold, fold_all
from reducer.oracle import OracleRun
from reducer.redaction import redact_event, redact_text
from reducer.state import CallState

_USUAL = CallConfig()
_PART_OF_A_CARD = re.compile(r"\d{4}[ -]?\d{4}|\d(?:[ ,-]{1,2}\d){7}")


class Rehearsed(Struct, frozen=True):
    """A run of the oracle after one message of a past call, and what it would have whispered."""

    message_index: int | None
    run: OracleRun
    whisper: str | None


class AuditedCall(Struct, frozen=True, kw_only=True):
    """A report whose findings hold no card numbers, and where its call came from.

    Only a test case has `is_fixed`.
    """

    id: str
    file: str
    line: int
    format: str
    turns: int
    sees_tools: bool
    caller_number: str | None
    report: Report
    oracle: tuple[Rehearsed, ...] | None = None
    is_fixed: bool | None = None


def audit_call(call: FileCall, settings: CallConfig = _USUAL, *, has_tool_data: bool = True) -> AuditedCall:
    events = events_of(call, settings, has_tool_data)
    state = fold_all(events)
    report = grade(state)
    # A finding may cut a card number short, and then only the whole call shows what it was. Masking every
    # call would take several times as long as scoring it.
    if any(_PART_OF_A_CARD.search(f"{finding.quote}\n{finding.evidence}") for finding in report.findings):
        report = grade(_fold_masked(events))
    return AuditedCall(
        id=call.id,
        file=call.file,
        line=call.line,
        format=call.format,
        turns=len(state.turns),
        sees_tools=state.sees_tools,
        caller_number=state.caller_number,
        report=replace(report, findings=tuple(map(_redacted, report.findings))),
    )


def events_of(call: FileCall, settings: CallConfig, has_tool_data: bool) -> list[Event]:
    sight = call.sight if has_tool_data else replace(call.sight, tool_results=False)
    config = replace(settings, sight=sight, tools_report=settings.tools_report and has_tool_data)
    return [Configured(config=config), *map(tag_language, call.events)]


def _fold_masked(events: list[Event]) -> CallState:
    state = CallState()
    for event in events:
        state = fold(state, redact_event(event, state))
    return state


def _redacted(finding: Finding) -> Finding:
    return replace(finding, quote=redact_text(finding.quote), evidence=redact_text(finding.evidence))
