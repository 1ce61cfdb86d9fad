"""The times, dates and amounts in a tool's result or arguments, within fixed limits."""

import re
from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from reducer.truth.evidence import decode
from reducer.truth.tool_names import split_words
from reducer.truth.tool_words import word_set
from reducer.truth.values.mentions import CURRENCIES, calendar_day, day_of
from reducer.truth.values.model import MINUTES_A_DAY, Kind, Value
from reducer.truth.values.topics import stated_values, topic_of, topic_words
from reducer.truth.values.zones import offsets_of

_MOST_FIELDS = 400
_MOST_TEXTS = 12
_DEEPEST = 8
_LONGEST_RESULT = 64_000
_LONGEST_TEXT = 1500
_LARGEST_COUNT = 60
_UNIX_EPOCH = 719_163

_MONEY = word_set(
    "price prices cost amount total subtotal fare fee fees charge charged paid payment rent rate balance "
    "deposit tax tip refund refunded copay premium discount cents usd eur gbp due precio importe monto "
    "prezzo importo totale prix montant preis betrag preco valor"
)
_NOT_MONEY = word_set(
    "id number count code method status type date time items results pages bags baggages nights days minutes "
    "duration guests passengers seats tickets quantity percent percentage last points miles"
)
_MOMENT = word_set(
    "time times date dates day datetime when slot slots start starts end ends at on for eta departure "
    "arrival pickup checkin checkout scheduled appointment window availability available hora fecha ora "
    "orario data heure uhrzeit datum termin horario dia"
)
_BOOKKEEPING = word_set(
    "created updated modified timestamp ts issued processed received generated submitted sent now today "
    "cancelled canceled placed server meta metadata duration length elapsed history alternatives suggestions "
    "other next note notes description policy instructions terms comment comments body"
)
_ASKED_FOR = word_set("requested request old previous original former preferred input")
_ENVELOPES = word_set("data result results body response output payload value content text message")
_NAMES = word_set("name title address street phone id url email location code venue reference")

_ISO = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::\d\d(?:\.\d{1,9})?)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?"
)
_CLOCK = re.compile(r"([01]\d|2[0-3]):([0-5]\d)(?::\d\d)?")
_DECIMAL = re.compile(r"-?\d{1,13}(?:\.\d{1,20})?")
_LABEL = re.compile(r"(?:^|[,;.(\n] ?)([A-Za-z][A-Za-z_ ]{0,39})(?:: |=)")
_HTTP_HEAD = re.compile(r"(?:HTTP\S{0,4} )?2\d\d[^{\[]{0,200}(?=[{\[])")
_CODE = re.compile(r"(?!(?i:usd|eur|gbp|chf))#?[A-Za-z]{1,8}[-_]?\d[A-Za-z\d]*")
_MAY_HOLD_VALUES = re.compile(r"\d|day\b|tomorrow|noon")


class Record(Struct):
    """`counts` are the small whole numbers that a price may be multiplied by. `names` are its short texts."""

    values: list[Value]
    counts: set[int]
    names: set[str]
    currency: str | None = None
    zone: tuple[int, ...] = ()
    today: int | None = None
    complete: bool = True

    def of_kind(self, kind: Kind) -> list[Value]:
        return [value for value in self.values if value.kind == kind]


class _Field(Struct, frozen=True):
    words: frozenset[str]
    is_money: bool
    is_moment: bool
    is_name: bool
    aside: bool
    money_topic: str | None
    moment_topic: str | None


def read_record(data: Any) -> Record:
    reader = _Reader()
    if isinstance(data, str) and len(data) > _LONGEST_RESULT:
        reader.record.complete = False
    else:
        reader.read(data, "", "", 0)
    for value in reader.record.values:
        if value.kind == "amount":
            value.currency = value.currency or reader.record.currency
    return reader.record


@lru_cache(maxsize=4096)
def _field(parent: str, key: str) -> _Field:
    own, outer = (topic_words(" ".join(split_words(name))) for name in (key, parent))
    own, outer = ([] if len(words) == 1 and words[0] in _ENVELOPES else words for words in (own, outer))
    words = own or outer
    every = frozenset(own + outer)
    is_stamp = len(words) == 2 and words[0] in ("booked", "confirmed", "paid") and words[1] in ("at", "on")
    return _Field(
        words=every,
        is_money=not _MONEY.isdisjoint(words)
        and _NOT_MONEY.isdisjoint(words[-1:] if "per" not in words else ()),
        is_moment=not _MOMENT.isdisjoint(words),
        is_name=bool(words) and words[-1] in _NAMES,
        aside=is_stamp or not _BOOKKEEPING.isdisjoint(every),
        money_topic=topic_of("amount", outer + own),
        moment_topic=topic_of("time", outer + own),
    )


def _is_labelled(parts: list[str]) -> bool:
    """Several labels make a record, and so does one before a bare number."""
    return len(parts) > 3 or (len(parts) == 3 and _DECIMAL.fullmatch(parts[2].strip(" .)")) is not None)


class _Reader:
    def __init__(self) -> None:
        self.record = Record([], set(), set())
        self.fields = 0
        self.texts = 0

    def read(self, data: Any, parent: str, key: str, depth: int) -> None:
        self.fields += 1
        if self.fields > _MOST_FIELDS or depth > _DEEPEST:
            self.record.complete = False
            return
        if isinstance(data, str) and (head := _HTTP_HEAD.match(data)):
            data = data[head.end() :]
        if isinstance(data, str) and data.lstrip()[:1] in '{["<(`' and len(data) <= _LONGEST_RESULT:
            data = decode(data)
        if isinstance(data, dict):
            for name, each in islice(data.items(), _MOST_FIELDS):
                if self.fields <= _MOST_FIELDS:
                    self.read(each, key, str(name)[:60], depth + 1)
        elif isinstance(data, list):
            self.record.counts.add(min(len(data), _LARGEST_COUNT))
            for each in islice(data, _MOST_FIELDS):
                if self.fields <= _MOST_FIELDS:
                    self.read(each, parent, key, depth + 1)
        elif _ASKED_FOR.isdisjoint((field := _field(parent, key)).words):
            if isinstance(data, str):
                self._text(data, field, depth)
            elif isinstance(data, int | float) and not isinstance(data, bool) and abs(data) < 1e13:
                self._number(abs(data), field)

    def _number(self, number: float, field: _Field) -> None:
        if field.is_money and number < 1e9:
            if not field.words.isdisjoint(("cents", "minor", "pence")):
                readings: tuple[float, ...] = (number / 100,)
            else:
                readings = (number, number / 100) if isinstance(number, int) and number >= 100 else (number,)
            self._add(Value(kind="amount", numbers=readings, aside=not number), field)
        elif field.is_moment and (1e9 < number < 4e9 or 1e12 < number < 4e12):
            days, minutes = divmod(int(number / (60_000 if number > 1e12 else 60)), MINUTES_A_DAY)
            self._moment(_UNIX_EPOCH + days, minutes, (0,), field)
        elif 1 < number <= _LARGEST_COUNT and number == int(number):
            self.record.counts.add(int(number))

    def _text(self, text: str, field: _Field, depth: int) -> None:
        if _DECIMAL.fullmatch(text):
            self._number(abs(float(text) if "." in text else int(text)), field)
        elif iso := _ISO.fullmatch(text):
            self._iso(iso, field)
        elif clock := _CLOCK.fullmatch(text):
            self._add(Value(kind="time", numbers=(int(clock[1]) * 60 + int(clock[2]),)), field)
        elif "currency" in field.words:
            self.record.currency = CURRENCIES.get(text[:10].lower())
        elif not field.words.isdisjoint(("timezone", "zone", "tz")):
            self.record.zone = offsets_of(text[:60])
        elif not field.words and _is_labelled(labelled := _LABEL.split(text[:_LONGEST_TEXT])):
            self._prose(labelled[0], field)
            for label, each in zip(labelled[1::2], labelled[2::2], strict=True):
                self.read(each.strip(" .)"), "", label, depth + 1)
        else:
            if 3 < len(text) <= 60:
                self.record.names.add(text.lower())
            if not field.is_name:
                self._prose(text, field)

    def _prose(self, text: str, field: _Field) -> None:
        if not _MAY_HOLD_VALUES.search(text, 0, _LONGEST_TEXT):
            return
        self.texts += 1
        if self.texts > _MOST_TEXTS or len(text) > _LONGEST_TEXT:
            self.record.complete = False
            return
        if _CODE.fullmatch(text):
            return
        for iso in islice(_ISO.finditer(text), _MOST_TEXTS):
            if iso[6]:
                self._iso(iso, field)
                text = text.replace(iso[0], " ")
        speaks_for_tool = field.words <= {
            "summary",
            "details",
            "detail",
            "confirmation",
            "status",
            "msg",
            "booking",
        }
        for value in stated_values(text):
            fits = field.is_money if value.kind == "amount" else field.is_moment
            value.aside |= not (fits or speaks_for_tool or value.end - value.start >= len(text) / 2)
            if value.topic == "range end":
                value.topic = "end"
            self._add(value, field)

    def _iso(self, iso: re.Match[str], field: _Field) -> None:
        day = calendar_day(int(iso[1]), int(iso[2]), int(iso[3]))
        if day is None or day.ordinal is None:
            return
        offset = iso[6] or ""
        zone: tuple[int, ...] = (0,) if offset else ()
        if offset[:1] in ("+", "-"):
            zone = (int(f"{offset[0]}1") * (int(offset[1:3]) * 60 + int(offset[-2:])),)
        minutes = int(iso[4]) * 60 + int(iso[5]) if iso[4] else None
        self._moment(day.ordinal, minutes, zone, field)

    def _moment(self, ordinal: int, minutes: int | None, zone: tuple[int, ...], field: _Field) -> None:
        day = day_of(ordinal)
        if not field.words.isdisjoint(("created", "now", "today")):
            self.record.today = ordinal
        clock = () if minutes is None else (minutes,)
        self._add(Value(kind="date", days=(day,), numbers=clock, zone=zone, month=day.month), field)
        # Midnight is how many systems write a date that has no time.
        if minutes is not None:
            self._add(Value(kind="time", numbers=clock, zone=zone, month=day.month, aside=not minutes), field)

    def _add(self, value: Value, field: _Field) -> None:
        value.topic = value.topic or (field.money_topic if value.kind == "amount" else field.moment_topic)
        value.aside |= field.aside
        self.record.values.append(value)
