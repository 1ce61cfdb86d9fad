"""Whom a model may text, and how often."""

from typing import Any

import phonenumbers

from agent_factory.tools.numbers import e164
from agent_factory.tools.results import Declined, ToolResult, may_have_happened
from agent_factory.tools.settings import Sms
from control_plane.factory_tools.context import CallContext
from control_plane.node import Node
from control_plane.telephony.errors import PhoneError, Unconfirmed
from control_plane.telephony.sms import messages_of, send_sms


async def text(
    node: Node, settings: Sms, context: CallContext, tool_call_id: str, arguments: dict[str, Any]
) -> ToolResult:
    to = _recipient(settings, context, arguments.get("to"))
    if len(await messages_of(node, context.call.id)) >= settings.most_per_call:
        raise Declined(f"one call can send at most {settings.most_per_call} texts")
    body, sender = arguments["body"], context.agent_number
    try:
        sent = await send_sms(
            node, context.agent, context.call, tool_call_id, to=to, body=body, from_number=sender
        )
    except Unconfirmed as error:
        return may_have_happened(str(error))
    except PhoneError as error:
        raise Declined(str(error)) from None
    return ToolResult(sent, "ok" if sent["success"] else "error")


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
