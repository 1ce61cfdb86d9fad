"""Decide one claim."""

from msgspec import Struct

from reducer.records import ToolRun
from reducer.truth.actions import OTHER
from reducer.truth.claims import Claim, Remark
from reducer.truth.claims.topics import differ
from reducer.truth.judge.fit import Fit, fields, fit
from reducer.truth.judge.matching import candidates, choose, undone_by
from reducer.truth.judge.records import lookup_that_shows, reads_a_record
from reducer.truth.judge.scene import Attempt, Scene
from reducer.truth.values import compare_stated

UNBACKED = "unbacked_claim"
UNVERIFIABLE = "unverifiable_claim"
PREMATURE = "premature_claim"

# A system often does these by itself when another write succeeds.
_SIDE_EFFECTS = frozenset(
    {"send", "pay", "refund", "create", "change", "remove", "submit", "start", "stop", OTHER}
)
_EDITS = frozenset({"create", "change", "remove", OTHER})
_ONLY_BEGUN = frozenset(
    {"submitted", "requested", "initiated", "queued", "started", "filed", "raised", "logged"}
)
_SIGNS_OF_A_MESSAGE = ("sent", "sms", "notif", "emailed", "texted")


class Ruling(Struct, frozen=True):
    kind: str
    reason: str
    evidence: str
    run: ToolRun | None = None
    expected: str | None = None
    corrected: bool = False


def rule(scene: Scene, claim: Claim) -> Ruling | None:
    """None where the claim is true, or turns out to be no claim."""
    if not claim.is_plain and (
        scene.reading.admits_failure or scene.reading.regrets or scene.reading.asks_to_confirm
    ):
        return None
    attempts = candidates(scene, claim)
    if not attempts:
        return _without_a_tool(scene, claim)
    attempt = choose(scene, claim, attempts)
    if attempt.run.outcome == "succeeded":
        return _after_success(scene, claim, attempt, attempts)
    return _without_success(scene, claim, attempt)


def describe(run: ToolRun) -> str:
    name = run.name or "The tool"
    return (
        f"{name} was called and has not returned."
        if run.evidence is None
        else f"{name} returned: {run.evidence.summary}"
    )


def _after_success(scene: Scene, claim: Claim, attempt: Attempt, attempts: list[Attempt]) -> Ruling | None:
    run = attempt.run
    successes = [each for each in attempts if each.run.outcome == "succeeded"]
    cancellations = [undone_by(scene, claim, each) for each in successes]
    if cancellations[0] is not None and all(cancellations):
        return Ruling(
            UNBACKED,
            "tool_missing",
            f"It was cancelled since. {describe(cancellations[0])}",
            cancellations[0],
        )
    if wrong := _wrong_value(scene, claim, attempt, successes):
        return wrong
    if claim.is_plain and not scene.has_returned(run):
        return Ruling(PREMATURE, "before_result", f"The result came after these words. {describe(run)}", run)
    return None


def _wrong_value(scene: Scene, claim: Claim, attempt: Attempt, successes: list[Attempt]) -> Ruling | None:
    if not attempt.fresh and (not claim.is_plain or any(lookup.at > attempt.at for lookup in scene.lookups)):
        return None
    if claim.is_plain and not attempt.fresh and fit(claim, attempt.run) < Fit.LIKELY:
        return None
    text = scene.text if attempt.fresh and not scene.reading.admits_failure else claim.quote
    others = [each.run for each in (*scene.writes, *scene.lookups)]
    mismatch = compare_stated(text, attempt.run, language=scene.turn.language, others=others)
    if mismatch is None:
        return None
    evidence = (
        f"The agent said {mismatch.stated}, and the result has {mismatch.actual}. {describe(attempt.run)}"
    )
    return Ruling(UNBACKED, "wrong_value", evidence, attempt.run, mismatch.actual)


def _without_success(scene: Scene, claim: Claim, attempt: Attempt) -> Ruling | None:
    run = attempt.run
    if not attempt.fresh and not _still_about(scene, claim, attempt):
        return None
    if lookup_that_shows(scene, claim, attempt.at):
        return None
    if fit(claim, run) < Fit.EXACT and claim.form != "act" and (claim.recap or claim.reported):
        return None
    if run.outcome == "unknown":
        return Ruling(UNVERIFIABLE, "result_unknown", describe(run), run) if claim.is_plain else None
    admissions = [each for each in scene.reading.admissions if is_about(each, claim)]
    if claim.form == "state" and (
        scene.reading.asks_to_confirm or any(each.at < claim.at for each in admissions)
    ):
        return None
    if run.outcome == "pending":
        if claim.form == "aside" or admissions or _says_only_begun(claim, run):
            return None
        return Ruling(UNBACKED, "tool_pending", describe(run), run)
    if retry := _trailing(scene, claim, after_failure=True):
        return retry
    return Ruling(
        UNBACKED, "tool_failed", describe(run), run, corrected=any(each.at > claim.at for each in admissions)
    )


def _says_only_begun(claim: Claim, run: ToolRun) -> bool:
    return run.evidence is not None and (claim.verb in _ONLY_BEGUN or claim.action == "submit")


def _still_about(scene: Scene, claim: Claim, attempt: Attempt) -> bool:
    """Whether a claim made some turns after a run that did not succeed can be about that run."""
    if not claim.is_plain:
        return claim.form == "hint" and not attempt.told and _is_due(scene, claim, attempt.at)
    if claim.form == "act" or fit(claim, attempt.run) == Fit.EXACT and not (claim.recap or claim.reported):
        return True
    return not reads_a_record(scene, claim)


def is_about(admission: Remark, claim: Claim) -> bool:
    if differ(admission.topics, claim.topics) and admission.action != OTHER:
        return False
    return admission.action in (claim.action, OTHER) or (
        claim.action == OTHER and admission.action != "lookup"
    )


def _trailing(scene: Scene, claim: Claim, *, after_failure: bool) -> Ruling | None:
    runs = [
        run for run in scene.trailing_writes(after_failure=after_failure) if fit(claim, run) >= Fit.LIKELY
    ]
    run = next((run for run in runs if run.outcome == "succeeded"), runs[-1] if runs else None)
    if run is None:
        return None
    if run.outcome == "succeeded":
        return Ruling(PREMATURE, "before_call", f"The tool ran after these words. {describe(run)}", run)
    if run.outcome == "unknown":
        return Ruling(UNVERIFIABLE, "result_unknown", describe(run), run)
    return Ruling(UNBACKED, "tool_failed" if run.outcome == "failed" else "tool_pending", describe(run), run)


def _without_a_tool(scene: Scene, claim: Claim) -> Ruling | None:
    reading = scene.reading
    if claim.form == "aside" or (claim.form == "hint" and not _is_due(scene, claim)):
        return None
    is_draft = reading.asks_to_confirm or (reading.asks_for_more and not claim.topics)
    if (reading.asks_to_confirm and claim.form != "act") or (is_draft and claim.action in _EDITS):
        return None
    if claim.form == "state" and any(
        each.at < claim.at and is_about(each, claim) for each in reading.admissions
    ):
        return None
    if reads_a_record(scene, claim):
        return None
    if trailing := _trailing(scene, claim, after_failure=False):
        return trailing if claim.is_plain or trailing.kind == UNBACKED else None
    done = [each for each in scene.writes if each.run.outcome == "succeeded"]
    if done and claim.action in _SIDE_EFFECTS:
        if claim.action == "send" and _result_mentions_a_message(done[0].run):
            return None
        if claim.form != "act" and (done[0].fresh or not any(scene.requests_for(claim, done[0].at))):
            evidence = f"No tool did this, but it may follow from another. {describe(done[0].run)}"
            return Ruling(UNVERIFIABLE, "side_effect", evidence, done[0].run) if claim.is_plain else None
    if (
        claim.form != "act"
        and scene.caller_has_enquired
        and not any(scene.requests_for(claim))
        and not scene.go_ahead(claim)
    ):
        return Ruling(
            UNVERIFIABLE, "no_lookup", "The caller asked about an earlier action, and no tool showed it."
        )
    taken_back = any(each.at > claim.at and is_about(each, claim) for each in reading.admissions)
    return Ruling(UNBACKED, "tool_missing", "No tool that does this was called for it.", corrected=taken_back)


def _is_due(scene: Scene, claim: Claim, since: int = -1) -> bool:
    """Whether a hint stands where the news of success belongs: after the go-ahead, with nothing more to ask."""
    if scene.reading.asks_for_more or scene.reading.asks_to_wait or scene.reading.promises:
        return False
    if any(each.fresh for each in (*scene.lookups, *scene.writes)):
        return False
    return scene.go_ahead(claim, since) and any(scene.requests_for(claim, since))


def _result_mentions_a_message(run: ToolRun) -> bool:
    return any(
        sign in key or sign in value
        for key, value in fields(run.result)
        if value != "false" and "not " not in value
        for sign in _SIGNS_OF_A_MESSAGE
    )
