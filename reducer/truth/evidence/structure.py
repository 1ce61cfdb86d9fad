"""Read a decoded result: find the field that says how it went, however deep the envelopes."""

from itertools import islice
from typing import Any

from reducer.truth.evidence.decoding import decode
from reducer.truth.evidence.fields import MOST_FIELDS, MOST_ITEMS, Level, sort_fields, tally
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
from reducer.truth.tool_words import word_set
from reducer.truth.tools import ToolProfile

_DEEPEST = 12
_MOST_IN_A_BATCH = 20
_MOST_VISITS = 40


# Unlike "ok", these speak of the action itself, so nothing beside them overrules them.
_DEEDS = word_set("confirmed booked scheduled paid CONFIRMED BOOKED SCHEDULED PAID")
_CODES = frozenset(form for code in range(400, 600) for form in (code, str(code)))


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
        if self.profile.writes and (tallied := tally(fields)):
            return tallied
        profile, level = self.profile, sort_fields(fields, self.profile)
        if fields.get("resourceType") == "OperationOutcome" and isinstance(
            issues := fields.get("issue"), list
        ):
            # FHIR reports errors, and also mere notices, as this resource.
            listed = (issue for issue in issues[:MOST_ITEMS] if isinstance(issue, dict))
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

    def _weigh_write(self, level: Level, inner: list[Verdict], *, vouched: bool) -> Verdict | None:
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

    def _with_errors(self, level: Level, depth: int) -> Verdict:
        """An error beside a success, or beside data as GraphQL allows, is a partial result."""
        data = [each for each in level.inner if isinstance(each, dict) and _has_record(each)]
        if level.vouched and not level.denied:
            return UNKNOWN
        if data and isinstance(level.errors[0], list):
            return UNKNOWN if self.profile.writes else SUCCEEDED
        return failure_in(_words_of([level.errors, level.messages, level.statuses, level.inner]))

    def _message(self, text: str, level: Level, depth: int) -> Verdict | None:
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


def _worst(verdicts: list[Verdict]) -> Verdict | None:
    for outcome in ("failed", "pending", "unknown"):
        for verdict in verdicts:
            if verdict.outcome == outcome:
                return verdict
    return FOUND_NOTHING if FOUND_NOTHING in verdicts else None


def _weigh_lookup(level: Level, inner: list[Verdict]) -> Verdict:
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


def _is_http_ok(status: Any) -> bool:
    return status in (200, 201, 204, "200", "201", "204")


def _is_container(value: Any) -> bool:
    return isinstance(value, dict | list) or value is None


def _is_wrapper(item: Any) -> bool:
    """Whether a list's only item is an envelope, as in MCP content, rather than a record."""
    return _is_container(item) and (not isinstance(item, dict) or len(item) <= 3)


def _has_record(data: dict[Any, Any]) -> bool:
    return any(isinstance(each, dict | list) and each for each in islice(data.values(), MOST_FIELDS))


def _words_of(value: Any) -> str:
    pieces: list[str] = []
    waiting = [value]
    for _ in range(_MOST_VISITS):
        if not waiting:
            break
        item = waiting.pop(0)
        if isinstance(item, dict | list):
            waiting += islice(item.values() if isinstance(item, dict) else item, 2 * MOST_ITEMS)
        elif isinstance(item, str):
            pieces.append(item[:200])
        elif isinstance(item, int) and (failure := http_failure(item)) and failure is not ERROR:
            pieces.append((failure.cause or "").replace("_", " "))
    return plain(" ".join(pieces))
