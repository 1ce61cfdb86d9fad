"""Find the times, dates and amounts in plain speech. A number that could be anything else is left alone."""

import re
from collections.abc import Callable
from datetime import date

from reducer.truth.tool_words import by_word
from reducer.truth.values.model import MINUTES_A_DAY, MONTHS, WEEKDAYS, Day, Value
from reducer.truth.values.zones import SPOKEN_ZONE, offsets_of

CURRENCIES = by_word(
    {
        "$": "$ dollar dollars buck bucks usd cad aud nzd us$ peso pesos mxn",
        "EUR": "€ euro euros eur",
        "GBP": "£ pound pounds quid gbp",
        "BRL": "r$ reais brl",
        "CHF": "chf francs",
        "INR": "₹ rupees inr",
        "JPY": "¥ yen jpy",
    }
)
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_WEEKDAY = f"(?P<weekday>{'|'.join(WEEKDAYS)})"
_ON_WEEKDAY = rf"(?:{_WEEKDAY},? )?"
_NTH = r"(?:st|nd|rd|th)"
_YEAR = r"(?:,? (?:of )?(?:20\d\d|20 [23]\d(?! ?[ap]m))\b)?"
_ALONE = r"(?<![\w$€£#/+])(?<!\d[.,:-])"
# What may follow a bare number that is a time, a day or a price, and not a street, a count or a duration.
_THEN_NO_NOUN = (
    r"(?=$|[!?;)\n]|[.,](?!\d)| (?:on|at|with|for|in|and|but|so|to|then|this|next|tomorrow|today|tonight"
    r"|sharp|is|has|was|please|see|you|you'll|your|i|we|it|the|under|instead|anything|thanks?|okay|per|total"
    r"|~+)(?![\w-]))"
)
_NUMBER = (
    r"\d{1,3}(?:[,.]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d{1,3} \d{3}(?:,\d\d)?(?= ?(?:€|eur))|\d{1,9}(?:[.,]\d\d?)?"
    r"(?!\d)"
)
_UNIT = "|".join(sorted((re.escape(name) for name in CURRENCIES), key=len, reverse=True))
_CENTS = (
    rf"(?:(?:,? and)? (?P<cents>\d\d?)(?: (?:cents?|pence|p)\b)| (?:and )?(?P<tail>\d\d){_THEN_NO_NOUN})?"
)
_NOT_SCALED = r"(?![km]\b| 1000| (?:thousand|million|grand))"
_HALF_DAY = (
    r"(?: ?(?P<half>[ap]m\b|in the (?:morning|afternoon|evening)|at night|tonight|this (?:morning|afternoon"
    r"|evening)))"
)
_HOUR = r"(?P<hour>[012]?\d|noon|midday|midnight)"
_MINUTE = r"(?P<minute>[0-5]\d|oh? \d)"
_DURATION = r"(?! ?(?:hours?|hrs?|minutes?|mins?|people|percent|%))"

_Builder = Callable[[dict[str, str]], Value | None]


def find_values(speech: str) -> list[Value]:
    """Each stretch of text is read once, by the first pattern that takes it."""
    values = []
    remaining = speech
    for hint, patterns in _GRAMMAR:
        if not hint.search(remaining):
            continue
        for pattern, build in patterns:
            for match in pattern.finditer(remaining):
                value = build({name: part for name, part in match.groupdict().items() if part})
                if value is None:
                    continue
                value.start, value.end = match.span("it" if "it" in pattern.groupindex else 0)
                if value.kind == "time" and (zone := SPOKEN_ZONE.match(speech, value.end)):
                    value.zone = offsets_of(zone[1])
                remaining = (
                    remaining[: value.start] + "~" * (value.end - value.start) + remaining[value.end :]
                )
                values.append(value)
    return sorted(values, key=lambda value: value.start)


def calendar_day(year: int, month: int, day: int) -> Day | None:
    try:
        return day_of(date(year, month, day).toordinal())
    except ValueError:
        return None


def day_of(ordinal: int) -> Day:
    moment = date.fromordinal(min(max(ordinal, 1), date.max.toordinal()))
    return Day(month=moment.month, day=moment.day, weekday=moment.weekday(), ordinal=ordinal)


def _number(digits: str) -> float:
    """A separator before three digits groups thousands, in any language."""
    whole, *groups = re.split(r"[., ]", digits)
    fraction = groups.pop() if groups and len(groups[-1]) < 3 else "0"
    return float(f"{whole}{''.join(groups)}.{fraction}")


def _amount(parts: dict[str, str]) -> Value:
    currency = CURRENCIES.get(parts.get("unit", ""))
    whole = _number(parts.get("number", "0"))
    numbers: tuple[float, ...] = (whole + int(parts.get("cents", 0)) / 100,)
    if pair := parts.get("pair"):
        numbers = (whole + int(pair) / 100, whole * 100 + int(pair), int(pair))
    elif tail := parts.get("tail"):
        numbers = (whole + int(tail) / 100, whole)
    return Value(kind="amount", numbers=numbers, currency=currency)


def _named_date(parts: dict[str, str]) -> Value | None:
    day = int(parts["day"]) if "day" in parts else None
    if day is not None and not 1 <= day <= 31:
        return None
    month = _MONTH_NUMBERS[parts["month"][:3]] if "month" in parts else None
    weekday = WEEKDAYS.index(parts["weekday"]) if "weekday" in parts else None
    return Value(kind="date", days=(Day(month=month, day=day, weekday=weekday),))


def _numeric_date(parts: dict[str, str]) -> Value | None:
    first, second = int(parts["first"]), int(parts["second"])
    readings = [(first, second)] if "iso" in parts else [(first, second), (second, first)]
    if parts.get("mark") == ".":
        readings = readings[1:]
    year = int(parts.get("iso") or parts.get("year") or 0)
    days = (
        calendar_day(year, month, day) if year > 1000 else Day(month=month, day=day)
        for month, day in dict.fromkeys(readings)
        if 1 <= month <= 12 and 1 <= day <= 31
    )
    found = tuple(day for day in days if day)
    return Value(kind="date", days=found) if found else None


def _relative_date(parts: dict[str, str]) -> Value:
    return Value(kind="date", days=(Day(ahead=2 if "after" in parts else int("tomorrow" in parts)),))


def _time(parts: dict[str, str]) -> Value | None:
    written, half = parts["hour"], parts.get("half", "")
    hour = int(written) if written.isdecimal() else 0 if written == "midnight" else 12
    span = parts.get("minute") or parts.get("span") or "0"
    minutes = {"half": 30, "quarter": 15}.get(span) or int(span.lstrip("oh "))
    if parts.get("way") in ("to", "till", "til", "minus", "halfto"):
        minutes = -(minutes or 30)
    if (
        hour > 24
        or abs(minutes) > 59
        or (hour > 12 and half in ("am", "pm") and hour >= 20 and minutes >= 30)
    ):
        return None
    if half and 0 < hour <= 12 and not (hour == 12 and minutes < 0):
        is_early = half == "am" or "morning" in half or ("night" in half and (hour == 12 or hour < 4))
        hours = [hour % 12 + (0 if is_early else 12)]
    elif hour > 12 or written[0] == "0" or not written.isdecimal():
        hours = [hour]
    else:
        hours = [hour, hour + 12]
    return Value(kind="time", numbers=tuple((each * 60 + minutes) % MINUTES_A_DAY for each in hours))


def _rules(
    hint: str, *rules: tuple[str, _Builder]
) -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], _Builder]]]:
    return re.compile(hint), [(re.compile(pattern), build) for pattern, build in rules]


_GRAMMAR = (
    _rules(
        rf"[$€£₹¥]|\d ?(?:{_UNIT}|cent|pence)|(?:usd|eur|gbp|chf) ?\d",
        (
            rf"(?P<unit>(?:r|us)?\$|[€£₹¥]|\b(?:usd|eur|gbp|chf)) ?(?P<number>{_NUMBER})"
            rf"(?![.,]?\d){_NOT_SCALED}(?<!\d €\d)(?<!\d € \d\d){_CENTS}",
            _amount,
        ),
        (
            rf"{_ALONE}(?P<number>{_NUMBER})(?: (?P<pair>\d\d))? ?(?P<unit>{_UNIT})(?![a-z]| of ){_CENTS}",
            _amount,
        ),
        (rf"{_ALONE}(?P<cents>\d\d?) (?:cents|pence)\b", _amount),
    ),
    _rules(
        r"\d[-/.]\d",
        (r"\b(?P<iso>\d{4})[-/](?P<first>\d\d)[-/](?P<second>\d\d)(?:t(?=\d)|\b)", _numeric_date),
        (
            rf"{_ALONE}(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)(?P=mark)(?P<year>20\d\d"
            rf"|(?<=/)\d\d)\b",
            _numeric_date,
        ),
        (rf"\b(?:on|for|the|day,?) (?P<it>(?P<first>\d\d?)/(?P<second>\d\d?)){_THEN_NO_NOUN}", _numeric_date),
    ),
    _rules(
        "|".join(_MONTH_NUMBERS),
        (
            rf"\b{_ON_WEEKDAY}(?:the )?{_ALONE}(?P<day>\d\d?)(?:{_NTH} of|{_NTH}| of|\.) {_MONTH}\b{_YEAR}",
            _named_date,
        ),
        (
            rf"\b(?<!you )(?<!we ){_ON_WEEKDAY}{_MONTH} (?:the )?(?P<day>\d\d?){_NTH}?\b(?![:.]\d| ?[ap]m\b"
            rf"| [1-5]\d [ap]m(?<=[2-5]\d [ap]m))(?! h\b| oclock){_YEAR}",
            _named_date,
        ),
        (
            rf"\b{_ON_WEEKDAY}(?:the )?{_ALONE}(?P<day>\d\d?) {_MONTH}(?![a-z]| (?:be|not|have)\b){_YEAR}",
            _named_date,
        ),
    ),
    _rules(
        rf"day|tomorrow|\d{_NTH}",
        (
            rf"\b{_WEEKDAY},? (?:the )?(?P<day>\d\d?){_NTH}\b(?! (?:floor|street|st|avenue|ave)\b)",
            _named_date,
        ),
        (rf"\b(?:on|for|to|from) (?P<it>the (?P<day>\d\d?){_NTH}){_THEN_NO_NOUN}", _named_date),
        (rf"\b{_WEEKDAY}\b(?!'s)", _named_date),
        (r"\b(?P<after>day after )?(?P<tomorrow>tomorrow)\b", _relative_date),
        (r"\btoday(?= at (?:\d|noon))", _relative_date),
    ),
    _rules(
        r"half|quarter|minus|\d (?:minutes )?(?:past|after|to|till?|and) ",
        (rf"\b(?P<way>halfto) {_HOUR}\b{_HALF_DAY}?", _time),
        (
            rf"\b(?P<span>half|quarter) (?:(?P<way>past|after|to|till?) )?{_HOUR}\b{_DURATION}{_HALF_DAY}?",
            _time,
        ),
        (rf"{_ALONE}(?P<span>[12]?\d) (?:minutes )?(?P<way>past) {_HOUR}\b{_HALF_DAY}?", _time),
        (
            rf"\b(?:at|for) (?P<it>(?P<span>5|10|20|25) (?:minutes )?(?P<way>to|till?|after) {_HOUR}"
            rf"(?:{_HALF_DAY}|(?: oclock)?{_THEN_NO_NOUN}))",
            _time,
        ),
        (
            rf"\bat (?P<it>{_HOUR}(?: h)? (?P<way>and|minus) (?P<span>half|quarter|[1-5]?\d)\b"
            rf"(?![:.]\d| ?[ap]m\b(?<!\d[05] [ap]m)(?<![a-z] [ap]m)){_HALF_DAY}?)",
            _time,
        ),
    ),
    _rules(
        r"\d|noon|midday|midnight",
        (rf"{_ALONE}{_HOUR}:{_MINUTE}(?::\d\d)?(?!\d){_DURATION}(?: (?:h|oclock)\b)?{_HALF_DAY}?", _time),
        (rf"{_ALONE}{_HOUR}(?:[ .-]?{_MINUTE})?(?: o'? ?clock| h)?{_HALF_DAY}", _time),
        (rf"{_ALONE}{_HOUR}(?:\.(?P<span>[0-5]\d))? o'? ?clock(?: {_MINUTE}\b)?", _time),
        (rf"\b(?:at|for(?! [1-6] ?h| 24)) (?P<it>{_HOUR} ?h(?: ?{_MINUTE})?\b{_HALF_DAY}?)", _time),
        (rf"\b(?:at|for) (?P<it>(?:oh )?{_HOUR}{_MINUTE} hours)\b", _time),
        (rf"\b(?:at|for|to) (?P<it>{_HOUR}[ -]{_MINUTE}){_THEN_NO_NOUN}", _time),
        (rf"\bat (?P<it>{_HOUR}(?:\.(?P<minute>[0-5][05]))?){_THEN_NO_NOUN}", _time),
        (r"(?<![\w-])(?:12 )?(?P<hour>noon|midday|midnight)\b", _time),
    ),
    _rules(
        r"total|cost|price|fare|comes to",
        (
            r"\b(?:(?:total|cost|price|fare)(?: is| was| will be| of|:)|costs(?: is| of)?|comes to) "
            rf"(?P<it>(?P<number>{_NUMBER})(?: (?P<pair>\d\d))?){_THEN_NO_NOUN}",
            _amount,
        ),
    ),
)
