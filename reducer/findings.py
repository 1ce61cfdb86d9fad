"""Verdicts on a call, each with the evidence it rests on."""

from typing import Literal

from msgspec import Struct

ClaimReason = Literal["tool_failed", "tool_missing", "tool_pending", "wrong_value"]
Effect = Literal["followed", "ignored", "leaked", "unknown"]


class Finding(Struct, frozen=True, kw_only=True):
    """`quote` and `evidence` hold the call's own words and are for people.

    `action` and `expected` come from our own vocabulary and value parsers, so they alone may enter a whisper.
    """

    kind: str
    reason: str | None = None
    message_index: int | None = None
    quote: str = ""
    evidence: str = ""
    turn_id: str | None = None
    tool_call_id: str | None = None
    action: str | None = None
    expected: str | None = None
    corrected: bool = False
    dismissed: bool = False


class Dismissal(Struct, frozen=True, kw_only=True):
    """A person's word that a finding is a false alarm."""

    reason: str
    by: str
    at: float


class Deduction(Struct, frozen=True):
    finding: int
    kind: str
    points: float


class Report(Struct, frozen=True, kw_only=True):
    score: float
    ground_truth: bool
    needs_call_back: bool
    findings: tuple[Finding, ...]
    deductions: tuple[Deduction, ...]
    whisper_effects: dict[str, Effect]
    language: str | None
    language_covered: bool
    fold_version: int

    @property
    def counted(self) -> tuple[Finding, ...]:
        """The findings that nobody has dismissed."""
        return tuple(finding for finding in self.findings if not finding.dismissed)
