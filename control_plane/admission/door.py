"""The first thing that a request meets. What comes from a call passes, and its route decides."""

import asyncio
import time
from contextlib import suppress
from uuid import UUID

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from control_plane.admission.errors import Busy, RateLimited, counted
from control_plane.admission.metering import metered
from control_plane.admission.share import BYTES_PER_PLACE, SECONDS_PER_PLACE, Share
from control_plane.node import Node
from control_plane.telephony.addresses import PREFIX as TWILIO
from control_plane.web.problems import refusal

SESSION_COOKIE = "sidecar_session"

_FROM_CALLS = ("/v1/hooks/", "/v1/llm/", "/v1/pulls/", f"{TWILIO}/")
_COSTS_LITTLE = ("/healthz", "/readyz", "/metrics", "/console/static/", "/widget")
_PASSES = (*_FROM_CALLS, *_COSTS_LITTLE)
_STREAMS = "/v1/streams/"
# A request that takes longer is waiting for a model, a vendor or its own sender.
_LEASE_SECONDS = 2.0


def admitting(app: ASGIApp, node: Node) -> ASGIApp:
    async def door(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(_PASSES):
            await app(scope, receive, send)
            return
        share = node.capacity.share_of(_account_of(scope, node))
        try:
            node.capacity.connect(share)
        except Busy as error:
            await refusal(counted(error))(scope, receive, send)
            return
        try:
            if scope["type"] == "http":
                await _in_turn(app, share, scope, receive, send)
            else:
                await app(scope, receive, send)
        finally:
            share.connections -= 1

    return door


async def _in_turn(app: ASGIApp, share: Share, scope: Scope, receive: Receive, send: Send) -> None:
    try:
        _spend(share)
        await share.requests.enter()
    except Busy as error:
        share.charge(SECONDS_PER_PLACE)
        await share.delay_refusal()
        await refusal(counted(error))(scope, receive, send)
        return
    began, is_held = time.monotonic(), True

    def leave() -> None:
        nonlocal is_held
        if is_held:
            is_held = False
            lease.cancel()
            share.leave(share.requests, time.monotonic() - began)

    async def send_and_leave(message: Message) -> None:
        # Pages and downloads are made in threads and tasks of their own, where only their size shows.
        share.charge(SECONDS_PER_PLACE * (1 + len(message.get("body", b"")) / BYTES_PER_PLACE))
        # A live page lasts for as long as it is watched.
        if any(value.startswith(b"text/event-stream") for _, value in message.get("headers", ())):
            leave()
        await send(message)

    lease = asyncio.get_running_loop().call_later(_LEASE_SECONDS, leave)
    try:
        await metered(app(scope, receive, send_and_leave), share.charge)
    finally:
        leave()


def _spend(share: Share) -> None:
    allowance, now = share.request_allowance, time.monotonic()
    if seconds := allowance.seconds_until_next(now):
        raise RateLimited(f"the account is past its limit of {allowance.rate:g} requests a second", seconds)
    allowance.spend(now)


def _account_of(scope: Scope, node: Node) -> UUID | None:
    path: str = scope["path"]
    if path.startswith(_STREAMS):
        agent_id, _, token = path.removeprefix(_STREAMS).partition("/")
        with suppress(ValueError):
            agent = node.directory.holder(UUID(agent_id), "stream", token)
            return agent.account_id if agent else None
        return None
    connection = HTTPConnection(scope)
    if path.startswith("/console"):
        secret = connection.cookies.get(SESSION_COOKIE, "")
    else:
        secret = connection.headers.get("authorization", "").partition(" ")[2].strip()
    return node.capacity.roster.owner_of(secret)
