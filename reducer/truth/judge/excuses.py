"""Why a claim that no write backs may be honest all the same."""

from itertools import pairwise

from msgspec.structs import replace

from reducer.records import ToolRun
from reducer.truth.actions import OTHER, action_of_verb
from reducer.truth.claims import Claim
from reducer.truth.claims.english_words import MODALS
from reducer.truth.claims.sentences import word_set, words_of
from reducer.truth.claims.topics import differ, is_thing
from reducer.truth.judge.fit import Fit, argument_fields, fit, result_fields, topics_of_run
from reducer.truth.judge.records import holds_records
from reducer.truth.judge.scene import Attempt, Scene
from reducer.truth.tool_names import split_words
from reducer.truth.tool_words import READ_NOUNS
from reducer.truth.values import compare_stated

# A system often does these by itself when another write succeeds.
_SIDE_EFFECTS = frozenset(
    {"send", "pay", "refund", "create", "change", "remove", "submit", "start", "stop", OTHER}
)
_EDITS = frozenset({"create", "change", "remove", OTHER})
_OF_A_DEVICE = _EDITS | {"start", "stop", "transfer"}
_AMENDING = word_set("added removed updated changed corrected")
_NAMES_AN_OPERATION = word_set("method action operation op command sql statement")
_SUMS = {"pay": word_set("fee fees charge surcharge"), "refund": word_set("refund credit")}
_MOST_READ = 4


def is_a_draft(scene: Scene, claim: Claim) -> bool:
    """While details are being gathered, "I've changed that to four" is about no record yet."""
    reading = scene.reading
    if claim.action in ("remove", "cancel") and scene.caller_withdraws and _has_no_record(scene):
        return True
    if claim.action not in _EDITS:
        return False
    if (
        claim.verb in ("added", "removed")
        and not scene.cart_is_open
        and not any(holds_records(each.run) for each in scene.lookups)
    ):
        # An agent with no cart keeps the order in its head until it places it.
        requests = scene.requests_for(replace(claim, action="order"))
        if claim.clause.endswith("your order") or any(request.action == "order" for request in requests):
            return True
    if claim.topics - {"order"}:
        return False
    if _edits_what_was_only_said(scene, claim):
        return True
    return reading.asks_to_confirm or (
        reading.asks_for_more and not claim.topics and not scene.details_confirmed
    )


def _has_no_record(scene: Scene) -> bool:
    """The call has been about something new, which was never made."""
    is_undoing = any(each.action in ("cancel", "remove") and each.topics for each in scene.open_requests)
    return not (is_undoing or scene.writes or any(holds_records(each.run) for each in scene.lookups))


def echoes_the_caller(scene: Scene, claim: Claim) -> bool:
    """ "I reset it", and then "good, it has been reset"."""
    if claim.form == "act" or not claim.verb:
        return False
    if scene.caller_did_it and claim.action in _OF_A_DEVICE:
        return True
    words = [word for word in scene.caller_words if word not in ("have", "just", "already")]
    return any(
        words[at : at + 2] == ["i", claim.verb] and (at == 0 or words[at - 1] not in MODALS | {"do"})
        for at in range(len(words))
    )


def _edits_what_was_only_said(scene: Scene, claim: Claim) -> bool:
    """No record has been fetched, made or spoken of, so "I've removed the onions" cannot be about one."""
    if claim.form != "act" or claim.verb not in _AMENDING or scene.writes or scene.details_confirmed:
        return False
    words = claim.clause.split()
    if "you" in words or "your" in words or any(map(is_thing, words)):
        return False
    asked = [word for _, turn in scene.turns if turn.role == "caller" for word in words_of(turn.text[:300])]
    owns_one = any(
        (word in ("my", "our") and following != "name") or (word == "the" and is_thing(following))
        for word, following in pairwise(asked)
    )
    return not owns_one and not any(holds_records(each.run) for each in scene.lookups)


def _told_to_write(run: ToolRun) -> bool:
    """A general tool takes its verb as an argument: an HTTP method, an SQL statement, an `action`."""
    orders = (value for key, value in argument_fields(run) if key in _NAMES_AN_OPERATION)
    verbs = (word for order in orders for word in split_words(order[:40])[:1])
    return any(verb in ("post", "mutation") or action_of_verb(verb) for verb in verbs)


def possible_cause(
    scene: Scene, claim: Claim, done: list[Attempt], looked_up: list[Attempt]
) -> ToolRun | None:
    """A run that is not named for the action and may have performed it all the same."""
    if looked_up and (looked_up[0].run.profile.guessed or (claim.action == OTHER and not claim.topics)):
        return looked_up[0].run
    fresh = [each.run for each in done + looked_up if each.fresh][:_MOST_READ]
    if general := next(filter(_told_to_write, fresh), None):
        return general
    if claim.verb == "requested" and done and done[0].fresh:
        # Any ticket, note or message can carry a request.
        return done[0].run
    if looked_up and scene.caller_approves and _may_obtain(looked_up[0].run, claim):
        return looked_up[0].run
    if not done or claim.action not in _SIDE_EFFECTS:
        return None
    latest = done[0]
    if claim.action == "send" and claim.form == "act":
        # A booking sends its own tickets. "I've texted you" takes a tool.
        is_a_message = "message" in claim.topics or (claim.verb in ("texted", "emailed") and not claim.topics)
        return None if is_a_message or scene.requests_for(claim) else latest.run
    if not latest.fresh:
        is_new = scene.go_ahead(claim) or scene.requests_for(claim, latest.at)
        return None if is_new or claim.form == "act" else latest.run
    if claim.form != "act" or _records_the_sum(scene, claim, latest.run):
        return latest.run
    is_accounted_for = any(
        fit(other, latest.run) >= Fit.LIKELY for other in scene.reading.claims if other is not claim
    )
    is_a_lesser_errand = latest.run.profile.action in ("send", "transfer", "create")
    return None if is_accounted_for or is_a_lesser_errand else latest.run


def _records_the_sum(scene: Scene, claim: Claim, run: ToolRun) -> bool:
    """A change whose result has a fee may well have charged it, and one with a refund have paid it."""
    names = _SUMS.get(claim.action, frozenset())
    sums = [value for key, value in result_fields(run) if not names.isdisjoint(key.split("_"))]
    is_owed = any(digit in value for value in sums for digit in "123456789")
    return is_owed and not compare_stated(scene.said(claim.quote), run)


def _may_obtain(run: ToolRun, claim: Claim) -> bool:
    """To get is to fetch or to obtain, and nobody has details approved only in order to fetch."""
    words, topics = run.profile.words, topics_of_run(run)
    if words[:1] != ("get",) or run.profile.declaration or not READ_NOUNS.isdisjoint(words):
        return False
    return "profile" not in topics and not differ(topics, claim.topics)
