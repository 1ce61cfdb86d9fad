"""Reading phone numbers and country codes."""

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberFormat, PhoneNumberType

_LONGEST_NUMBER = 40
_COSTLY = (PhoneNumberType.PREMIUM_RATE, PhoneNumberType.SHARED_COST, PhoneNumberType.PERSONAL_NUMBER)


def known_country(code: str) -> str:
    code = code.strip().upper()
    if code not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError(f"{code[:10]!r} is not a two-letter country code, such as US or GB")
    return code


def e164(text: str, country: str | None = None) -> str:
    """`country` is where a number with no country code is taken to be. Raises ValueError."""
    return phonenumbers.format_number(_parse(text, country), PhoneNumberFormat.E164)


def country_of(number: str) -> str:
    return phonenumbers.region_code_for_number(_parse(number)) or ""


def is_premium_rate(number: str) -> bool:
    return phonenumbers.number_type(_parse(number)) in _COSTLY


def _parse(text: str, country: str | None = None) -> PhoneNumber:
    try:
        number = phonenumbers.parse(text, country) if len(text) <= _LONGEST_NUMBER else None
    except phonenumbers.NumberParseException:
        number = None
    if number is None or not phonenumbers.is_valid_number(number):
        raise ValueError("this is not a valid phone number; write it with its country code, as +14155550134")
    return number
