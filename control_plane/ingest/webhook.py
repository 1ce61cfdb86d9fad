"""A provider's webhook: authenticated, stored, and only then acknowledged."""

import time
from typing import Any

from fastapi import Request, Response

from adapters.base import Malformed, SignedRequest, Unsigned
from control_plane.admission.errors import Busy
from control_plane.agents.agent import Agent
from control_plane.delivery.outlets import Outlet
from control_plane.ingest.inbound import Inbound
from control_plane.ingest.relay import relay
from control_plane.limits import MAX_RELAYED_BYTES, MAX_WEBHOOK_BYTES
from control_plane.refusals.noting import note_other_platform
from control_plane.web.bodies import declared_size, json_reply, read_body
from control_plane.web.dependencies import admitted_agent, node_of

PATH = "/v1/hooks/{agent_id}/{token}"

# A platform that sends its messages in turn then has the whisper before it sends the next.
_WHISPER_SECONDS = 0.3
_LARGE_BYTES = 512 * 2**10


async def receive_webhook(request: Request) -> Response:
    agent = await admitted_agent(request, "webhook")
    if agent.definition.relay_url:
        return await _take(request, agent, await read_body(request, MAX_RELAYED_BYTES))
    node = node_of(request)
    share = node.capacity.share_of(agent.account_id)
    try:
        node.capacity.connect(share)
    except Busy as refusal:
        raise await node.intake.refused_unread(agent, refusal) from None
    try:
        body = None
        if not _LARGE_BYTES < declared_size(request) <= MAX_WEBHOOK_BYTES:
            body = await read_body(request, MAX_WEBHOOK_BYTES)
            if len(body) <= _LARGE_BYTES:
                return await _take(request, agent, body)
        async with node.intake.large_body(agent):
            return await _take(request, agent, body or await read_body(request, MAX_WEBHOOK_BYTES))
    finally:
        share.connections -= 1


async def _take(request: Request, agent: Agent, body: bytes) -> Response:
    try:
        return await _answer(request, agent, body)
    except (Malformed, Unsigned):
        note_other_platform(request, agent, body)
        raise


async def _answer(request: Request, agent: Agent, body: bytes) -> Response:
    node, relay_url = node_of(request), agent.definition.relay_url
    query = request.scope["query_string"].decode("latin-1")
    if (secret := agent.definition.webhook_secret) is not None:
        # As it was called, which may be with a token that is being retired.
        url = node.public_url + PATH.format(**request.path_params) + (query and f"?{query}")
        agent.adapter.verify(SignedRequest(request.headers, body, time.time(), url), secret, agent.options)
    inbound = Inbound(node, agent, request, body)
    if relay_url is not None and not inbound.is_only_for_us():
        separator = "&" if "?" in relay_url else "?"
        return await relay(inbound, f"{relay_url}{separator}{query}" if query else relay_url)
    await inbound.decode()
    if inbound.call is None or not agent.adapter.capabilities.webhook_reply_carries_frames:
        await (await inbound.store()).delivered(_WHISPER_SECONDS)
        return json_reply({})

    frames = []

    async def add_to_reply(whisper_id: str, frame: Any) -> None:
        frames.append({"whisper_id": whisper_id, "message": frame})

    with node.courier.outlets.opened(Outlet(inbound.call, "stream", add_to_reply, is_socket=False)):
        await (await inbound.store()).delivered(_WHISPER_SECONDS)
    return json_reply({"whispers": frames})
