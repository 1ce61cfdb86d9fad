"""Phone numbers in the tools' settings and arguments."""

from typing import Annotated

import phonenumbers
from pydantic import AfterValidator, StringConstraints


def e164(number: str, near: str | None = None) -> str:
    """A number without a country code is read as one of the same country as `near`."""
    try:
        region = phonenumbers.region_code_for_number(phonenumbers.parse(near)) if near else None
    except phonenumbers.NumberParseException:
        region = None
    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        parsed = None
    reason = parsed and phonenumbers.is_possible_number_with_reason(parsed)
    if parsed is None or parsed.extension or reason != phonenumbers.ValidationResult.IS_POSSIBLE:
        raise ValueError("must be a whole phone number with its country code, such as +14155550123")
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)


PhoneNumber = Annotated[str, StringConstraints(max_length=40), AfterValidator(lambda number: e164(number))]
