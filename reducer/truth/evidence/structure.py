"""Read a decoded result: find the field that says how it went, however deep the envelopes."""

from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from reducer.truth.actions import action_of_noun, action_of_verb
from reducer.truth.evidence.decoding import decode
from reducer.truth.evidence.prose import failure_in, plain
from reducer.truth.evidence.statuses import read_status
from reducer.truth.evidence.text import read_text
from reducer.truth.evidence.verdict import (
    BLANK,
    ERROR,
    FOUND_NOTHING,
    PARTLY_FAILED,
    PENDING,
    REFUSED,
    SUCCEEDED,
    UNKNOWN,
    Verdict,
    http_failure,
)
from reducer.truth.tool_names import split_words
from reducer.truth.tool_words import by_word, word_set
from reducer.truth.tools import ToolProfile

_DEEPEST = 12
_MOST_FIELDS = 60
_MOST_ITEMS = 4
_MOST_IN_A_BATCH = 20
_MOST_VISITS = 40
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
# Unlike "ok", these speak of the action itself, so nothing beside them overrules them.
_DEEDS = word_set("confirmed booked scheduled paid CONFIRMED BOOKED SCHEDULED PAID")
_FAILED_ITEMS = word_set("failed failure failures rejected unprocessed")
_DENIES_ALONE = word_set("available confirmed done completed processed committed executed")
_GOOD_ITEMS = word_set("success successes successful succeeded accepted processed")
_FALSE = word_set("false no 0")


class _Level(Struct):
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


def read_value(value: Any, profile: ToolProfile) -> Verdict:
    return _Reader(profile).read(value, 0) or UNKNOWN


class _Reader:
    def __init__(self, profile: ToolProfile) -> None:
        self.profile = profile
        self.visits = 0

    def read(self, value: Any, depth: int) -> Verdict | None:
        self.visits += 1
        if depth > _DEEPEST or self.visits > _MOST_VISITS:
            return None
        if depth:
            value = decode(value)
        writes = self.profile.writes
        if value is None or value == "":
            return BLANK
        if isinstance(value, dict | list) and not value:
            return BLANK if writes else FOUND_NOTHING
        if isinstance(value, dict):
            return self._object(value, depth)
        if isinstance(value, list):
            return self._list(value, depth)
        if isinstance(value, str):
            return read_text(value, self.profile)
        if not writes or value is True:
            return SUCCEEDED
        return REFUSED if value is False else None

    def _list(self, items: list[Any], depth: int) -> Verdict | None:
        first = items[0]
        if not self.profile.writes and not (len(items) == 1 and _is_wrapper(first)):
            return SUCCEEDED
        if isinstance(first, bool):
            items = [first]
        verdicts = [verdict for item in items[:_MOST_IN_A_BATCH] if (verdict := self.read(item, depth + 1))]
        outcomes = {verdict.outcome for verdict in verdicts}
        if len(outcomes) > 1:
            is_batch = isinstance(first, dict) and "type" not in first
            return PARTLY_FAILED if is_batch and outcomes >= {"failed", "succeeded"} else UNKNOWN
        return verdicts[0] if verdicts else None

    def _object(self, fields: dict[Any, Any], depth: int) -> Verdict | None:
        if self.profile.writes and (tallied := _tally(fields)):
            return tallied
        profile, level = self.profile, self._sort(fields)
        if fields.get("resourceType") == "OperationOutcome" and isinstance(
            issues := fields.get("issue"), list
        ):
            # FHIR reports errors, and also mere notices, as this resource.
            listed = (issue for issue in issues[:_MOST_ITEMS] if isinstance(issue, dict))
            level.errors += [issue for issue in listed if issue.get("severity") in ("error", "fatal")]
        # A payment that failed last week is what this lookup was asked for.
        if level.errors and (profile.writes or not (level.has_id and level.statuses and level.others)):
            return self._with_errors(level, depth)
        if level.denied:
            return failure_in(
                _words_of([level.messages, level.statuses]), REFUSED if profile.writes else ERROR
            )
        size = len(fields) if level.has_id or len(level.others) > 2 else 0
        stated = [
            verdict for each in level.statuses if (verdict := read_status(each, profile, record_size=size))
        ]
        if not (stated or level.has_id or level.vouched) and (coded := self._code(level.code)):
            stated = [coded]
        if worst := _worst(stated):
            return failure_in(_words_of(level.messages), worst) if worst is ERROR else worst
        if level.waiting and profile.writes:
            return PENDING
        if profile.writes and any(status in _DEEDS for status in level.statuses if isinstance(status, str)):
            return SUCCEEDED
        vouched = level.vouched or bool(stated)
        is_lone = not level.inner and not level.has_id and len(level.others) == 1
        if is_lone and _is_container(level.others[0]) and not (vouched and level.has_side_matter):
            level.inner, level.others = level.others, []
        inner = [verdict for each in level.inner if (verdict := self.read(each, depth + 1))]
        if not (level.has_id and (vouched or size > 3)):
            # Beside an id or a success, a reason is the caller's: "unable to sleep".
            texts = [
                text for text in level.messages if text is not level.reason or not (level.has_id or vouched)
            ]
            inner += [verdict for text in texts if (verdict := self._message(text, level, depth))]
        if profile.writes:
            return self._weigh_write(level, inner, vouched=vouched)
        return _weigh_lookup(level, inner)

    def _weigh_write(self, level: _Level, inner: list[Verdict], *, vouched: bool) -> Verdict | None:
        if worst := _worst([verdict for verdict in inner if verdict is not BLANK]):
            return UNKNOWN if worst.outcome == "failed" and level.has_id and vouched else worst
        if vouched:
            return UNKNOWN if level.doubted and not level.has_id else SUCCEEDED
        if level.doubted:
            return UNKNOWN
        if SUCCEEDED in inner or level.has_id:
            return SUCCEEDED
        if level.messages or not any(level.others):
            return SUCCEEDED if any(_is_http_ok(status) for status in level.statuses) else None
        return SUCCEEDED

    def _with_errors(self, level: _Level, depth: int) -> Verdict:
        """An error beside a success, or beside data as GraphQL allows, is a partial result."""
        data = [each for each in level.inner if isinstance(each, dict) and _has_record(each)]
        if level.vouched and not level.denied:
            return UNKNOWN
        if data and isinstance(level.errors[0], list):
            return UNKNOWN if self.profile.writes else SUCCEEDED
        return failure_in(_words_of([level.errors, level.messages, level.statuses, level.inner]))

    def _message(self, text: str, level: _Level, depth: int) -> Verdict | None:
        """A message is the tool's own word, unless it is the message that the tool was asked to send."""
        if text.lstrip()[:1] in ("{", "[", "<") or text.lower() in ("true", "false"):
            return self.read(text, depth + 1)
        if level.has_id and self.profile.action in ("send", "submit", "create"):
            return None
        return read_text(text, self.profile) if text else None

    def _code(self, code: Any) -> Verdict | None:
        if isinstance(code, str) and not code.isdecimal():
            return read_status(code, self.profile, record_size=0)
        return http_failure(int(code)) if isinstance(code, int | str) and code in _CODES else None

    def _sort(self, fields: dict[Any, Any]) -> _Level:
        level, profile = _Level([], [], [], [], []), self.profile
        is_sent_text = profile.action == "send" and ("to" in fields or "sid" in fields)
        for key, value in islice(fields.items(), _MOST_FIELDS):
            role, subject = _role_of(str(key)[:_LONGEST_KEY])
            if role == "data":
                if profile.writes and isinstance(value, dict) and self._is_own(subject):
                    level.inner.append(value)
                else:
                    level.others.append(value)
                    level.has_side_matter |= profile.writes and _is_side_matter(subject, value)
            elif role == "id":
                level.has_id = level.has_id or (bool(value) and "jsonrpc" not in fields)
            elif role == "error":
                # A SOAP fault is an object. In words, it is whose fault the accident was.
                if _is_error(value) and not (
                    subject == "fault" and isinstance(value, str) and len(fields) > 1
                ):
                    level.errors.append(value if value is not True else subject)
            elif role == "status" or (role == "own status" and self._is_own(subject)):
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
                self._note_flag(level, role, subject, value)
        return level

    def _note_flag(self, level: _Level, role: str, subject: str, value: Any) -> None:
        writes = self.profile.writes
        no = value in (0, "N") or (isinstance(value, str) and value[:6].lower() in _FALSE)
        yes = not no and (value is True or value in (1, "true", "True", "yes", "Y"))
        if role == "flag" or (role == "deed" and writes and self._is_own(subject)):
            level.vouched |= yes
            level.denied |= no
        elif role == "assent" and writes:
            level.vouched |= yes and subject not in ("available", "valid", "allowed", "eligible")
            level.denied |= no and subject in ("approved", "accepted", "allowed", "eligible", "valid")
            level.doubted |= no
            if no and subject in _DENIES_ALONE and not level.has_id and not level.vouched:
                level.messages.append(f"not {subject}")
        elif role == "refusal" and writes and not any(word[:4] == subject[:4] for word in self.profile.words):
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

    def _is_own(self, word: str) -> bool:
        """Whether a key speaks of this tool's own action, as `booking_status` does for a booking."""
        profile = self.profile
        action = action_of_noun(word) or action_of_verb(word)
        return word in profile.words or action == profile.action or action in profile.also


_CODES = frozenset(form for code in range(400, 600) for form in (code, str(code)))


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


_RECORDS = word_set("confirmation reference booking order ticket reservation case tracking")


def _tally(fields: dict[Any, Any]) -> Verdict | None:
    """A batch that lists or counts its successes beside its failures."""
    some_failed = some_worked = False
    for key, value in islice(fields.items(), _MOST_FIELDS):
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


def _worst(verdicts: list[Verdict]) -> Verdict | None:
    for outcome in ("failed", "pending", "unknown"):
        for verdict in verdicts:
            if verdict.outcome == outcome:
                return verdict
    return FOUND_NOTHING if FOUND_NOTHING in verdicts else None


def _weigh_lookup(level: _Level, inner: list[Verdict]) -> Verdict:
    failure = next((verdict for verdict in inner if verdict.outcome in ("failed", "pending")), None)
    if failure and not level.has_id:
        return failure
    if level.has_id and not any(each == [] for each in (*level.others, *level.inner)):
        return SUCCEEDED
    holders = [each for each in level.others if isinstance(each, dict | list)]
    if any(holders) or any(not verdict.empty for verdict in inner if not level.messages):
        return SUCCEEDED
    if any(isinstance(each, dict | list) and each for each in level.inner) and SUCCEEDED in inner:
        return SUCCEEDED
    # An empty list beside an echo of the query is an empty answer. One inside a full record is a detail.
    says_nothing = bool(holders) or any(verdict.empty for verdict in inner)
    is_bare = len(level.others) - len(holders) + level.has_id <= 2
    return FOUND_NOTHING if (level.found_nothing and is_bare) or (says_nothing and is_bare) else SUCCEEDED


def _is_error(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip()) and value[:20].lower().replace(" ", "").replace("_", "") not in _NO_ERROR
    if isinstance(value, dict):
        if value.get("code") in (0, "0"):
            return False
        return any(each and each not in ("none", "null") for each in islice(value.values(), _MOST_FIELDS))
    if isinstance(value, list):
        return any(value[:_MOST_ITEMS])
    return bool(value) and value != 200


def _is_http_ok(status: Any) -> bool:
    return status in (200, 201, 204, "200", "201", "204")


def _is_container(value: Any) -> bool:
    return isinstance(value, dict | list) or value is None


def _is_side_matter(subject: str, value: Any) -> bool:
    """A list of remarks, or the fate of a message that went with the deed."""
    if isinstance(value, list):
        return any(isinstance(each, str) for each in value[:1])
    return action_of_noun(subject) == "send"


def _is_wrapper(item: Any) -> bool:
    """Whether a list's only item is an envelope, as in MCP content, rather than a record."""
    return _is_container(item) and (not isinstance(item, dict) or len(item) <= 3)


def _has_record(data: dict[Any, Any]) -> bool:
    return any(isinstance(each, dict | list) and each for each in islice(data.values(), _MOST_FIELDS))


def _words_of(value: Any) -> str:
    pieces: list[str] = []
    waiting = [value]
    for _ in range(_MOST_VISITS):
        if not waiting:
            break
        item = waiting.pop(0)
        if isinstance(item, dict | list):
            waiting += islice(item.values() if isinstance(item, dict) else item, 2 * _MOST_ITEMS)
        elif isinstance(item, str):
            pieces.append(item[:200])
        elif isinstance(item, int) and (failure := http_failure(item)) and failure is not ERROR:
            pieces.append((failure.cause or "").replace("_", " "))
    return plain(" ".join(pieces))
