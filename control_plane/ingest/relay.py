"""A webhook passed on to the operator's own server, and its answer passed back.

Here we are on the call's path. So supervision runs in tasks of its own, whose faults stay there, and the
answer waits for them only a moment.
"""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import Any

from fastapi import Response

from adapters.base import Malformed, Message
from adapters.payload import decode_json
from control_plane.agents.agent import Agent
from control_plane.limits import TooLarge
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.outbound import OutboundError, Reply, Unanswered
from control_plane.web.problems import problem
from reducer.state import CallState

logger = logging.getLogger(__name__)

DEADLINE_SECONDS = 0.3

# Longer than any platform waits, so that the platform's own time-out is the one that applies.
_OPERATOR_SECONDS = 300
_MOST_IN_HAND = 5000
_NOT_PASSED_BACK = frozenset({"date", "server", "set-cookie"})


class Relay:
    def __init__(self, node: Node, agent: Agent, body: bytes) -> None:
        self._node = node
        self._agent = agent
        self._body = body
        self._request: Any = None
        self._call: CallRef | None = None

    async def answer(self, url: str, headers: Mapping[str, str]) -> Response:
        began = time.monotonic()
        stored = self._node.background.start(self._store_request())
        reply: Reply | OutboundError
        try:
            reply = await self._node.outbound.request(
                "POST", url, headers=headers, body=self._body, timeout=_OPERATOR_SECONDS
            )
        except OutboundError as error:
            logger.warning("the relay for agent %s failed: %s", self._agent.id, error)
            reply = error
        supervised = self._node.background.start(self._supervise_reply(reply, stored, began))
        await asyncio.wait((supervised,), timeout=DEADLINE_SECONDS)
        if isinstance(reply, OutboundError):
            return problem(502, f"the agent's relay_url gave no answer: {reply}")
        passed_back = {
            name: value for name, value in reply.headers.items() if name.lower() not in _NOT_PASSED_BACK
        }
        return Response(reply.body, reply.status, passed_back)

    async def _store_request(self) -> None:
        try:
            self._request = decode_json(self._body)
            message = Message(self._request)
            if (provider_call_id := self._agent.adapter.call_id(message)) is None:
                await self._node.supervisor.receive_unattached(self._agent, message)
            else:
                self._call = self._agent.call(provider_call_id)
                await self._store(self._call, message)
        except (Malformed, TooLarge) as error:
            logger.warning("agent %s: a webhook was relayed but not stored: %s", self._agent.id, error)
            if self._call is not None:
                self._node.supervisor.note_gap(self._call)

    async def _supervise_reply(
        self, reply: Reply | OutboundError, stored: asyncio.Task[None], began: float
    ) -> None:
        await asyncio.sleep(0)  # The request is read first, even if the operator's server failed at once.
        message = Message({"request": self._request, **_outcome(reply)}, "relay_reply", "client")
        if self._call is not None and self._agent.adapter.parse(message, CallState()):
            await self._store(self._call, message)
        else:
            await asyncio.wait((stored,), timeout=max(0, began + DEADLINE_SECONDS - time.monotonic()))

    async def _store(self, call: CallRef, message: Message) -> None:
        if len(self._node.background) > _MOST_IN_HAND:
            self._node.supervisor.note_gap(call)
            return
        receipt = await self._node.supervisor.receive(self._agent, call, message)
        await receipt.delivered(DEADLINE_SECONDS)


def _outcome(reply: Reply | OutboundError) -> dict[str, Any]:
    if isinstance(reply, OutboundError):
        cause = "timed out or broke off" if isinstance(reply, Unanswered) else "could not be reached"
        return {"status": None, "reply": f"The tool server {cause}"}
    try:
        return {"status": reply.status, "reply": decode_json(reply.body)}
    except Malformed:
        return {"status": reply.status, "reply": None}
