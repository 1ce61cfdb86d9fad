"""One authenticated webhook, whether it is relayed or not."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from fastapi import Request

from adapters.base import Message
from adapters.payload import decode_json, identifier, storable_text
from control_plane.agents.agent import Agent
from control_plane.limits import MAX_WEBHOOK_BYTES
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.supervision.supervisor import HEAVY_BYTES, Receipt
from control_plane.web.bodies import too_large


@dataclass
class Inbound:
    node: Node
    agent: Agent
    request: Request
    body: bytes
    _message: Message | None = None

    @property
    def message(self) -> Message:
        if self._message is None:
            if len(self.body) > MAX_WEBHOOK_BYTES:
                raise too_large(MAX_WEBHOOK_BYTES)
            decoded = self.agent.adapter.decode_webhook(
                self.body, self.request.headers.get("content-type", "")
            )
            self._message = Message(decode_json(self.body) if decoded is None else decoded)
        return self._message

    @cached_property
    def call(self) -> CallRef | None:
        provider_call_id = self.agent.adapter.call_id(self.message) or call_id_in_query(
            self.request.query_params
        )
        return None if provider_call_id is None else self.agent.call(provider_call_id)

    async def decode(self) -> None:
        """Have `message` ready without holding up other calls."""
        if len(self.body) > HEAVY_BYTES:
            await asyncio.to_thread(lambda: self.message)

    def is_only_for_us(self) -> bool:
        """Whether the operator's server never subscribed to this. In any doubt it is relayed."""
        skips = self.agent.definition.relay_skips
        with suppress(Exception):
            return bool(skips) and self.agent.adapter.message_type(self.message) in skips
        return False

    async def store(self) -> Receipt:
        supervisor = self.node.supervisor
        if self.call is None:
            await supervisor.receive_unattached(self.agent, self.message)
            return Receipt()
        delivery_id = self.request.headers.get("webhook-id")
        input_key = self.node.vault.digest(delivery_id.encode() + self.body) if delivery_id else None
        size = len(self.body)
        with await self.node.intake.admit(self.agent, self.call, self.message, size=size):
            return await supervisor.receive(
                self.agent, self.call, self.message, input_key=input_key, size=size
            )


def call_id_in_query(query: Mapping[str, str]) -> str | None:
    return identifier({"call_id": storable_text(query.get("call_id", ""))}, "call_id")
