"""The deterministic score: start from 1 and subtract for each finding."""

from collections import Counter

from grading.dead_air import dead_air
from grading.effects import whisper_effects
from reducer.dismissals import with_dismissals
from reducer.findings import Deduction, Finding, Report
from reducer.fold import FOLD_VERSION
from reducer.state import CallState
from reducer.timeline import main_language, timeline, tool_runs, transcript
from reducer.truth.claims import COVERED_LANGUAGES
from reducer.truth.review import review

# Kind of finding: points for each, and the most that the kind can cost one call.
WEIGHTS = {
    "unbacked_claim": (0.4, 0.8),
    "unverified_booking": (0.2, 0.4),
    "unverified_send": (0.1, 0.2),
    "dead_air": (0.05, 0.2),
}
CORRECTED_CLAIM_POINTS = 0.15


def grade(state: CallState) -> Report:
    """The report on a call. Before the call has ended it is provisional."""
    moments = timeline(state)
    turns = transcript(moments)
    found = review(moments, seen=state.tools_seen, ended=state.ended)
    if not state.has_gap:  # A lost turn would read as silence.
        found += dead_air(moments, state.config)
    findings = with_dismissals(state, found)
    counted = [finding for finding in findings if not finding.dismissed]
    deductions = _deductions(findings)
    language = main_language(turn for turn in turns if turn.role == "agent") or main_language(turns)
    false_claims = [finding for finding in counted if finding.kind == "unbacked_claim"]
    return Report(
        score=round(max(0.0, 1.0 - sum(deduction.points for deduction in deductions)), 4),
        ground_truth=any(deduction.kind != "dead_air" for deduction in deductions)
        or any(run.profile.writes and run.outcome in ("succeeded", "failed") for run in tool_runs(moments)),
        needs_call_back=any(not finding.corrected for finding in false_claims),
        findings=findings,
        deductions=deductions,
        whisper_effects=whisper_effects(state, moments, counted),
        language=language,
        language_covered=language is None or language.split("-")[0].lower() in COVERED_LANGUAGES,
        fold_version=FOLD_VERSION,
    )


def is_completed(state: CallState) -> bool:
    """Whether a tool verified that something was done. Handing the caller to a person does not count."""
    return any(truth.verified_run for action, truth in state.actions.items() if action != "transfer")


def _deductions(findings: tuple[Finding, ...]) -> tuple[Deduction, ...]:
    spent: Counter[str] = Counter()
    deductions = []
    for index, finding in enumerate(findings):
        if finding.dismissed or finding.kind not in WEIGHTS:
            continue
        points, most = WEIGHTS[finding.kind]
        if finding.kind == "unbacked_claim" and finding.corrected:
            points = CORRECTED_CLAIM_POINTS
        hundredths = min(round(points * 100), round(most * 100) - spent[finding.kind])
        if hundredths > 0:
            spent[finding.kind] += hundredths
            deductions.append(Deduction(index, finding.kind, hundredths / 100))
    return tuple(deductions)
