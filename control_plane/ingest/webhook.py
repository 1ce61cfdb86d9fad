"""A provider's webhook: authenticated, stored, and only then acknowledged."""

import time
from typing import Any

from fastapi import Request, Response

from adapters.base import Message, SignedRequest
from adapters.payload import decode_json
from control_plane.agents.agent import Agent
from control_plane.delivery.outlets import Outlet
from control_plane.ingest.relay import Relay
from control_plane.limits import MAX_WEBHOOK_BYTES
from control_plane.node import Node
from control_plane.web.bodies import json_reply, read_body
from control_plane.web.dependencies import admitted_agent, node_of

PATH = "/v1/hooks/{agent_id}/{token}"

# A platform that sends its messages in turn then has the whisper before it sends the next.
_WHISPER_SECONDS = 0.3


async def receive_webhook(request: Request) -> Response:
    node = node_of(request)
    agent = await admitted_agent(request, "webhook")
    body = await read_body(request, MAX_WEBHOOK_BYTES)
    if (secret := agent.definition.webhook_secret) is not None:
        signed = SignedRequest(request.headers, body, time.time(), agent.url("webhook", node.public_url))
        agent.adapter.verify(signed, secret, agent.options)
    if agent.definition.relay_url is not None:
        return await Relay(node, agent, body).answer(agent.definition.relay_url, request.headers)
    return json_reply(
        await _store(node, agent, Message(decode_json(body)), request.headers.get("webhook-id"))
    )


async def _store(node: Node, agent: Agent, message: Message, delivery_id: str | None) -> dict[str, Any]:
    provider_call_id = agent.adapter.call_id(message)
    if provider_call_id is None:
        await node.supervisor.receive_unattached(agent, message)
        return {}
    call = agent.call(provider_call_id)
    input_key = node.vault.digest(f"webhook:{delivery_id}".encode()) if delivery_id else None
    if not agent.adapter.capabilities.webhook_reply_carries_frames:
        receipt = await node.supervisor.receive(agent, call, message, input_key=input_key)
        await receipt.delivered(_WHISPER_SECONDS)
        return {}

    frames = []

    async def add_to_reply(whisper_id: str, frame: Any) -> None:
        frames.append({"whisper_id": whisper_id, "message": frame})

    with node.courier.outlets.opened(Outlet(call, "stream", add_to_reply, is_socket=False)):
        receipt = await node.supervisor.receive(agent, call, message, input_key=input_key)
        await receipt.delivered(_WHISPER_SECONDS)
    return {"whispers": frames}
