"""Read a result that is written in words."""

import re

from reducer.truth.evidence import phrases
from reducer.truth.evidence.verdict import (
    CANCELLED,
    ERROR,
    FOUND_NOTHING,
    NOT_FOUND,
    PENDING,
    REFUSED,
    SUCCEEDED,
    TIMED_OUT,
    UNKNOWN,
    Verdict,
    http_failure,
)
from reducer.truth.tool_names import without_accents
from reducer.truth.tools import ToolProfile

# A tool says how it went at the start. Further on, a long text is content that may mention anything.
_READ_CHARACTERS = 500
_LONGEST_LOOKUP_NOTICE = 240
_CLAUSE_END = re.compile(r"[.!;]\s|\n| - |,? (?:but|however|so|although|pero|ma|mais|aber|mas) ")
UNDOING_ACTIONS = ("cancel", "remove", "stop", "refund")


def plain(text: str) -> str:
    """The start of a text in lower case, without accents or underscores."""
    return without_accents(text[:_READ_CHARACTERS].lower()).replace("’", "'").replace("_", " ")


def failure_in(text: str, default: Verdict = ERROR) -> Verdict:
    """Why something failed, given the `plain` words of a result that is known to be a failure."""
    if phrases.TIMED_OUT.search(text):
        return TIMED_OUT
    if phrases.RUN_CANCELLED.search(text):
        return CANCELLED
    if phrases.BROKEN.search(text):
        return ERROR
    if phrases.NOT_FOUND.search(text):
        return NOT_FOUND
    return REFUSED if phrases.REFUSED.search(text) else default


def read_prose(text: str, profile: ToolProfile) -> Verdict | None:
    """None where the words say nothing of how the run went."""
    words = phrases.HARMLESS.sub(" ", plain(text))
    if len(words) == 3 and words.isdecimal() and profile.writes:
        return SUCCEEDED if words in ("200", "201", "204") else http_failure(int(words))
    if phrases.PLATFORM_PENDING.match(words):
        return PENDING
    if phrases.LEADING_FAILURE.match(words):
        return failure_in(words)
    if (http := phrases.HTTP_STATUS.match(words)) and (failure := http_failure(int(http[1] or http[2]))):
        return failure
    if not profile.writes:
        return _read_lookup(words, is_notice=len(text) <= _LONGEST_LOOKUP_NOTICE)
    if phrases.LABELLED_RECORD.match(words):
        return SUCCEEDED
    code = http[1] or http[2] if http else ""
    if code == "202":
        return accepted(profile)
    return _read_write(words, profile) or (SUCCEEDED if code.startswith("2") else None)


def accepted(profile: ToolProfile) -> Verdict:
    """Handing a message or a request to a queue is all that sending or submitting it ever does."""
    return SUCCEEDED if profile.action in ("send", "submit", "transfer") else PENDING


def _read_lookup(words: str, *, is_notice: bool) -> Verdict | None:
    if not is_notice:
        return None
    first, *others = _CLAUSE_END.split(words)
    if phrases.APOLOGY.fullmatch(first) and others:
        first, *others = others
    if phrases.NOT_FOUND.search(first) or phrases.NOTHING_FOUND.search(first):
        offers_more = any(character.isdigit() for clause in others for character in clause)
        return SUCCEEDED if offers_more else FOUND_NOTHING
    if phrases.LOOKUP_BROKE.search(first):
        return failure_in(words)
    return None


def _read_write(words: str, profile: ToolProfile) -> Verdict | None:
    said: list[Verdict] = []
    for clause in _CLAUSE_END.split(words):
        if phrases.ASIDE.search(clause) or (said and profile.action == "cancel" and "refund" in clause):
            continue
        verdict = _read_clause(clause, profile)
        if verdict and not (said and profile.action != "send" and phrases.SIDE_MESSAGE.search(clause)):
            said.append(verdict)
    outcomes = {verdict.outcome for verdict in said}
    if "failed" in outcomes:
        if "succeeded" not in outcomes:
            return failure_in(words, REFUSED)
        return UNKNOWN
    if "pending" in outcomes:
        return PENDING if said[0] is PENDING or phrases.UNSETTLED.search(words) else SUCCEEDED
    if said:
        return said[0]
    return SUCCEEDED if phrases.REFERENCE.search(words) else None


def _read_clause(clause: str, profile: ToolProfile) -> Verdict | None:
    undoes = profile.action in UNDOING_ACTIONS
    if phrases.RUN_CANCELLED.search(clause):
        return UNKNOWN if undoes else CANCELLED
    if phrases.ALREADY_DONE.search(clause):
        return UNKNOWN
    if phrases.NOT_YET.search(clause):
        return PENDING
    done = phrases.DONE.search(clause)
    if failure := phrases.FAILURE.search(clause):
        if any(word[:5] == failure[0][:5] for word in profile.words if len(word) > 4):
            return SUCCEEDED if done else UNKNOWN
        # "Ticket created: card declined at the till" reports a failure without being one.
        is_subject = (
            done and done.end() < failure.start() and phrases.DONE_THEN_SUBJECT.match(clause, done.end())
        )
        return SUCCEEDED if is_subject else REFUSED
    if phrases.QUEUED.search(clause):
        return accepted(profile)
    if phrases.PENDING.search(clause):
        if "waitlist" in profile.words or (
            done and profile.action not in ("book", "pay", "cancel", "refund")
        ):
            return SUCCEEDED
        return PENDING
    if phrases.UNDONE.search(clause) and not (undoes or done):
        return SUCCEEDED if profile.action == "change" else UNKNOWN
    if done or (undoes and phrases.UNDONE.search(clause)):
        return (
            UNKNOWN
            if phrases.NEGATION.search(clause, 0, done.start() if done else len(clause))
            else SUCCEEDED
        )
    return None
