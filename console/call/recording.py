"""Where a call's recording may be played from. Its address is a payload's word, and goes into a header."""

import re
from dataclasses import dataclass
from uuid import UUID

from console.frame import gateway

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_PLAIN_URL = re.compile(
    rf"(?P<origin>https?://{_LABEL}(?:\.{_LABEL}){{0,10}}(?::[0-9]{{1,5}})?)(?:[/?][ -\[\]-~]*)?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Recording:
    """`url` is None where the address is not one to play. `origin` is empty for our own."""

    url: str | None
    origin: str = ""


def recording_of(call_id: UUID, address: str | None) -> Recording | None:
    if not address:
        return None
    ours = f"/v1/calls/{call_id}/recording"
    # By its path alone, since the server's public address may have changed since.
    if address.endswith(ours):
        return Recording(gateway.PREFIX + ours)
    plain = _PLAIN_URL.fullmatch(address)
    return Recording(address, plain["origin"].lower()) if plain else Recording(None)
