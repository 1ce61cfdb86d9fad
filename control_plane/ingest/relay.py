"""A webhook passed on to the operator's own server, and its answer passed back.

Here we are on the call's path. So supervision runs in tasks of its own, whose faults stay there, and the
answer waits for them only a moment.
"""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

from fastapi import Response

from adapters.base import Malformed, Message
from adapters.payload import decode_json
from control_plane.admission.errors import Busy
from control_plane.ingest.inbound import Inbound
from control_plane.limits import TooLarge
from control_plane.outbound import OutboundError, Reply, Unanswered
from control_plane.refusals.noting import note, note_refusal
from control_plane.web.problems import problem
from reducer.state import CallState

logger = logging.getLogger(__name__)

DEADLINE_SECONDS = 0.3

# Longer than any platform waits, so that the platform's own time-out is the one that applies.
_OPERATOR_SECONDS = 300
_NOT_PASSED_BACK = frozenset({"date", "server", "set-cookie"})


async def relay(inbound: Inbound, url: str) -> Response:
    node, began = inbound.node, time.monotonic()
    stored = node.background.start(_store_request(inbound))
    reply: Reply | OutboundError
    try:
        reply = await node.outbound.request(
            "POST", url, headers=inbound.request.headers, body=inbound.body, timeout=_OPERATOR_SECONDS
        )
    except OutboundError as error:
        logger.warning("the relay for agent %s failed: %s", inbound.agent.id, error)
        note(inbound.request, "relay_failed", f"your server {_failure(error)}")
        reply = error
    supervised = node.background.start(_supervise_reply(inbound, reply, stored, began))
    await asyncio.wait((supervised,), timeout=DEADLINE_SECONDS)
    if isinstance(reply, OutboundError):
        return problem(502, f"the agent's relay_url gave no answer: {reply}")
    headers = {name: value for name, value in reply.headers.items() if name.lower() not in _NOT_PASSED_BACK}
    return Response(reply.body, reply.status, headers)


async def _store_request(inbound: Inbound) -> None:
    call = None
    try:
        await inbound.decode()
        call = inbound.call
        await (await inbound.store()).delivered(DEADLINE_SECONDS)
    except Busy as refusal:
        note_refusal(inbound.request, refusal)
    except (Malformed, TooLarge) as error:
        logger.warning("agent %s: a webhook was relayed but not stored: %s", inbound.agent.id, error)
        note_refusal(inbound.request, error)
        if call is not None:
            inbound.node.supervisor.note_gap(call)


async def _supervise_reply(
    inbound: Inbound, reply: Reply | OutboundError, stored: asyncio.Task[None], began: float
) -> None:
    agent = inbound.agent
    with suppress(Malformed, TooLarge, Busy):
        message = Message({"request": inbound.message.body, **_outcome(reply)}, "relay_reply", "client")
        if inbound.call is not None and agent.adapter.parse(message, CallState()):
            size = len(reply.body) if isinstance(reply, Reply) else 0
            with await inbound.node.intake.admit(agent, inbound.call, size=size):
                receipt = await inbound.node.supervisor.receive(agent, inbound.call, message, size=size)
            await receipt.delivered(DEADLINE_SECONDS)
    await asyncio.wait((stored,), timeout=max(0, began + DEADLINE_SECONDS - time.monotonic()))


def _failure(error: OutboundError) -> str:
    return "timed out or broke off" if isinstance(error, Unanswered) else "could not be reached"


def _outcome(reply: Reply | OutboundError) -> dict[str, Any]:
    if isinstance(reply, OutboundError):
        return {"status": None, "reply": f"The tool server {_failure(reply)}"}
    try:
        return {"status": reply.status, "reply": decode_json(reply.body)}
    except Malformed:
        return {"status": reply.status, "reply": None}
