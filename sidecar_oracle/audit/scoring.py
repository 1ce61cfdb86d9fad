"""One call from a file through the same fold and score as a live one."""

from msgspec import Struct
from msgspec.structs import replace

from adapters.files import FileCall
from grading.score import grade
from inference.language import tag_language
from reducer.config import CallConfig, ToolDeclaration
from reducer.events import Configured
from reducer.findings import Finding, Report
from reducer.fold import fold_all
from reducer.redaction import redact_text


class AuditedCall(Struct, frozen=True, kw_only=True):
    """A report whose findings hold no card numbers, and where its call came from."""

    id: str
    file: str
    line: int
    format: str
    turns: int
    sees_tools: bool
    caller_number: str | None
    report: Report


def audit_call(
    call: FileCall, tools: tuple[ToolDeclaration, ...] = (), *, has_tool_data: bool = True
) -> AuditedCall:
    sight = call.sight if has_tool_data else replace(call.sight, tool_results=False)
    state = fold_all(
        [Configured(config=CallConfig(sight=sight, tools=tools)), *map(tag_language, call.events)]
    )
    report = grade(state)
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


def _redacted(finding: Finding) -> Finding:
    return replace(finding, quote=redact_text(finding.quote), evidence=redact_text(finding.evidence))
