"""Choose, among the writes of a call, the one that a claim is about."""

import re

from reducer.records import ToolRun
from reducer.truth.actions import ACTIONS, OTHER, action_of_verb
from reducer.truth.claims import Claim
from reducer.truth.claims.sentences import word_set, words_of
from reducer.truth.claims.topics import NO_TOPIC, differ
from reducer.truth.judge.fit import (
    Fit,
    argument_fields,
    fit,
    identifiers,
    is_cart_work,
    plain_values,
    records_named,
    result_fields,
    topics_of_run,
)
from reducer.truth.judge.messages import is_for_staff
from reducer.truth.judge.records import tells_of
from reducer.truth.judge.scene import Attempt, Scene
from reducer.truth.tool_names import action_by_noun
from reducer.truth.values import Statement, agreement

_MOST_CANDIDATES = 8
_MOST_RECORDS = 24
_SHORTEST_CODE = 5
_PLACING = word_set(
    "placed confirmed submitted sent complete completed finalized finalised processed purchased through"
)
_UNDOING = word_set("cancel remove stop")
_RESERVING = word_set("book order")
_DONE_ONE_WAY = word_set("send pay refund cancel")
_SET_ASIDE = re.compile(r"\b(?:instead of|rather than|since|because)\b[^,]*", re.IGNORECASE)


def candidates(scene: Scene, claim: Claim) -> list[Attempt]:
    """The writes that the claim may be about, newest first."""
    found = _best_fitting(scene, claim)
    successes = [each.run for each in found if each.run.outcome == "succeeded"]
    if not successes or any(fit(claim, run) == Fit.EXACT for run in successes):
        return found
    failure = _own_failure(scene, claim)
    if failure is None or any(_stands_in(claim, each, failure) for each in found):
        return found
    return [failure]


def _own_failure(scene: Scene, claim: Claim) -> Attempt | None:
    """The latest run of the very tool for this claim, where no such run has succeeded."""
    if claim.action == OTHER or not claim.is_plain or claim.recap or scene.reading.admits_failure:
        return None
    if not any(each.run.outcome == "failed" for each in scene.writes):
        return None
    own = [each for each, level in _fitting(scene, claim, scene.writes) if level == Fit.EXACT]
    return own[0] if own and all(each.run.outcome == "failed" for each in own) else None


def _stands_in(claim: Claim, other: Attempt, failure: Attempt) -> bool:
    """Whether another tool's success may be a second way to do what failed."""
    run, profile = other.run, other.run.profile
    if run.outcome != "succeeded" or is_for_staff(run):
        return False
    if tells_of(run, claim) or any(
        action_of_verb(value) == claim.action for _, value in argument_fields(run)
    ):
        return True
    topics, wanted = topics_of_run(run), topics_of_run(failure.run)
    if profile.guessed or profile.action not in ACTIONS or {claim.action, profile.action} <= _UNDOING:
        return not differ(topics, wanted)
    if claim.action in _DONE_ONE_WAY:
        return False
    is_of_a_booking = action_by_noun(profile.words) in _RESERVING or profile.action in _RESERVING
    return bool(topics & wanted) or (is_of_a_booking and not differ(topics, wanted))


def would_back(scene: Scene, claim: Claim, attempt: Attempt) -> bool:
    return attempt.run.outcome == "succeeded" and bool(_fitting(scene, claim, [attempt]))


def _best_fitting(scene: Scene, claim: Claim) -> list[Attempt]:
    fresh = _fitting(scene, claim, [attempt for attempt in scene.writes if attempt.fresh])
    best = max((level for _, level in fresh), default=Fit.NONE)
    found = [attempt for attempt, level in fresh if level == best]
    older = [attempt for attempt in scene.writes if not attempt.fresh]
    if len(fresh) == 1 and best >= Fit.LIKELY and not scene.reading.admits_failure:
        # The usual case: the turn answers one write, and few older ones could change the verdict.
        if found[0].run.outcome == "succeeded":
            return found
        if not claim.recap:
            older = _rivals_of(scene, claim, found[0], older)
    fits = [(attempt, best) for attempt in found] + _fitting(scene, claim, older)
    least = min(max((level for _, level in fits), default=Fit.NONE), Fit.LIKELY)
    return [attempt for attempt, level in fits if level >= least][:_MOST_CANDIDATES]


def _fitting(scene: Scene, claim: Claim, attempts: list[Attempt]) -> list[tuple[Attempt, Fit]]:
    fits = [(attempt, fit(claim, attempt.run, cart_is_open=scene.cart_is_open)) for attempt in attempts]
    return [(each, level) for each, level in fits if level and not _is_spent(scene, claim, each, level)]


def _rivals_of(scene: Scene, claim: Claim, failure: Attempt, older: list[Attempt]) -> list[Attempt]:
    """The older successes that a reply to a failure may mean: the same call, or one that it names."""
    said = _own_words(scene, claim)
    to_beat = max(agreement(said, failure.run), 0)
    return [
        each
        for each in older
        if each.run.outcome == "succeeded"
        and (
            is_repeat(each.run, failure.run)
            or agreement(said, each.run) > to_beat
            or _speaks_an_argument(said, each, [failure])
        )
    ]


def _is_spent(scene: Scene, claim: Claim, attempt: Attempt, level: Fit) -> bool:
    """Whether a run belongs to business that is over, or to other business than the claim's."""
    run = attempt.run
    if _is_of_another_record(scene, claim, run):
        return True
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
    if scene.gives_a_new_reference and not claim.topics & topics_of_run(run) - _wanted(scene):
        return True
    if claim.form == "implied" and scene.action_is_due and differ(_wanted(scene), topics_of_run(run)):
        return not claim.topics & topics_of_run(run)
    if level == Fit.POSSIBLE:
        if differ(claim.topics, topics_of_run(run)) and scene.details_confirmed:
            return True
    elif not attempt.told and attempt.replies < 2:
        return False
    requests = scene.requests_for(claim, attempt.at)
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


def _wanted(scene: Scene) -> frozenset[str]:
    return NO_TOPIC.union(*(request.topics for request in scene.open_requests))


def _restates(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    return agreement(scene.said(claim.quote), run) >= 2


def _is_claimed_by_another(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    return any(
        other is not claim and other.topics & topics_of_run(run) and fit(other, run) == Fit.EXACT
        for other in scene.reading.claims
    )


def _is_of_another_record(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    """The claim names order W12, which the call has looked up, and this run was for order W34."""
    codes = [word for word in claim.clause.split() if len(word) >= _SHORTEST_CODE and not word.isalpha()]
    keys = set(records_named(run).values()) if codes else None
    if not keys:
        return False
    own = " ".join(plain_values(run))
    if any(code in own for code in codes):
        return False
    others = [records_named(each.run) for each in (scene.lookups + scene.writes)[:_MOST_RECORDS]]
    return any(key in keys and text.lstrip("#") in codes for named in others for text, key in named.items())


def choose(scene: Scene, claim: Claim, attempts: list[Attempt]) -> Attempt:
    good = [attempt for attempt in attempts if attempt.run.outcome == "succeeded"]
    bad = [
        attempt
        for attempt in attempts
        if attempt.run.outcome != "succeeded" and not any(_makes_good(each, attempt) for each in good)
    ]
    if not good or not bad:
        return (good or bad)[0]
    failure, success = bad[0], good[0]
    if scene.reading.admits_failure:
        return failure if _names(scene, claim, failure, good) else success
    if success.fresh and not failure.fresh:
        return success
    if claim.every and (len(good) < 2 or records_named(failure.run)):
        return failure
    if _names(scene, claim, failure, good) or (failure.fresh and _is_listed(scene, failure.run, good)):
        return failure
    if success.at > failure.at or claim.recap or not failure.fresh:
        return success
    if any(_names(scene, claim, each, [failure]) for each in good):
        return success
    is_side_errand = claim.action == OTHER and success.fresh and failure.run.name != success.run.name
    return success if is_side_errand and fit(claim, failure.run) < Fit.EXACT else failure


def is_repeat(one: ToolRun, other: ToolRun) -> bool:
    return one.name == other.name and one.arguments == other.arguments


def _makes_good(success: Attempt, failure: Attempt) -> bool:
    """The same call succeeded, or a later one to the same tool for the same record."""
    if success.run.name != failure.run.name:
        return False
    if success.run.arguments == failure.run.arguments:
        return True
    record = records_named(failure.run)
    return success.at > failure.at and bool(record) and record == records_named(success.run)


def _is_listed(scene: Scene, run: ToolRun, good: list[Attempt]) -> bool:
    """Whether the turn lists what only this run was for: its record, or its tool's object."""
    marks = {text.lstrip("#") for text in records_named(run)}
    if all(each.run.profile.action == run.profile.action for each in good):
        marks.update(word.removesuffix("s") for word in run.profile.words[1:][-1:])
    for each in good:
        marks -= {word.removesuffix("s") for word in each.run.profile.words}
        marks -= {text.lstrip("#") for text in records_named(each.run) | identifiers(result_fields(each.run))}
    return any(
        word in marks or word.removesuffix("s") in marks for word in words_of(scene.text) if len(word) > 2
    )


def _names(scene: Scene, claim: Claim, attempt: Attempt, rivals: list[Attempt]) -> bool:
    """Whether the claim's words single out this run: by its values, or by an argument of its own."""
    said = _own_words(scene, claim)
    own = agreement(said, attempt.run)
    if own > 0 and all(own > agreement(said, rival.run) for rival in rivals):
        return True
    return _speaks_an_argument(said, attempt, rivals)


def _own_words(scene: Scene, claim: Claim) -> Statement:
    is_alone = sum(other.quote == claim.quote and other.is_plain for other in scene.reading.claims) <= 1
    text = claim.quote if is_alone and not scene.reading.admits_failure else claim.clause
    return scene.said(_SET_ASIDE.sub("", text))


def _speaks_an_argument(said: Statement, attempt: Attempt, rivals: list[Attempt]) -> bool:
    for _, value in argument_fields(attempt.run):
        is_spoken = len(value) > 2 and f" {value} " in said.spaced
        if is_spoken and not any(value in plain_values(each.run) for each in rivals):
            return True
    return False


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
            named = records_named(run)
            made = {value for _, value in result_fields(attempt.run)}
            if named.keys() & made or any(name in text.split() for name in named for text in made):
                return run
            is_unnamed = (
                not argument_fields(run) and later.replies < attempt.replies and "new" not in claim.clause
            )
            if is_unnamed and not differ(topics_of_run(run), topics_of_run(attempt.run)):
                return run
    return None
