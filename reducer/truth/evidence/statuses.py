"""What a status field means, which depends on the tool: "cancelled" is a cancel tool's success."""

from reducer.truth.evidence.prose import UNDOING_ACTIONS, accepted, failure_in, plain, read_prose
from reducer.truth.evidence.verdict import (
    CANCELLED,
    FOUND_NOTHING,
    PARTLY_FAILED,
    PENDING,
    REFUSED,
    SUCCEEDED,
    UNKNOWN,
    Verdict,
    http_failure,
)
from reducer.truth.tool_words import by_word
from reducer.truth.tools import ToolProfile

_MEANINGS = by_word(
    {
        "good": "ok success succeeded successful confirmed completed complete done created booked scheduled "
        "sent delivered paid approved accepted updated true yes fulfilled placed submitted",
        "broken": "error err errored exception timeout timedout fatal unauthorized ko nok",
        "bad": "failed fail failure false no unsuccessful rolledback",
        "refused": "declined rejected deny denied refused unavailable full taken busy noanswer conflict "
        "soldout outofstock expired invalid forbidden undelivered bounced slottaken",
        "nothing": "notfound noresults zeroresults empty nomatch nodata",
        "cancelled": "cancelled canceled aborted interrupted",
        "queued": "queued sending enqueued initiated ringing",
        "pending": "pending processing inprogress running waiting waitlisted tentative onhold requiresaction "
        "requirescapture requirespaymentmethod requiresconfirmation unconfirmed pendingapproval "
        "pendingconfirmation pendingpayment",
        "unsure": "unknown partial skipped duplicate draft blocked noop unchanged",
        "mixed": "partialsuccess partialfailure partiallyfailed partiallysucceeded completedwitherrors",
    }
)
_STEM = 5


def read_status(value: object, profile: ToolProfile, *, record_size: int) -> Verdict | None:
    """`record_size` counts the fields of the record that carries the status, and is 0 for a bare envelope."""
    if isinstance(value, bool):
        value = str(value)
    if isinstance(value, str) and len(value) == 3 and value.isdecimal():
        value = int(value)
    if isinstance(value, int):
        return accepted(profile) if value == 202 and profile.writes else http_failure(value)
    if not isinstance(value, str):
        return None
    words = plain(value)
    meaning = _MEANINGS.get(words.replace(" ", "").replace("-", ""))
    if meaning == "good":
        return SUCCEEDED
    if not profile.writes:
        return _of_lookup(meaning, words, profile, record_size)
    if words == "requested" and profile.action in ("book", "pay", "cancel"):
        return PENDING
    if words in ("active", "shipped") and profile.action == "cancel":
        return UNKNOWN
    if meaning is None:
        return _settled(read_prose(value, profile), profile, record_size)
    return _of_write(meaning, words, profile, record_size)


def _of_lookup(meaning: str | None, words: str, profile: ToolProfile, record_size: int) -> Verdict | None:
    """The status of the record that was looked up is data."""
    if meaning == "nothing":
        return FOUND_NOTHING
    if meaning == "broken":
        return None if record_size > 2 else failure_in(words)
    if record_size or {"status", "state", "verify", "validate"}.intersection(profile.words):
        return None
    if meaning == "bad" and words not in ("false", "no"):
        return failure_in(words)
    if meaning == "cancelled":
        return Verdict("unknown", "cancelled")
    return read_prose(words, profile) if meaning is None else None


def _of_write(meaning: str, words: str, profile: ToolProfile, record_size: int) -> Verdict | None:
    if meaning in ("broken", "bad", "nothing"):
        return failure_in(words)
    if (
        any(word[:_STEM] == words[:_STEM] for word in profile.words if len(word) >= _STEM)
        and meaning != "pending"
    ):
        return SUCCEEDED
    if meaning == "cancelled":
        if profile.action in UNDOING_ACTIONS:
            return SUCCEEDED if words.startswith("cancel") else CANCELLED
        return UNKNOWN if profile.action in ("change", "other") else CANCELLED
    if meaning == "refused":
        return UNKNOWN if record_size and "status" in profile.words else REFUSED
    if meaning == "mixed":
        return PARTLY_FAILED
    if meaning == "unsure":
        return UNKNOWN
    if "waitlist" in profile.words:
        return SUCCEEDED
    return _settled(accepted(profile) if meaning == "queued" else PENDING, profile, record_size)


def _settled(verdict: Verdict | None, profile: ToolProfile, record_size: int) -> Verdict | None:
    """A new ticket or a changed order is "pending" as a stage of its life. A booking is not."""
    if verdict is not PENDING or not record_size or profile.action in ("book", "pay", "cancel"):
        return verdict
    if profile.action in ("submit", "create") or (record_size > 3 and profile.action in ("change", "order")):
        return SUCCEEDED
    return UNKNOWN
