"""The dialler. Every worker runs it at once."""

import asyncio
import time
from datetime import UTC, datetime
from uuid import UUID

from control_plane.campaigns.queue import Claim, Queue
from control_plane.campaigns.store import AGENT_DELETED
from control_plane.node import Node
from control_plane.telephony.dialling import ErasedDial, dial, find_dial
from control_plane.telephony.errors import Conflict, NotAllowed, NotSetUp, OnDoNotCallList, Refused, TryLater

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
        await queue.put_back(claim, AGENT_DELETED, must_pause=True)
        return
    try:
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


async def _look_in_on(node: Node, queue: Queue, claim: Claim) -> None:
    call = await find_dial(node, claim.account_id, claim.idempotency_key)
    if call is None:
        await queue.put_back(claim)
    elif isinstance(call, ErasedDial):
        await queue.settle(claim, "answered", "the call has been erased", dialled_at=call.dialled_at)
    elif call.outcome == "failed" and call.sid is None:
        detail = "Twilio never said whether it placed the call"
        await queue.settle(claim, "unconfirmed", detail, dialled_at=call.created_at)
    elif call.outcome == "failed":
        detail = f"the call ended as {call.status} before the agent was connected"
        await queue.settle(claim, "failed", detail, dialled_at=call.created_at)
    elif call.outcome is not None:
        await queue.settle(claim, call.outcome, dialled_at=call.created_at, call_id=call.call_id)
