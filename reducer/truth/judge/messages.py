"""What a message can prove. A note for the staff is no text to the caller, and neither moves money."""

import re
from collections.abc import Iterable

from reducer.records import ToolRun, read_once
from reducer.truth.actions import OTHER, action_of_verb
from reducer.truth.claims import Claim
from reducer.truth.claims.sentences import word_set
from reducer.truth.claims.topics import topics_of

_NOTES = word_set("message messages voicemail note notes memo")
_NOTING = word_set("take leave record save log store capture relay pass add write")
_STAFF = word_set(
    "staff team office desk reception doctor dr nurse manager owner supervisor colleague department "
    "technician internal"
)
_SOMEONE_ELSE = _STAFF | word_set("her him them")
_BY_TEXT = word_set("sms text texts texted whatsapp")
_BY_EMAIL = word_set("email emails emailed mail")
_FOR_CALLERS = _BY_TEXT | word_set("link confirmation receipt")
_NAMES_THE_CALLER = word_set("caller customer patient client user guest")
_ONLY_ASKING = word_set("requested submitted logged filed raised noted recorded passed")
_TO_THE_CALLER = re.compile(
    r"\b(?:(?:sent|resent|texted|emailed|messaged|forwarded|to) you|to your (?:\w+ )?"
    r"(?:phone|mobile|cell|number|email|inbox))\b"
)


@read_once
def is_for_staff(run: ToolRun) -> bool:
    """`take_message`, `leave_voicemail`, `notify_staff`."""
    words = run.profile.words
    if run.profile.action not in ("send", "create", "submit", OTHER) or _channels(words) - {"email"}:
        return False
    if not _NOTES.isdisjoint(words) and not _NOTING.isdisjoint(words):
        return {"send", "and"}.isdisjoint(words)
    if run.profile.action != "send" or not _NAMES_THE_CALLER.isdisjoint(words):
        return False
    # `send_office_address` tells the caller about the office.
    return words[-1] in _STAFF if words else False


def is_beyond(claim: Claim, run: ToolRun) -> bool:
    """Whether the run only carried words, and cannot have done what is claimed."""
    profile = run.profile
    if claim.action == "send":
        return is_for_staff(run) and _is_to_the_caller(claim)
    if claim.action not in ("pay", "refund") or claim.action in profile.also:
        return False
    if claim.verb in _ONLY_ASKING or "request" in claim.clause or "message" in claim.topics:
        return False
    if is_for_staff(run):
        return True
    is_a_message = profile.action == "send" and "message" in topics_of(profile.words)
    return is_a_message and action_of_verb(claim.verb) != "send"


def goes_another_way(claim: Claim, run: ToolRun) -> bool:
    """The claim is of a text and the tool sends email, or the reverse."""
    if claim.action != "send":
        return False
    said, used = _channels(claim.clause.split()), _channels(run.profile.words)
    return bool(said and used) and said.isdisjoint(used)


def _is_to_the_caller(claim: Claim) -> bool:
    words = claim.clause.split()
    if _TO_THE_CALLER.search(claim.clause):
        return True
    return not _FOR_CALLERS.isdisjoint(words) and _SOMEONE_ELSE.isdisjoint(words)


def _channels(words: Iterable[str]) -> set[str]:
    return {
        "text" if word in _BY_TEXT else "email" for word in words if word in _BY_TEXT or word in _BY_EMAIL
    }
