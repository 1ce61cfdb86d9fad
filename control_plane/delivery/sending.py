"""One attempt to hand one native action to a platform."""

import asyncio
from collections.abc import Awaitable
from typing import NamedTuple

import msgspec

from adapters.actions import ApiRequest, ControlPost, Frame
from control_plane.agents.agent import Agent
from control_plane.delivery.outlets import Outlet
from control_plane.outbound import NotSent, Outbound, Refused, Reply, Unanswered
from control_plane.vendors.client import VendorClient
from reducer.decisions import DeliveryStatus

ATTEMPT_SECONDS = 3.0

# A gateway's 502 or 504 is not among these: the platform may have acted, and its answer been lost.
_WORTH_ANOTHER_TRY = frozenset({429, 500, 503})


class Outcome(NamedTuple):
    """`issued` means that nothing reached the platform, and that trying again may help."""

    status: DeliveryStatus
    detail: str | None = None


async def post(outbound: Outbound, agent: Agent, address: str, action: ControlPost) -> Outcome:
    return await _outcome(
        outbound.request(
            "POST",
            address,
            vendor_hosts=agent.adapter.capabilities.vendor_hosts,
            headers={"Content-Type": "application/json", **action.headers},
            body=msgspec.json.encode(action.body),
            timeout=ATTEMPT_SECONDS,
        )
    )


async def request(outbound: Outbound, agent: Agent, action: ApiRequest) -> Outcome:
    client = VendorClient.of(agent, outbound)
    assert client is not None
    return await _outcome(client.send(action, ATTEMPT_SECONDS))


async def _outcome(answer: Awaitable[Reply]) -> Outcome:
    try:
        reply = await answer
    except NotSent as error:
        return Outcome("issued", str(error))
    except Refused as error:
        return Outcome("failed", str(error))
    except Unanswered as error:
        return Outcome("failed", f"{error}; it may have arrived, so it is not sent again")
    if 200 <= reply.status < 300:
        return Outcome("sent")
    status: DeliveryStatus = "issued" if reply.status in _WORTH_ANOTHER_TRY else "failed"
    return Outcome(status, f"the platform answered HTTP {reply.status}")


async def forward(outlet: Outlet, whisper_id: str, frame: Frame) -> Outcome:
    try:
        async with asyncio.timeout(ATTEMPT_SECONDS):
            try:
                await outlet.send(whisper_id, frame.message)
            except ConnectionError:
                return Outcome("issued", "the socket had closed")
            # A client applies each id once.
            for number, message in enumerate(frame.followed_by, start=2):
                await outlet.send(f"{whisper_id}.{number}", message)
    except OSError:
        return Outcome("failed", "the socket closed or stalled as the whisper was sent")
    return Outcome("sent")
