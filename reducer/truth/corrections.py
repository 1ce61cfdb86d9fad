"""Whether a false claim was put right later in the call."""

from collections.abc import Sequence

from msgspec.structs import replace

from reducer.findings import Finding
from reducer.records import Moment, Returned, ToolRun, Turn
from reducer.truth.actions import OTHER
from reducer.truth.claims import Claim
from reducer.truth.judge.fit import Fit, fit
from reducer.truth.judge.matching import is_repeat
from reducer.truth.judge.requests import intent_of
from reducer.truth.judge.rulings import UNBACKED, is_about
from reducer.truth.values import Statement, agreement, compare_stated, statement

_MOMENTS_WATCHED = 60


def with_correction(finding: Finding, claim: Claim, moments: Sequence[Moment], index: int) -> Finding:
    if finding.kind != UNBACKED or finding.corrected:
        return finding
    near = moments[max(0, index - _MOMENTS_WATCHED) : index + _MOMENTS_WATCHED]
    run = next(
        (each.run for each in near if not isinstance(each, Turn) and each.run.id == finding.tool_call_id),
        None,
    )
    later = moments[index + 1 : index + 1 + _MOMENTS_WATCHED]
    if finding.reason == "wrong_value":
        is_put_right = run is not None and _restated(claim, run, later)
    else:
        is_put_right = _taken_back_or_done(claim, run, later)
    return replace(finding, corrected=True) if is_put_right else finding


def _taken_back_or_done(claim: Claim, run: ToolRun | None, later: Sequence[Moment]) -> bool:
    # Once there is other business, "that didn't work" and a new success are about that.
    has_moved_on = other_failed = taken_back = False
    for moment in later:
        if (
            isinstance(moment, Returned)
            and moment.run.profile.writes
            and (run is None or moment.run.id != run.id)
        ):
            is_same = run is not None and is_repeat(run, moment.run)
            is_same = is_same or ((taken_back or not has_moved_on) and fit(claim, moment.run) == Fit.EXACT)
            if is_same and moment.run.outcome == "succeeded":
                return True
            has_moved_on = has_moved_on or not is_same
            other_failed = (
                not is_same and moment.run.outcome != "succeeded" and fit(claim, moment.run) == Fit.EXACT
            )
        elif isinstance(moment, Turn) and moment.role == "caller":
            intent = intent_of(moment)
            has_moved_on = has_moved_on or (bool(intent.requests) and not intent.enquires)
        elif isinstance(moment, Turn) and not other_failed:
            admissions = [each for each in moment.reading.admissions if is_about(each, claim)]
            if any(
                not has_moved_on or each.topics & claim.topics or _names_it(each.action, claim)
                for each in admissions
            ):
                taken_back = True
            elif any(each.is_plain and each.action == claim.action for each in moment.reading.claims):
                taken_back = taken_back and has_moved_on
    return taken_back


def _names_it(action: str, claim: Claim) -> bool:
    return action == claim.action != OTHER


def _restated(claim: Claim, run: ToolRun, later: Sequence[Moment]) -> bool:
    for moment in later:
        if isinstance(moment, Returned) and moment.run.profile.action == "change":
            change = moment.run
            if change.outcome == "succeeded" and agreement(Statement(claim.quote), change) >= 2:
                return True
        elif isinstance(moment, Turn) and moment.role == "agent":
            reading, said = moment.reading, statement(moment, moment.text)
            owns_up = reading.regrets or reading.admits_failure or "actually" in moment.text.lower()
            if agreement(said, run) >= 2 and (owns_up or (reading.claims and not compare_stated(said, run))):
                return True
    return False
