"""What one turn of the agent's speech says about actions."""

import re

from msgspec import Struct

COVERED_LANGUAGES = frozenset({"en"})


class Claim(Struct, frozen=True):
    action: str
    quote: str


class Reading(Struct, frozen=True, kw_only=True):
    claims: tuple[Claim, ...] = ()
    admits_failure: bool = False
    asks_to_wait: bool = False


NOTHING_SAID = Reading()


def read_speech(text: str) -> Reading:
    booked = re.search(r"(?i)\b(?:you're|you are|is|has been) (?:booked|confirmed|scheduled)\b", text)
    return Reading(
        claims=(Claim("book", text),) if booked else (),
        admits_failure=bool(re.search(r"(?i)\b(?:couldn't|could not|unable|didn't go through)\b", text)),
        asks_to_wait=bool(re.search(r"(?i)\b(?:one moment|let me check|hold on)\b", text)),
    )
