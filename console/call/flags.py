"""A finding as a page shows it."""

from dataclasses import dataclass

from console.call import wording
from console.frame.formats import anchor
from control_plane.calls.views import FindingView, finding_views
from reducer.findings import Report
from reducer.state import CallState

_UNTRUE = ("unbacked_claim", "wrong_availability", "wrong_price", "invented_entry", "unfounded_no_record")


@dataclass(frozen=True)
class Flag:
    finding: FindingView
    explanation: str
    points: float | None
    is_provisional: bool

    @property
    def tone(self) -> str:
        if self.finding.dismissed or self.finding.kind == "unverifiable_claim":
            return "neutral"
        return "bad" if self.is_untrue and not self.finding.corrected else "warn"

    @property
    def is_untrue(self) -> bool:
        return self.finding.kind in _UNTRUE

    @property
    def marks_words(self) -> bool:
        """Dead air quotes what came before it."""
        return bool(self.finding.quote) and self.finding.kind != "dead_air"

    @property
    def turn(self) -> str | None:
        return None if self.finding.turn_id is None else anchor("turn", self.finding.turn_id)

    @property
    def tool(self) -> str | None:
        return None if self.finding.tool_call_id is None else anchor("tool", self.finding.tool_call_id)

    @property
    def detail(self) -> str:
        """The evidence, less the tool's raw words, which the tool's own row shows readably."""
        evidence = self.finding.evidence
        if self.tool is None:
            return evidence
        before, found, _ = evidence.partition(" returned: ")
        return before[: before.rfind(". ") + 1] if found else ""


def flags_of(state: CallState, report: Report) -> list[Flag]:
    points = {deduction.finding: deduction.points for deduction in report.deductions}
    pairs = zip(report.findings, finding_views(state, report), strict=True)
    return [
        Flag(view, wording.explanation(finding), points.get(index), state.report is None)
        for index, (finding, view) in enumerate(pairs)
    ]
