"""The webhook that announces a phone call."""

import re
from typing import Any

from adapters.payload import identifier, items, number, plausible_time, text
from reducer.events import CallStarted

INCOMING = "realtime.call.incoming"

_NUMBER = re.compile(r"\b(?:sips?|tel):(\+?\d{3,20})(?:[@;>]|$)|^(\+?\d{3,20})$")
_LONGEST_HEADER = 1000


def call_id(body: Any) -> str | None:
    """In any other frame, `call_id` names a tool call."""
    return identifier(body, "data", "call_id") if text(body, "type") == INCOMING else None


def incoming_call(body: Any) -> CallStarted:
    return CallStarted(
        at=plausible_time(number(body, "created_at")),
        caller_number=_number(body, "from"),
        agent_number=_number(body, "to"),
    )


def _number(body: Any, name: str) -> str | None:
    for header in items(body, "data", "sip_headers"):
        if (text(header, "name") or "").lower() == name:
            found = _NUMBER.search((text(header, "value") or "")[:_LONGEST_HEADER])
            return found and (found[1] or found[2])
    return None
