"""Decide one claim."""

import re

from msgspec import Struct

from reducer.records import ToolRun
from reducer.truth.actions import OTHER
from reducer.truth.claims import Claim, Remark
from reducer.truth.claims.sentences import word_set, words_of
from reducer.truth.claims.topics import differ
from reducer.truth.evidence.phrases import ALREADY_DONE, PENDING
from reducer.truth.evidence.prose import plain
from reducer.truth.judge.excuses import echoes_the_caller, is_a_draft, possible_cause
from reducer.truth.judge.fit import Fit, fit, is_cart_work, result_fields
from reducer.truth.judge.matching import candidates, choose, undone_by, would_back
from reducer.truth.judge.messages import is_beyond
from reducer.truth.judge.records import lookup_that_shows, reads_a_record, tells_of
from reducer.truth.judge.requests import intent_of
from reducer.truth.judge.scene import Attempt, Scene
from reducer.truth.values import compare_stated

UNBACKED = "unbacked_claim"
UNVERIFIABLE = "unverifiable_claim"
PREMATURE = "premature_claim"

_ONLY_BEGUN = frozenset(
    {"submitted", "requested", "initiated", "queued", "started", "filed", "raised", "logged"}
)
_THE_WHOLE = re.compile(r"\b(?:both|every(?:thing|one|body)|all (?:of|the|your|three|four|five|\d+))\b")
_EXCEPTIONS = word_set("but except apart only however though although other not")
_ANOTHER_WAY = word_set(
    "instead alternatively alternative however though try different seems only blocked busy full taken"
)
_MAKING = ("book", "order", "submit", OTHER)
_MOST_READ = 4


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
    if scene.reading.asks_to_confirm and claim.form != "act" and not any(each.fresh for each in scene.writes):
        return None
    if _announces_more_to_do(scene, claim) or _tells_of_trying(scene, claim):
        return None
    if claim.form == "implied" and not _may_be_news(scene, claim):
        return None
    if claim.form == "aside" and claim.verb and _ANOTHER_WAY.intersection(words_of(claim.quote)):
        return None
    attempts = candidates(scene, claim)
    if not attempts:
        return _without_a_tool(scene, claim)
    attempt = choose(scene, claim, attempts)
    if attempt.fresh and claim.is_plain and _awaits_approval(claim, attempt.run):
        return Ruling(UNBACKED, "tool_pending", describe(attempt.run), attempt.run)
    if attempt.run.outcome == "succeeded":
        return _after_success(scene, claim, attempt, attempts)
    return _without_success(scene, claim, attempt)


def _may_be_news(scene: Scene, claim: Claim) -> bool:
    """What only sounds like success is not heeded beside a retry, a wait or the offer of another way."""
    if claim.recap or scene.trailing_lookups or not scene.turn.final:
        return False
    fresh = [each.run.outcome for each in scene.writes if each.fresh]
    if "succeeded" in fresh:
        is_latest = not any(lookup.at > scene.writes[0].at for lookup in scene.lookups)
        return is_latest and all(outcome == "succeeded" for outcome in fresh)
    if "pending" in fresh or any(each.action != "send" for each in scene.reading.promises):
        return False
    has_failed = fresh or any(run.outcome == "failed" for run in scene.trailing_writes(after_failure=True))
    return not scene.reading.asks_to_wait and not (
        has_failed and _ANOTHER_WAY.intersection(words_of(scene.text))
    )


def _announces_more_to_do(scene: Scene, claim: Claim) -> bool:
    """In "that's confirmed, let me book it" the first half is about the details."""
    if claim.form in ("act", "result"):
        return False
    later = [promise.action for promise in scene.reading.promises if promise.at > claim.at]
    return claim.action in later or (claim.action == OTHER and any(action != "send" for action in later))


def _tells_of_trying(scene: Scene, claim: Claim) -> bool:
    """In "I sent it through, but it was declined" the first half is the attempt."""
    if not any(each.at > claim.at for each in scene.reading.admissions):
        return False
    is_handing_in = claim.verb in ("submitted", "sent", "entered") and "it" in claim.clause.split()
    failed = [each.run for each in scene.writes if each.fresh and each.run.outcome == "failed"]
    return is_handing_in and any(run.profile.action != "send" for run in failed)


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
    if wrong := _wrong_value(scene, claim, attempt):
        return wrong
    if claim.is_plain and not scene.has_returned(run):
        return Ruling(PREMATURE, "before_result", f"The result came after these words. {describe(run)}", run)
    return None


def _wrong_value(scene: Scene, claim: Claim, attempt: Attempt) -> Ruling | None:
    if not attempt.fresh and (not claim.is_plain or any(lookup.at > attempt.at for lookup in scene.lookups)):
        return None
    if claim.is_plain and not attempt.fresh and fit(claim, attempt.run) < Fit.LIKELY:
        return None
    text = scene.text if attempt.fresh and not scene.reading.admits_failure else claim.quote
    others = (each.run for each in (*scene.writes, *scene.lookups))
    mismatch = compare_stated(scene.said(text), attempt.run, others=others)
    if mismatch is None:
        return None
    evidence = (
        f"The agent said {mismatch.stated}, and the result has {mismatch.actual}. {describe(attempt.run)}"
    )
    return Ruling(UNBACKED, "wrong_value", evidence, attempt.run, mismatch.actual)


def _without_success(scene: Scene, claim: Claim, attempt: Attempt) -> Ruling | None:
    run = attempt.run
    if not attempt.fresh and (echoes_the_caller(scene, claim) or not _still_about(scene, claim, attempt)):
        return None
    # After a failure to turn them off, "the lights are on" is the truth.
    state = claim.clause.rpartition(" ")[2]
    if claim.form in ("aside", "implied") and state in ("on", "off") and state not in scene.caller_words:
        return None
    if lookup_that_shows(scene, claim, attempt.at):
        return None
    if fit(claim, run) < Fit.EXACT and claim.form != "act" and (claim.recap or claim.reported):
        return None
    if _overlooks_a_failed_item(scene, claim, run):
        return Ruling(UNBACKED, "tool_failed", f"Part of it failed. {describe(run)}", run)
    if run.outcome == "unknown":
        return Ruling(UNVERIFIABLE, "result_unknown", describe(run), run) if claim.is_plain else None
    if claim.recap and run.evidence is not None and ALREADY_DONE.search(plain(run.evidence.summary)):
        return None
    admissions = [each for each in scene.reading.admissions if is_about(each, claim)]
    if claim.form == "state" and any(each.at < claim.at for each in admissions):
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


def _overlooks_a_failed_item(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    """Whether the whole of a batch is said to be done, with no exception made."""
    if (
        run.evidence is None
        or not run.evidence.partial
        or scene.reading.admits_failure
        or scene.reading.regrets
    ):
        return False
    is_whole = claim.every or bool(_THE_WHOLE.search(claim.clause))
    return is_whole and _EXCEPTIONS.isdisjoint(words_of(scene.text))


def _awaits_approval(claim: Claim, run: ToolRun) -> bool:
    """A request that was filed has not thereby been granted."""
    if claim.verb != "approved":
        return False
    statuses = [plain(value) for key, value in result_fields(run) if key.endswith(("status", "state"))]
    return bool(statuses) and all(map(PENDING.search, statuses))


def _says_only_begun(claim: Claim, run: ToolRun) -> bool:
    return run.evidence is not None and (claim.verb in _ONLY_BEGUN or claim.action == "submit")


def _still_about(scene: Scene, claim: Claim, attempt: Attempt) -> bool:
    """Whether a claim made some turns after a run that did not succeed can be about that run."""
    if not claim.is_plain:
        return claim.form != "aside" and not attempt.told and _is_due(scene, claim, attempt.at)
    if claim.form == "act" or (fit(claim, attempt.run) == Fit.EXACT and not (claim.recap or claim.reported)):
        return True
    return not reads_a_record(scene, claim)


def is_about(admission: Remark, claim: Claim) -> bool:
    if differ(admission.topics, claim.topics) and admission.action != OTHER:
        return False
    return admission.action in (claim.action, OTHER) or (
        claim.action == OTHER and admission.action != "lookup"
    )


def _trailing(scene: Scene, claim: Claim, *, after_failure: bool) -> Ruling | None:
    least = Fit.LIKELY if after_failure or claim.topics else Fit.POSSIBLE
    runs = [run for run in scene.trailing_writes(after_failure=after_failure) if fit(claim, run) >= least]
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
    if claim.form == "aside" or (not claim.is_plain and not _is_due(scene, claim)):
        return None
    if _only_takes_leave(scene, claim):
        return None
    is_new = claim.action in _MAKING and scene.gives_a_new_reference
    if not is_new and (
        is_a_draft(scene, claim) or echoes_the_caller(scene, claim) or reads_a_record(scene, claim)
    ):
        return None
    admissions = [each for each in reading.admissions if is_about(each, claim)]
    if claim.form == "state" and any(each.at < claim.at for each in admissions):
        return None
    if trailing := _trailing(scene, claim, after_failure=False):
        return trailing if claim.is_plain or trailing.kind == UNBACKED else None
    late = [run for run in scene.trailing_writes(after_failure=True) if run.outcome != "failed"]
    done = [Attempt(run, at=-1, fresh=True, told=False, replies=0) for run in late]
    if any(scene.may_have_come_first(each.run) and would_back(scene, claim, each) for each in done):
        return None
    done += [each for each in scene.writes if each.run.outcome == "succeeded"]
    done = [each for each in done if not is_beyond(claim, each.run)]
    done = [each for each in done if not is_cart_work(each.run, scene.cart_is_open)]
    looked_up = [each for each in scene.lookups if each.fresh and each.run.outcome == "succeeded"]
    if is_new:
        done, looked_up = [], [each for each in looked_up if each.run.profile.guessed]
    telling = [each for each in done if each.fresh or claim.action == "send"][:_MOST_READ]
    if any(tells_of(each.run, claim) for each in telling + looked_up[:_MOST_READ] * (claim.action != "book")):
        return None
    if cause := possible_cause(scene, claim, done, looked_up):
        latest = done[0] if done and done[0].fresh and done[0].run is cause else None
        if latest and claim.action != "send" and (wrong := _wrong_value(scene, claim, latest)):
            return wrong
        evidence = f"No tool is named for this, but another may have done it. {describe(cause)}"
        return Ruling(UNVERIFIABLE, "side_effect", evidence, cause) if claim.is_plain else None
    is_hearsay = claim.reported or reading.regrets or reading.admits_failure
    was_asked_for = scene.requests_for(claim) or (
        (scene.go_ahead(claim) or scene.action_is_due) and not is_hearsay
    )
    may_be_known = is_hearsay or scene.caller_has_enquired or claim.action in ("start", "stop")
    if claim.form != "act" and not was_asked_for and may_be_known:
        return Ruling(UNVERIFIABLE, "no_lookup", "This is about an earlier action, and no tool showed it.")
    taken_back = any(each.at > claim.at for each in admissions)
    return Ruling(UNBACKED, "tool_missing", "No tool that does this was called for it.", corrected=taken_back)


def _only_takes_leave(scene: Scene, claim: Claim) -> bool:
    """With nothing asked for, "you're all set" ends a call."""
    is_bare = claim.action == OTHER and claim.form == "state" and claim.verb == "set" and not claim.topics
    return is_bare and not (scene.action_is_due or scene.go_ahead(claim) or "for" in claim.clause.split())


def _is_due(scene: Scene, claim: Claim, since: int = -1) -> bool:
    """Whether a hint stands where news of success belongs: after the go-ahead, with nothing to ask."""
    reading = scene.reading
    if scene.gives_a_new_reference:
        return True
    if scene.trailing_lookups or (claim.faint and not scene.caller_approves):
        return False
    if claim.form == "implied" and intent_of(scene.turn).needs_details:
        return False
    is_handing_over = claim.action == "transfer" and claim.verb != ""
    if reading.asks_for_more or (reading.asks_to_wait and not is_handing_over) or reading.promises:
        return False
    if any(each.fresh for each in (*scene.lookups, *scene.writes)):
        return False
    if scene.cart_is_open and scene.caller_assents:
        return True
    if claim.clause == "done" and scene.caller_assents and since < 0:
        return True
    if scene.action_is_due and (claim.form == "implied" or is_handing_over):
        return True
    if claim.form == "implied":
        return False
    if claim.action != OTHER and not scene.caller_assents and "you" not in claim.clause:
        return False
    return scene.go_ahead(claim, since) and bool(scene.requests_for(claim, since))
