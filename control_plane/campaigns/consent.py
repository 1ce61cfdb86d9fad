"""The record of what a person agreed to, and when."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator

from adapters.files.results import shown
from agent_factory.fields import Sentence, Strict
from reducer.redaction import redact_text

DateOrder = Literal["dmy", "mdy"]

_REFUSAL = re.compile(
    r"^\W*(?:no?|f|false|0|none|null|nan|n/?a|not|never|unknown|pending|nein|non|nee|n[aã]o|falsch|faux|falso)\b"
    r"|\b(?:revoked|withdr[ae]wn?|declined|denied|refused|expired|unsubscribed|opt(?:ed)?[ _-]?out|dnc"
    r"|do not call)\b|^\W*$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)")
_CLOCK = re.compile(r",?[ T](\d\d?):(\d\d)(?::(\d\d))? ?(?:([ap])m)?$", re.IGNORECASE)
_MONTH_NAMED = [form.format(month) for month in ("%b", "%B") for form in ("%d {} %Y", "{} %d %Y", "%d {} %y")]
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}(?:\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_EARLIEST_YEAR = 1990


def _past(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    # A date with no zone may be today's in a place that is ahead of UTC.
    if moment.year < _EARLIEST_YEAR or moment > datetime.now(UTC) + timedelta(days=1):
        raise ValueError(f"the date of consent, {moment.date()}, must be between {_EARLIEST_YEAR} and today")
    return moment


class Consent(Strict):
    what: Annotated[Sentence, AfterValidator(redact_text)]
    when: Annotated[datetime, AfterValidator(_past)]


def is_refusal(cell: str) -> bool:
    return bool(cell and _REFUSAL.search(cell))


def read_consent(what: str, when: str, whole_list: Consent | None, order: DateOrder | None) -> Consent:
    """A row's own consent, with the list's for what it leaves out."""
    if whole_list is not None:
        return Consent(what=what or whole_list.what, when=_date(when, order) if when else whole_list.when)
    if not what or not when:
        missing = " and ".join(name for name, cell in (("consent", what), ("consent_at", when)) if not cell)
        raise ValueError(f"no consent is recorded: give {missing}, or give the campaign a consent")
    return Consent(what=what, when=_date(when, order))


def _date(written: str, order: DateOrder | None) -> datetime:
    text = " ".join(written.split())
    try:
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        moment = _spreadsheet_date(text, order)
    return _past(moment)


def _spreadsheet_date(written: str, order: DateOrder | None) -> datetime:
    text = written
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(float(text))
    since_midnight = timedelta()
    if clock := _CLOCK.search(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
        since_midnight = timedelta(hours=hour, minutes=int(clock[2]), seconds=int(clock[3] or 0))
        text = text[: clock.start()]
    days = _days_meant(text, order)
    if len(days) > 1:
        raise ValueError(f"the date {shown(written)} can be read two ways; set date_order to dmy or mdy")
    if not days or since_midnight >= timedelta(days=1):
        raise ValueError(f"cannot read the date {shown(written)}; write it as 2026-01-31")
    return days.pop() + since_midnight


def _days_meant(text: str, order: DateOrder | None) -> set[datetime]:
    readings = [(" ".join(re.split(r"[ ,-]+", text)), form) for form in _MONTH_NAMED]
    if found := _YEAR_FIRST.fullmatch(text):
        readings = [(" ".join(found.groups()), "%Y %m %d")]
    elif found := _YEAR_LAST.fullmatch(text):
        forms = {"dmy": "%d %m", "mdy": "%m %d"}
        order = order or ("dmy" if found[2] == "." else None)
        readings = [
            (f"{found[1]} {found[3]} {found[4]}", f"{form} {'%Y' if len(found[4]) == 4 else '%y'}")
            for name, form in forms.items()
            if order in (None, name)
        ]
    days = set()
    for reading in readings:
        with suppress(ValueError):
            days.add(datetime.strptime(*reading).replace(tzinfo=UTC))
    return days
