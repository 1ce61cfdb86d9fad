"""Whether words that sound like a claim only read back a record that existed before the call."""

from reducer.records import ToolRun
from reducer.truth.actions import OTHER, action_of_verb
from reducer.truth.claims import Claim
from reducer.truth.claims import english_words as english
from reducer.truth.claims.sentences import word_set, words_of
from reducer.truth.claims.topics import action_of_thing, differ, topics_of
from reducer.truth.judge.fit import result_fields
from reducer.truth.judge.scene import Attempt, Scene
from reducer.truth.values import agreement

_MOST_LOOKUPS = 6
_OF_WHAT_IS_ON_OFFER = word_set(
    "availability available slot slots opening openings menu price prices options free"
)
_OF_THE_CALLERS = word_set(
    "booking bookings reservation reservations appointment appointments order orders status my"
)
_SEARCHING = word_set("search find")
_STATUS_KEYS = ("status", "state", "result", "message", "text", "detail", "note")
_DONE = word_set(
    "confirmed completed complete succeeded processed active booked scheduled paid posted delivered"
)


def holds_records(run: ToolRun) -> bool:
    """Whether a lookup returned something that may be the caller's own, and not only what is on offer."""
    if run.outcome not in ("succeeded", "unknown") or (run.evidence is not None and run.evidence.empty):
        return False
    words = run.profile.words
    if not _OF_WHAT_IS_ON_OFFER.isdisjoint(words):
        return False
    return (
        _SEARCHING.isdisjoint(words) or not _OF_THE_CALLERS.isdisjoint(words) or "profile" in topics_of(words)
    )


def lookup_that_shows(scene: Scene, claim: Claim, since: int = -1) -> Attempt | None:
    """A lookup whose result has a status that says what the claim says."""
    lookups = [each for each in scene.lookups if each.at > since and holds_records(each.run)][:_MOST_LOOKUPS]
    takes_any = (
        claim.action in (OTHER, "book", "order", "pay", "send", "submit") or claim.verb in english.LIGHT
    )
    return next((each for each in lookups if _shows(each.run, claim, takes_any=takes_any)), None)


def tells_of(run: ToolRun, claim: Claim) -> bool:
    """Whether a result names the very deed: "card blocked", `"sms_sent": true`."""
    return _shows(run, claim, takes_any=False)


def _shows(run: ToolRun, claim: Claim, *, takes_any: bool) -> bool:
    for key, value in result_fields(run):
        if value in ("true", "sent", "yes") and any(_is_deed(word, claim) for word in key.split("_")):
            return True
        if key and not key.endswith(_STATUS_KEYS):
            continue
        words = words_of(value)
        for before, word in zip(["", *words], words, strict=False):
            if before in ("not", "no", "be") or not (english.is_participle(word) or word in _DONE):
                continue
            if _is_deed(word, claim) or (takes_any and word in _DONE):
                return True
    return False


def _is_deed(word: str, claim: Claim) -> bool:
    return word == claim.verb or (action_of_verb(word) == claim.action and english.is_participle(word))


def reads_a_record(scene: Scene, claim: Claim) -> bool:
    """For a claim that no write backs: whether it is more likely about something done before this call."""
    if claim.form == "act":
        return False
    if any(map(holds_records, scene.trailing_lookups)) and not scene.go_ahead(claim):
        return True
    records = [each for each in scene.lookups if holds_records(each.run)]
    if claim.reported or claim.recap:
        requests = scene.requests_for(claim)
        if requests and all(differ(request.topics, claim.topics) for request in requests):
            return True
        return bool(records) or not (requests or scene.go_ahead(claim))
    if not records:
        # An agent that places a call opens with what it was told beforehand.
        return scene.reading.asks_for_more and all(turn.role == "agent" for _, turn in scene.turns)
    if scene.go_ahead(claim):
        fresh = [each for each in records[:_MOST_LOOKUPS] if each.fresh]
        fresh = [each for each in fresh if agreement(scene.said(claim.quote), each.run) >= 0]
        return any(tells_of(each.run, claim) for each in fresh) or (
            claim.form != "result" and _is_about(claim, fresh)
        )
    if scene.action_is_due and not records[0].fresh:
        if scene.caller_assents and claim.form == "result":
            # That the order was delivered says nothing of what has just been agreed.
            return any(tells_of(each.run, claim) for each in records[:_MOST_LOOKUPS])
        return _is_shown(scene, claim) or (claim.form != "result" and _is_about(claim, records))
    if not scene.requests_for(claim):
        return (
            claim.form != "result" or scene.caller_has_enquired or records[0].fresh or _is_shown(scene, claim)
        )
    return _is_shown(scene, claim) or (claim.form != "result" and _is_about(claim, records))


def _is_shown(scene: Scene, claim: Claim) -> bool:
    return lookup_that_shows(scene, claim) is not None


def _is_about(claim: Claim, records: list[Attempt]) -> bool:
    """Whether a lookup fetched the kind of thing that the claim speaks of."""
    for record in records[:_MOST_LOOKUPS]:
        words = record.run.profile.words
        names = [*words, *(part for key, _ in result_fields(record.run) for part in key.split("_"))]
        made_by = {action_of_thing(name) for name in names} - {None}
        if (claim.action in made_by or (claim.action == OTHER and made_by)) and not differ(
            claim.topics, topics_of(names)
        ):
            return True
    return False
