"""Whom a model may text, and how often."""

from typing import Any

import phonenumbers

from agent_factory.tools.fields import e164
from agent_factory.tools.results import Declined, ToolResult
from agent_factory.tools.settings import Sms
from control_plane.factory_tools.context import CallContext
from control_plane.node import Node


async def text(
    node: Node, settings: Sms, context: CallContext, tool_call_id: str, arguments: dict[str, Any]
) -> ToolResult:
    _recipient(settings, context, arguments.get("to"))
    raise Declined("texts cannot be sent")


def _recipient(settings: Sms, context: CallContext, asked: str | None) -> str:
    own = context.known_number
    if asked is None:
        if own is None:
            raise Declined("the caller's number is not known, so no text was sent")
        return own
    try:
        number = e164(asked, near=own or context.agent_number)
    except ValueError as error:
        raise Declined(f"to: {error}") from None
    parsed = phonenumbers.parse(number)
    is_allowed = (
        phonenumbers.region_code_for_number(parsed) in settings.other_numbers_in
        and phonenumbers.number_type(parsed) != phonenumbers.PhoneNumberType.PREMIUM_RATE
    )
    if number != own and not is_allowed:
        raise Declined("texts to that number are not allowed")
    return number
