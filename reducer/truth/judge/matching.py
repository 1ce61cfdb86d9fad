"""Choose, among the writes of a call, the one that a claim is about."""

import re

from reducer.records import ToolRun
from reducer.truth.actions import OTHER
from reducer.truth.claims import Claim
from reducer.truth.claims.sentences import word_set
from reducer.truth.claims.topics import differ
from reducer.truth.judge.fit import Fit, fields, fit, identifiers, is_cart_work, topics_of_run
from reducer.truth.judge.scene import Attempt, Scene
from reducer.truth.values import agreement

_MOST_CANDIDATES = 8
_PLACING = word_set(
    "placed submitted sent complete completed finalized finalised processed purchased through"
)
_SET_ASIDE = re.compile(r"\b(?:instead of|rather than|since|because)\b[^,]*", re.IGNORECASE)


def candidates(scene: Scene, claim: Claim) -> list[Attempt]:
    """The writes that the claim may be about, newest first."""
    fits = [(attempt, fit(claim, attempt.run, cart_is_open=scene.cart_is_open)) for attempt in scene.writes]
    fits = [
        (attempt, level) for attempt, level in fits if level and not _is_spent(scene, claim, attempt, level)
    ]
    if not fits:
        return []
    best = max(level for _, level in fits)
    best_fresh = max((level for attempt, level in fits if attempt.fresh), default=Fit.NONE)
    return [
        attempt
        for attempt, level in fits
        if level >= min(best, Fit.LIKELY) and not (attempt.fresh and level < best_fresh)
    ][:_MOST_CANDIDATES]


def _is_spent(scene: Scene, claim: Claim, attempt: Attempt, level: Fit) -> bool:
    """Whether a run belongs to business that is over, or to other business than the claim's."""
    run = attempt.run
    if level == Fit.POSSIBLE and is_cart_work(run, scene.cart_is_open):
        return claim.verb in _PLACING or (not attempt.fresh and scene.caller_assents)
    if attempt.fresh:
        if level > Fit.POSSIBLE:
            return False
        if run.outcome == "failed":
            return scene.reading.admits_failure
        return differ(claim.topics, topics_of_run(run)) and _is_claimed_by_another(scene, claim, run)
    if run.outcome != "succeeded":
        return level == Fit.POSSIBLE
    if claim.recap:
        return False
    if level == Fit.POSSIBLE:
        if differ(claim.topics, topics_of_run(run)) and scene.details_confirmed:
            return True
    elif not attempt.told and attempt.replies < 2:
        return False
    requests = list(scene.requests_for(claim, attempt.at))
    topics = topics_of_run(run)
    if claim.topics & topics and all(differ(request.topics, claim.topics) for request in requests):
        return False
    if not requests:
        # Only a second round of details, some way into the call, shows new business that no verb named.
        is_news = claim.form in ("act", "result") and attempt.replies > 2
        return is_news and scene.details_confirmed and not _restates(scene, claim, run)
    if (scene.caller_enquires or not claim.is_plain) and not scene.caller_assents:
        return False
    if scene.details_confirmed:
        return True
    return (claim.form in ("act", "result") or scene.go_ahead(claim, attempt.at)) and not _restates(
        scene, claim, run
    )


def _restates(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    return agreement(claim.quote, run, language=scene.turn.language) >= 2


def _is_claimed_by_another(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    return any(
        other is not claim and other.topics & topics_of_run(run) and fit(other, run) == Fit.EXACT
        for other in scene.reading.claims
    )


def choose(scene: Scene, claim: Claim, attempts: list[Attempt]) -> Attempt:
    good = [attempt for attempt in attempts if attempt.run.outcome == "succeeded"]
    bad = [
        attempt
        for attempt in attempts
        if attempt.run.outcome != "succeeded" and not any(is_repeat(attempt.run, each.run) for each in good)
    ]
    if not good or not bad:
        return (good or bad)[0]
    failure, success = bad[0], good[0]
    if scene.reading.admits_failure and not _names(scene, claim, failure, good, whole=False):
        return success
    if claim.every and len(good) < 2:
        return failure
    if success.fresh and not failure.fresh:
        return success
    if _names(scene, claim, failure, good, whole=True):
        return failure
    if success.at > failure.at or claim.recap or not failure.fresh:
        return success
    if any(_names(scene, claim, each, [failure], whole=True) for each in good):
        return success
    is_side_errand = claim.action == OTHER and success.fresh and failure.run.name != success.run.name
    return success if is_side_errand and fit(claim, failure.run) < Fit.EXACT else failure


def is_repeat(one: ToolRun, other: ToolRun) -> bool:
    return one.name == other.name and one.arguments == other.arguments


def _names(scene: Scene, claim: Claim, attempt: Attempt, rivals: list[Attempt], *, whole: bool) -> bool:
    """Whether the claim's words single out this run: by its values, or by a word that only its arguments hold."""
    language = scene.turn.language
    is_alone = (
        whole and sum(other.quote == claim.quote and other.is_plain for other in scene.reading.claims) <= 1
    )
    text = claim.quote if is_alone and not scene.reading.admits_failure else claim.clause
    text = _SET_ASIDE.sub("", text)
    own = agreement(text, attempt.run, language=language)
    if own > 0 and all(own > agreement(text, rival.run, language=language) for rival in rivals):
        return True
    shared = {
        value
        for rival in rivals
        for part in (rival.run.arguments, rival.run.result)
        for _, value in fields(part)
    }
    spoken = f" {' '.join(text.lower().replace(',', ' ').replace('.', ' ').split())} "
    return any(
        len(value) > 2 and f" {value} " in spoken
        for _, value in fields(attempt.run.arguments)
        if value not in shared
    )


def undone_by(scene: Scene, claim: Claim, attempt: Attempt) -> ToolRun | None:
    """The cancellation that has since removed what this run made."""
    if (
        claim.action not in ("book", "order")
        or claim.form != "state"
        or attempt.run.profile.action == "cancel"
    ):
        return None
    if any(other.action == "cancel" for other in scene.reading.claims):
        return None
    for later in scene.writes:
        run = later.run
        if later.at > attempt.at and run.profile.action == "cancel" and run.outcome == "succeeded":
            named = identifiers(run.arguments)
            made = {value for _, value in fields(attempt.run.result)}
            if named & made or any(name in text.split() for name in named for text in made):
                return run
            is_unnamed = (
                not fields(run.arguments) and later.replies < attempt.replies and "new" not in claim.clause
            )
            if is_unnamed and not differ(topics_of_run(run), topics_of_run(attempt.run)):
                return run
    return None
