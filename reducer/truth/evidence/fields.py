"""The part that each field of a result plays: an error, a status, an envelope, an id, or mere data."""

from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from reducer.truth.actions import action_of_noun, action_of_verb
from reducer.truth.evidence.verdict import PARTLY_FAILED, Verdict
from reducer.truth.tool_names import split_words
from reducer.truth.tool_words import by_word, word_set
from reducer.truth.tools import ToolProfile

MOST_FIELDS = 60
MOST_ITEMS = 4
_LONGEST_KEY = 60

_ROLES = by_word(
    {
        "error": "error errors err errormessage errormsg errmsg errorcode errcode errortype errordetails "
        "errortext errordescription exception fault faultstring failure failurereason failurecode "
        "failuremessage failed usererrors validationerrors iserror haserror haserrors declinecode traceback "
        "timedout errore erreur fehler erro errores stack stacktrace exitcode "
        "errno returncode",
        "flag": "rowsaffected affectedrows rowsupdated matchedcount ok success succeeded successful "
        "issuccess "
        "issuccessful wassuccessful exito successo succes erfolg erfolgreich sucesso",
        "refusal": "declined rejected denied refused",
        "status": "status state outcome responsetype statuscode httpstatus httpcode httpstatuscode "
        "resultcode statustext "
        "estado stato statut ack verdict decision disposition",
        "code": "code responsecode",
        "envelope": "data result results body response output payload value content structuredcontent json "
        "return returnvalue resultado risultato resultat ergebnis",
        "message": "message msg info detail reason text statusmessage responsetext responsemessage "
        "resulttext resultmessage problem mensaje "
        "messaggio meldung nachricht mensagem",
        "assent": "confirmed approved accepted completed done processed available valid allowed eligible "
        "committed executed",
        "pending": "dryrun pending ispending requiresconfirmation requiresapproval requiresaction "
        "willcontinue",
        "found": "found exists count total totalcount totalresults resultcount totalsize",
        "offer": "alternatives alternative suggestions alternativeslots availableslots suggestedtimes "
        "alternativetimes nextavailable retryafter missingfields",
        "meta": "jsonrpc requestid traceid jobid taskid operationid correlationid toolcallid callid "
        "warning warnings notices hints timestamp meta metadata headers type object kind page limit "
        "offset hasmore nextcursor links",
    }
)
_ID_WORDS = word_set("id uid uuid sid ref reference confirmation")
_NO_ERROR = word_set("none null nil false 0 00 000 ok no noerror noerrors n/a success 200")
_RECORDS = word_set("confirmation reference booking order ticket reservation case tracking")
_FAILED_ITEMS = word_set("failed failure failures rejected unprocessed")
_DENIES_ALONE = word_set("available confirmed done completed processed committed executed")
_GOOD_ITEMS = word_set("success successes successful succeeded accepted processed")
_FALSE = word_set("false no 0")


class Level(Struct):
    """What the fields of one object say, before they are weighed."""

    errors: list[Any]
    statuses: list[Any]
    messages: list[str]
    inner: list[Any]
    others: list[Any]
    vouched: bool = False
    denied: bool = False
    doubted: bool = False
    waiting: bool = False
    has_id: bool = False
    found_nothing: bool = False
    has_side_matter: bool = False
    code: Any = None
    reason: str | None = None


def sort_fields(fields: dict[Any, Any], profile: ToolProfile) -> Level:
    level = Level([], [], [], [], [])
    is_sent_text = profile.action == "send" and ("to" in fields or "sid" in fields)
    for key, value in islice(fields.items(), MOST_FIELDS):
        role, subject = _role_of(str(key)[:_LONGEST_KEY])
        if role == "data":
            if profile.writes and isinstance(value, dict) and _is_own(subject, profile):
                level.inner.append(value)
            else:
                level.others.append(value)
                level.has_side_matter |= profile.writes and _is_side_matter(subject, value)
        elif role == "id":
            level.has_id = level.has_id or (bool(value) and "jsonrpc" not in fields)
        elif role == "error":
            # A SOAP fault is an object. In words, it is whose fault the accident was.
            if _is_error(value) and not (subject == "fault" and isinstance(value, str) and len(fields) > 1):
                level.errors.append(value if value is not True else subject)
        elif role == "status" or (role == "own status" and _is_own(subject, profile)):
            (level.inner if isinstance(value, dict) else level.statuses).append(value)
        elif role in ("envelope", "message") and isinstance(value, str):
            if is_sent_text:
                level.others.append(value)
            elif role == "message":
                level.messages.append(value)
                level.reason = value if subject in ("reason", "problem") else level.reason
            elif subject == "result" and value.isidentifier():
                level.statuses.append(value)
                level.others.append(value)
            else:
                level.inner.append(value)
        elif role in ("envelope", "message"):
            level.inner.append(value)
        elif role == "code":
            level.code = value
        elif role == "meta":
            if "error" in (value, value.get("status") if isinstance(value, dict) else None):
                level.errors.append(subject)
        else:
            _note_flag(level, role, subject, value, profile)
    return level


def _note_flag(level: Level, role: str, subject: str, value: Any, profile: ToolProfile) -> None:
    writes = profile.writes
    no = value in (0, "N") or (isinstance(value, str) and value[:6].lower() in _FALSE)
    yes = not no and (value is True or value in (1, "true", "True", "yes", "Y"))
    if role == "flag" or (role == "deed" and writes and _is_own(subject, profile)):
        level.vouched |= yes
        level.denied |= no
    elif role == "assent" and writes:
        level.vouched |= yes and subject not in ("available", "valid", "allowed", "eligible")
        level.denied |= no and subject in ("approved", "accepted", "allowed", "eligible", "valid")
        level.doubted |= no
        if no and subject in _DENIES_ALONE and not level.has_id and not level.vouched:
            level.messages.append(f"not {subject}")
    elif role == "refusal" and writes and not any(word[:4] == subject[:4] for word in profile.words):
        level.denied |= yes
        level.doubted |= isinstance(value, list) and bool(value)
    elif role == "pending":
        level.waiting |= yes
    elif role == "found" and not writes and no:
        level.found_nothing = True
    elif role == "offer" and writes:
        level.doubted |= bool(value)
    else:
        level.others.append(value)


def _is_own(word: str, profile: ToolProfile) -> bool:
    """Whether a key speaks of this tool's own action, as `booking_status` does for a booking."""
    action = action_of_noun(word) or action_of_verb(word)
    return word in profile.words or action == profile.action or action in profile.also


@lru_cache(maxsize=4096)
def _role_of(key: str) -> tuple[str, str]:
    """The part that a field plays, and the word that says what it is about."""
    words = split_words(key) or [""]
    joined = "".join(words)
    if role := _ROLES.get(joined):
        return role, "timed out" if joined == "timedout" else joined
    if words[-1] in _ID_WORDS or (
        len(words) > 1 and words[-1] in ("number", "code") and words[0] in _RECORDS
    ):
        return "id", words[0]
    if len(words) == 2 and words[1] in ("status", "state", "result", "success", "successful", "confirmed"):
        return ("own status" if words[1] in ("status", "state", "result") else "deed"), words[0]
    last = words[-1]
    is_participle = action_of_verb(last) and (last.endswith("ed") or last in ("sent", "paid"))
    if is_participle and (len(words) == 1 or words[0] in ("is", "was") or action_of_noun(words[0])):
        return "deed", last
    return "data", last


def tally(fields: dict[Any, Any]) -> Verdict | None:
    """A batch that lists or counts its successes beside its failures."""
    some_failed = some_worked = False
    for key, value in islice(fields.items(), MOST_FIELDS):
        if type(value) in (list, int) and value:
            side = _side_of(str(key)[:_LONGEST_KEY])
            some_failed |= side == "failed"
            some_worked |= side == "succeeded"
    return PARTLY_FAILED if some_failed and some_worked else None


def _side_of(key: str) -> str | None:
    words = split_words(key)
    if not _FAILED_ITEMS.isdisjoint(words):
        return None if "attempts" in words else "failed"
    is_deed = any(action_of_verb(word) and word.endswith(("ed", "sent")) for word in words[:1])
    return "succeeded" if is_deed or not _GOOD_ITEMS.isdisjoint(words) else None


def _is_error(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip()) and value[:20].lower().replace(" ", "").replace("_", "") not in _NO_ERROR
    if isinstance(value, dict):
        if value.get("code") in (0, "0"):
            return False
        return any(each and each not in ("none", "null") for each in islice(value.values(), MOST_FIELDS))
    if isinstance(value, list):
        return any(value[:MOST_ITEMS])
    return bool(value) and value != 200


def _is_side_matter(subject: str, value: Any) -> bool:
    """A list of remarks, or the fate of a message that went with the deed."""
    if isinstance(value, list):
        return any(isinstance(each, str) for each in value[:1])
    return action_of_noun(subject) == "send"
