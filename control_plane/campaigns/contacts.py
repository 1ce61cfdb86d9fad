"""From a list's rows to the people who may be called."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache

from phonenumbers import PhoneNumber

from adapters.files.results import shown
from control_plane.campaigns.consent import Consent, DateOrder, is_refusal, read_consent
from control_plane.campaigns.hours import NO_COMMON_HOURS
from control_plane.campaigns.numbers import e164, read_number, read_zone, region_code, zones_of
from control_plane.campaigns.plan import Plan
from control_plane.campaigns.sheets import BadRow, Place, Row
from reducer.redaction import redact_text

MAX_CELL_CHARACTERS = 1000

_ZONE = ("time_zone", "timezone", "tz")
_CONSENT = ("consent", "consent_what", "consent_source", "opt_in", "opted_in", "consented")
_CONSENT_AT = ("consent_at", "consent_when", "consent_date", "consented_at", "opt_in_date")
_OPTED_OUT = ("do_not_call", "dnc", "opt_out", "opted_out")
_NOT_VARIABLES = frozenset((*_ZONE, *_CONSENT, *_CONSENT_AT, *_OPTED_OUT))
_NO = ("", "no", "n", "false", "f", "0")


@dataclass(frozen=True)
class Contact:
    place: Place
    number: str
    time_zones: tuple[str, ...]
    consent: Consent
    variables: dict[str, str]


@dataclass
class Reading:
    contacts: list[Contact] = field(default_factory=list)
    problems: list[BadRow] = field(default_factory=list)
    duplicates: list[BadRow] = field(default_factory=list)
    refusals: dict[str, Place] = field(default_factory=dict)


def read_contacts(rows: Iterable[Row | BadRow], plan: Plan, date_order: DateOrder | None = None) -> Reading:
    """A number's first sound row counts, unless any of its rows says not to call it."""
    now = datetime.now(UTC)
    has_hours = cache(lambda zones: plan.calling_hours.next_opening(now, zones) is not None)
    reading = Reading()
    first: dict[str, Contact] = {}
    for row in rows:
        if isinstance(row, BadRow):
            reading.problems.append(row)
            continue
        try:
            number = read_number(row.number, _region_of(row, plan.region))
            if refusal := _refusal(row):
                reading.refusals[e164(number)] = row.place
                raise ValueError(refusal)
            contact = _contact(row, number, plan, date_order)
            if not has_hours(contact.time_zones):
                raise ValueError(f"{NO_COMMON_HOURS}; give a time_zone")
        except ValueError as error:
            reading.problems.append(BadRow(row.place, str(error)))
            continue
        if (earlier := first.setdefault(contact.number, contact)) is not contact:
            reading.duplicates.append(BadRow(row.place, f"{contact.number} is also at {earlier.place}"))
    for contact in first.values():
        if place := reading.refusals.get(contact.number):
            reading.problems.append(BadRow(contact.place, f"{place} says not to call {contact.number}"))
        else:
            reading.contacts.append(contact)
    return reading


def read_numbers(rows: Iterable[Row | BadRow], region: str | None) -> tuple[set[str], list[BadRow]]:
    """Numbers that are not to be called, so a doubtful one is kept."""
    numbers, problems = set(), []
    for row in rows:
        if isinstance(row, BadRow):
            problems.append(row)
            continue
        try:
            numbers.add(e164(read_number(row.number, _region_of(row, region), must_exist=False)))
        except ValueError as error:
            problems.append(BadRow(row.place, str(error)))
    return numbers, problems


def _region_of(row: Row, default: str | None) -> str | None:
    with suppress(ValueError):
        return region_code(row.cells.get("country", ""))
    return default


def _refusal(row: Row) -> str | None:
    for name, cell in row.cells.items():
        if (name in _OPTED_OUT and cell.lower() not in _NO) or (name in _CONSENT and is_refusal(cell)):
            return f"{name} is {shown(cell)}, so this number is not to be called"
    return None


def _contact(row: Row, number: PhoneNumber, plan: Plan, date_order: DateOrder | None) -> Contact:
    for name, cell in row.cells.items():
        if len(cell) > MAX_CELL_CHARACTERS:
            raise ValueError(f"{name} is longer than {MAX_CELL_CHARACTERS:,} characters")
    zone = _first(row, _ZONE)
    return Contact(
        place=row.place,
        number=e164(number),
        time_zones=(read_zone(zone),) if zone else zones_of(number),
        consent=read_consent(_first(row, _CONSENT), _first(row, _CONSENT_AT), plan.consent, date_order),
        variables={
            name: redact_text(cell) for name, cell in row.cells.items() if cell and name not in _NOT_VARIABLES
        },
    )


def _first(row: Row, names: Iterable[str]) -> str:
    return next((cell for name in names if (cell := row.cells.get(name))), "")
