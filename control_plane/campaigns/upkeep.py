"""The dialler. Every worker runs it at once."""

import asyncio
import time
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import select

from control_plane.campaigns.queue import Claim, Queue
from control_plane.node import Node
from control_plane.telephony.accounts import phone_account
from control_plane.telephony.calls import read_call
from control_plane.telephony.dialling import dial
from control_plane.telephony.errors import Conflict, NotAllowed, NotSetUp, OnDoNotCallList, Refused, TryLater
from control_plane.telephony.once import Once
from control_plane.telephony.tables import phone_requests

# A little over the pause between rounds, so that a pace of several calls a second has no gaps.
_ROUND_SECONDS = 1.2


async def tend(node: Node) -> None:
    queue = Queue(node.database)
    for claim in await queue.under_way():
        await _look_in_on(node, queue, claim)
    for campaign_id in await queue.campaigns_due(_ROUND_SECONDS):
        node.background.start(_dial_at_pace(node, queue, campaign_id))


async def _dial_at_pace(node: Node, queue: Queue, campaign_id: UUID) -> None:
    ends_at = time.monotonic() + _ROUND_SECONDS
    while time.monotonic() < ends_at and (turn := await queue.take(campaign_id)) is not None:
        if isinstance(turn, Claim):
            node.background.start(_dial(node, queue, turn))
        elif time.monotonic() + turn < ends_at:
            await asyncio.sleep(turn)
        else:
            return


async def _dial(node: Node, queue: Queue, claim: Claim) -> None:
    agent = await node.agents.get(claim.account_id, claim.agent_id)
    if agent is None:
        await queue.put_back(claim, "the agent has been deleted", must_pause=True)
        return
    try:
        await _check_set_up(node, claim)
        call = await dial(
            node, agent, claim.number, idempotency_key=claim.idempotency_key, variables=claim.variables
        )
    except OnDoNotCallList:
        await queue.settle(claim, "do_not_call")
    except NotAllowed as error:
        await queue.settle(claim, "failed", error.detail)
    except Refused as error:
        await queue.settle(claim, "failed", error.detail, dialled_at=datetime.now(UTC))
    except (NotSetUp, TryLater) as error:
        await queue.put_back(claim, error.detail, must_pause=isinstance(error, NotSetUp))
    except Conflict:
        await _look_in_on(node, queue, claim)
    else:
        await queue.placed(claim, call.created_at)


async def _check_set_up(node: Node, claim: Claim) -> None:
    """A worker binds no address, so it has none to fall back on. Missing credentials are named first."""
    if not node.public_url and (await phone_account(node, claim.account_id)).credentials:
        raise NotSetUp("the worker cannot tell Twilio where to reach us: set SIDECAR_PUBLIC_URL for it")


async def _look_in_on(node: Node, queue: Queue, claim: Claim) -> None:
    request_id = Once.of(node, claim.account_id, "dial", claim.idempotency_key).id
    call = await read_call(node, claim.account_id, request_id)
    if call is None:
        async with node.database.transaction() as connection:
            dialled_at = await connection.scalar(
                select(phone_requests.c.created_at).where(phone_requests.c.id == request_id)
            )
        if dialled_at is None:
            await queue.put_back(claim)
        else:
            await queue.settle(claim, "answered", "the call has been erased", dialled_at=dialled_at)
    elif call.outcome == "failed" and call.sid is None:
        detail = "Twilio never said whether it placed the call"
        await queue.settle(claim, "unconfirmed", detail, dialled_at=call.created_at)
    elif call.outcome == "failed":
        detail = f"the call ended as {call.status} before the agent was connected"
        await queue.settle(claim, "failed", detail, dialled_at=call.created_at)
    elif call.outcome is not None:
        await queue.settle(claim, call.outcome, dialled_at=call.created_at, call_id=call.call_id)
