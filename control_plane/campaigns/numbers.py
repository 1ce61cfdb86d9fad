"""Phone numbers as people and spreadsheets write them. A number that could be two is never guessed."""

import re
import unicodedata
from functools import cache
from zoneinfo import available_timezones

import phonenumbers
from phonenumbers import NumberParseException, PhoneNumber, PhoneNumberFormat

from adapters.files.results import shown

INTERNATIONAL = "international"

_LONGEST = 60
_KEPT_AS_TEXT = re.compile(r"""^(?:'|=\s*"|=(?=\+)|tel:)|"$""", re.IGNORECASE)
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?e\+?(\d{1,2})", re.IGNORECASE)
_DECIMAL = re.compile(r"(\d{7,}|\d{1,3}(?:,\d{3}){2,}|\d{1,3}(?:\.\d{3}){2,}(?=,))[.,]00?")
_THOUSANDS = re.compile(r"\d{1,3}(?:[,'\u2019]\d{3})+")
_WRITTEN = re.compile(r"\(?\+?[\d\s().\-/\u2010-\u2015\u2212]+")


def region_code(name: str) -> str:
    code = "GB" if name.upper() == "UK" else name.upper()
    if code in phonenumbers.SUPPORTED_REGIONS:
        return code
    if name.lower() == INTERNATIONAL:
        return INTERNATIONAL
    raise ValueError(f'give a country\'s two letters, such as US or GB, or "{INTERNATIONAL}"')


def read_number(written: str, region: str | None, *, must_exist: bool = True) -> PhoneNumber:
    """Raises ValueError with the cause. Without `must_exist`, any number of the right length will do."""
    text = _unmangled(written)
    has_country = text.lstrip("(").startswith("+")
    if region is None and not has_country:
        raise ValueError(f"{shown(written)} has no + and country code; add them, or set a region")
    if region == INTERNATIONAL and not has_country:
        text = f"+{text.removeprefix('00')}"
    if number := _parsed(text, region, must_exist):
        return number
    if not has_country and (abroad := _parsed(f"+{text}", None, must_exist=True)):
        raise ValueError(
            f"{shown(written)} is not a number in {region}; if {e164(abroad)} is meant, "
            f'write the +, or set the region to "{INTERNATIONAL}"'
        )
    raise ValueError(f"{shown(written)} is not a valid phone number")


def e164(number: PhoneNumber) -> str:
    return phonenumbers.format_number(number, PhoneNumberFormat.E164)


def zones_of(number: PhoneNumber) -> tuple[str, ...]:
    """Every time zone that the number could be in."""
    # Its tables are large, and only a node that reads a list needs them.
    from phonenumbers import timezone

    zones = tuple(timezone.time_zones_for_number(number))
    if timezone.UNKNOWN_TIMEZONE in zones:
        raise ValueError("the number does not tell its time zone; give a time_zone")
    return zones


def read_zone(written: str) -> str:
    zone = _zones().get(written.lower().replace(" ", "_"))
    if zone is None:
        raise ValueError(f"the time zone {shown(written)} is not a name such as America/Chicago")
    return zone


@cache
def _zones() -> dict[str, str]:
    """Names such as EST are left out: they know no daylight saving, and would be an hour off in summer."""
    return {
        zone.lower(): zone
        for zone in available_timezones()
        if zone == "UTC" or ("/" in zone and not zone.startswith("Etc/"))
    }


def _unmangled(written: str) -> str:
    if len(written) > _LONGEST:
        raise ValueError(f"{shown(written)} is too long to be a phone number")
    visible = "".join(each for each in written if unicodedata.category(each) != "Cf")
    text = _KEPT_AS_TEXT.sub("", unicodedata.normalize("NFKC", visible).strip()).strip()
    if not text:
        raise ValueError("there is no phone number")
    if found := _SCIENTIFIC.fullmatch(text):
        text = found[1] + (found[2] or "")
        if len(text) != int(found[3]) + 1:
            raise ValueError(
                f"a spreadsheet has rounded the number to {shown(written)}; "
                "format the column as text and fill it again"
            )
    if found := _DECIMAL.fullmatch(text):
        text = found[1]
    if _THOUSANDS.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if not _WRITTEN.fullmatch(text):
        raise ValueError(f"{shown(written)} is not one phone number, without letters or an extension")
    return text


def _parsed(text: str, region: str | None, must_exist: bool) -> PhoneNumber | None:
    try:
        number = phonenumbers.parse(text, None if region == INTERNATIONAL else region)
    except NumberParseException:
        return None
    if must_exist:
        return number if phonenumbers.is_valid_number(number) else None
    length = phonenumbers.is_possible_number_with_reason(number)
    return number if length == phonenumbers.ValidationResult.IS_POSSIBLE else None
