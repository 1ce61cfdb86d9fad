"""Masking the texts and values of one call, and remembering each detail so that a repeat is masked too."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from reducer.config import CallConfig, DetailKind
from reducer.redaction.cues import DOUBT_MASK, SIGN_BEFORE
from reducer.redaction.personal import births, fields, names, numbers, terms
from reducer.redaction.personal.addresses import find_addresses
from reducer.redaction.personal.emails import find_emails
from reducer.redaction.personal.masks import MASK, Found, mask_of
from reducer.redaction.personal.passage import Context, Passage
from reducer.redaction.runs import fold
from reducer.redaction.values import dumps, without_repeats
from reducer.reflexes.caller import words_of_requests

# The cursor in which a call's log keeps `Masker.known`, for the kinds that it masks.
KNOWN = "details_known"

_NO_CONTEXT = Context()
_NUMBERED = frozenset(numbers.KINDS)
_NAME_WORD = re.compile(rf"{MASK.pattern}|[^\W_]+(?:['’][^\W_]+)*")
_DEEPEST_QUOTING = 4
_MOST_READ = 100_000
_LONGEST_STATUS = 24
_DOUBTFUL_DIGITS = 5
_SHORTEST_TELLING_NUMBER = 10_000


class Masker:
    """`digest` is a keyed hash, in hexadecimal. `known` holds the kind of each detail under its digest."""

    def __init__(
        self,
        config: CallConfig,
        kinds: Iterable[DetailKind],
        digest: Callable[[str], str],
        known: dict[str, DetailKind] | None = None,
    ) -> None:
        self.known = {} if known is None else known
        self._kinds = frozenset(kinds)
        self._digest = digest
        self._room = _MOST_READ
        is_custom = "custom" in self._kinds
        self._terms = terms.terms_of(config.redaction.terms) if is_custom else None
        self._fields = frozenset(map(fields.plain_key, config.redaction.fields if is_custom else ()))
        self._urgent = config.urgent_phrases
        # "Chest pain" is no name, even as the answer to "who is calling?".
        self._spared = _words_of_phrases(config.urgent_phrases)

    def text(self, text: str, context: Context = _NO_CONTEXT) -> str:
        """The same object if it holds nothing to mask."""
        count = len(self.known)
        passage = Passage(text, context, self._kind_known)
        found = self._learnt(self._find(passage))
        if len(self.known) > count:
            # It may hold a repeat of its own detail, before or after the cue.
            found = self._learnt(self._find(passage))
        pieces, done = [], 0
        for start, end, kind, _ in _merged(found, passage):
            pieces += [text[done:start], self._mask(kind, text[start:end])]
            done = end
        if context.growing and (start := self._doubtful_from(passage)) >= done:
            return "".join([*pieces, text[done:start], DOUBT_MASK])
        return "".join([*pieces, text[done:]]) if pieces else text

    def value(self, value: Any) -> Any:
        """Any JSON value. One that holds nothing to mask comes back equal."""
        count = len(self.known)
        masked = self._whole(value)
        return self._whole(value) if len(self.known) > count else masked

    def _whole(self, value: Any) -> Any:
        self._room = _MOST_READ
        return self._value(value, "", None, 0)

    def _kind_known(self, key: str) -> DetailKind | None:
        return self.known.get(self._digest(key)) if self.known else None

    def _learnt(self, found: Iterable[Found]) -> list[Found]:
        chosen = [each for each in found if each.kind in self._kinds]
        for each in chosen:
            self._learn(each.kind, each.keys)
        return chosen

    def _learn(self, kind: DetailKind, keys: Iterable[str]) -> None:
        for key in keys:
            self.known.setdefault(self._digest(key), kind)

    def _find(self, passage: Passage) -> Iterator[Found]:
        """Of two finds of the same words, the first gives the kind."""
        kinds = self._kinds
        if "email" in kinds:
            yield from find_emails(passage)
        if "date_of_birth" in kinds:
            yield from births.find_births(passage)
        if "address" in kinds:
            yield from find_addresses(passage)
        if "address" in kinds or kinds & _NUMBERED:
            yield from numbers.find_numbers(passage)
        if self._terms is not None:
            yield from self._terms.find(passage)
        if self._fields and self.known:
            yield from terms.find_repeats(passage, terms.terms_of(self._urgent))
        if "name" in kinds:
            yield from self._names(passage)

    def _names(self, passage: Passage) -> list[Found]:
        """The first word of "Remove me from your list" is no name, or the request would be lost."""
        found = list(names.find_names(passage, self._spared))
        requested = words_of_requests(passage.text) if found else set()
        if any(passage.folded[each.start : each.end] in requested for each in found):
            return list(names.find_names(passage, self._spared | requested))
        return found

    def _mask(self, kind: DetailKind, value: str) -> str:
        # One that has grown gets a new tag, or the log would take its turn for a second delivery.
        if MASK.fullmatch(value):
            return value
        return mask_of(kind, int(self._digest(f"~{fields.plain_key(value)}"), 16))

    def _doubtful_from(self, passage: Passage) -> int:
        """Where a partial transcript ends in digits that could grow into a chosen kind, or else -1."""
        if not (self._kinds & _NUMBERED and passage.runs):
            return -1
        run = passage.runs[-1]
        is_last = not passage.folded[run.end :].strip(" ,.-")
        sign = SIGN_BEFORE.search(passage.folded, max(0, run.start - 18), run.start)
        is_other = (sign and sign[0] != "+") or passage.label_before(run.start) == "other"
        return run.start if is_last and len(run.digits) >= _DOUBTFUL_DIGITS and not is_other else -1

    def _value(self, value: Any, key: str, kind: DetailKind | None, quoting: int) -> Any:
        """`kind` is what `key`, or a key around it, says that the value is."""
        if isinstance(value, dict):
            return self._object(value, key, kind, quoting)
        if isinstance(value, list | tuple):
            return [self._value(item, key, kind, quoting) for item in value]
        if isinstance(value, str):
            return self._string(value, key, kind, quoting)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return value
        if kind is not None and kind != "name":
            return self._field(str(value), kind)
        is_telling = isinstance(value, int) and value >= _SHORTEST_TELLING_NUMBER
        known = self._kind_known(numbers.keys_of(str(value))[0]) if is_telling else None
        return self._mask(known, str(value)) if known else value

    def _object(
        self, value: dict[Any, Any], key: str, around: DetailKind | None, quoting: int
    ) -> dict[Any, Any]:
        has_name = "name" in self._kinds and any(str(name).lower() == "name" for name in value)
        is_person = has_name and (
            fields.is_a_person(key, map(str, value))
            or (not key and fields.looks_like_a_name(value.get("name")))
        )
        result: dict[Any, Any] = {}
        for name, item in value.items():
            label = str(name)
            kind = "name" if is_person and label.lower() == "name" else self._kind_under(label, key, around)
            masked = name if label.isidentifier() else self.text(label)
            result[f"{masked} #{len(result) + 1}" if masked in result else masked] = self._value(
                item, label, kind, quoting
            )
        return result

    def _kind_under(self, key: str, outer: str, around: DetailKind | None) -> DetailKind | None:
        if around == "custom" or (self._fields and fields.plain_key(key) in self._fields):
            return "custom"
        own = fields.kind_of(key) or (fields.kind_of(outer + key) if key in ("id", "number") else None)
        if own in self._kinds:
            return own
        # All of a `name` is a name, but not all of a `patient`.
        is_inherited = around != "name" or outer.lower().endswith("name")
        return around if is_inherited and not fields.is_about_the_value(key) else None

    def _string(self, text: str, key: str, kind: DetailKind | None, quoting: int) -> str:
        """JSON in a string is masked as JSON, so that it still parses."""
        if quoting < _DEEPEST_QUOTING and text.lstrip().startswith(("{", "[", '"')):
            try:
                parsed = json.loads(text, object_pairs_hook=without_repeats)
                masked = self._value(parsed, key, kind, quoting + 1)
                return text if masked == parsed else dumps(masked)
            except (ValueError, RecursionError):
                pass
        return self._field(text, kind) if kind and fields.may_hold(kind, text) else self._prose(text)

    def _prose(self, text: str) -> str:
        """Past a limit, a value's text is masked unread, since reading it would hold up other calls."""
        room, self._room = max(self._room, 0), self._room - len(text)
        if len(text) <= room:
            return self.text(text)
        is_a_status = len(text) <= _LONGEST_STATUS and text.replace("_", "").isalpha() and text.islower()
        return text if is_a_status else self.text(text[:room]) + self._mask("custom", text[room:])

    def _field(self, text: str, kind: DetailKind) -> str:
        if kind == "name":
            return _NAME_WORD.sub(self._name, text)
        if MASK.fullmatch(text):
            return text
        if kind == "date_of_birth":
            self._learn(kind, births.keys_of(Passage(text, _NO_CONTEXT, self._kind_known)))
        elif kind == "custom":
            self._learn(kind, terms.keys_of(text))
        elif kind != "email":
            self._learn(kind, numbers.keys_of(text))
        return self._mask(kind, text)

    def _name(self, word: re.Match[str]) -> str:
        if fold(word[0]) not in self._spared:
            self._learn("name", names.keys_of(fold(word[0])))
        return self._mask("name", word[0])


@lru_cache(maxsize=64)
def _words_of_phrases(phrases: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word + ending for word in terms.words_in(" ".join(phrases)) for ending in ("", "s"))


def _merged(found: Sequence[Found], passage: Passage) -> list[Found]:
    """Finds that overlap are one, and so are a mask and more of its kind straight after it."""
    merged: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        is_glued = passage.folded.endswith("\0", 0, each.start)
        mask = passage.mask_before(each.start, [each.kind])
        if mask and (is_glued or each.kind not in ("name", "custom")):
            each = each._replace(start=mask.start)
        if merged and each.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, each.end))
        else:
            merged.append(each)
    return merged
