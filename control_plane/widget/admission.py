"""Who may talk, and how much. The counts are rows, so a limit holds across nodes."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Literal

from starlette.requests import HTTPConnection

from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.storage.database import Unavailable
from control_plane.web.dependencies import node_of
from control_plane.widget.own_speech import OwnSpeech, own_speech
from control_plane.widget.tokens import holder_of

_EVERYONE = ""
_CHECK_SECONDS = 1.0


class Refusal(Exception):
    """The text is for the site's developer, in the browser's console. The visitor sees the reason's words."""

    def __init__(self, reason: Literal["not_allowed", "busy"], detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True)
class Visit:
    node: Node
    agent: Agent
    token: str
    origin: str
    visitor: str
    own_speech: OwnSpeech | None

    async def count_message(self) -> None:
        """Raises `Refusal`. A conversation has limits of its own, so it goes on without the database."""
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(_CHECK_SECONDS):
                agent = await _agent_for(self.node, self.token, self.origin)
                limits = agent.definition.widget.limits
                await self._count(
                    "messages_per_minute",
                    60,
                    limits.visitor_messages_per_minute,
                    limits.agent_messages_per_minute,
                )

    async def count_conversation(self) -> None:
        limits = self.agent.definition.widget.limits
        await self._count(
            "conversations_per_hour",
            3600,
            limits.visitor_conversations_per_hour,
            limits.agent_conversations_per_hour,
        )
        await self.node.database.run(
            "DELETE FROM widget_counts WHERE ctid IN"
            " (SELECT ctid FROM widget_counts WHERE resets_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED)"
        )

    async def _count(self, kind: str, seconds: int, per_visitor: int, per_agent: int) -> None:
        # The visitor first: one who is over their own limit must not use up everyone's.
        for scope, visitor, most in (("visitor", self.visitor, per_visitor), ("agent", _EVERYONE, per_agent)):
            counted = await self.node.database.run(
                """
                INSERT INTO widget_counts AS held (agent_id, visitor, kind, count, resets_at)
                VALUES (%(agent)s, %(visitor)s, %(kind)s, 1, now() + make_interval(secs => %(seconds)s))
                ON CONFLICT (agent_id, visitor, kind) DO UPDATE SET
                    count = CASE WHEN held.resets_at <= now() THEN 1 ELSE held.count + 1 END,
                    resets_at = CASE WHEN held.resets_at <= now() THEN excluded.resets_at
                                     ELSE held.resets_at END
                WHERE held.resets_at <= now() OR held.count < %(most)s
                RETURNING 1
                """,
                {"agent": self.agent.id, "visitor": visitor, "kind": kind, "seconds": seconds, "most": most},
            )
            if not counted:
                raise Refusal("busy", f"widget.limits.{scope}_{kind} is reached")


async def admit(connection: HTTPConnection, token: str) -> Visit:
    """Raises `Refusal`, or `Unavailable` rather than guess."""
    node, origin = node_of(connection), connection.headers.get("origin", "")
    agent = await _agent_for(node, token, origin)
    address = visitor_address(connection, node.settings.widget_proxy_hops)
    visitor = node.vault.digest(agent.id.bytes + address.encode())
    visit = Visit(node, agent, token, origin, visitor, await own_speech(node, agent.account_id))
    await visit.count_conversation()
    return visit


def visitor_address(connection: HTTPConnection, proxy_hops: int) -> str:
    """Each proxy appends whom it heard from. What stands further left is the visitor's own writing."""
    forwarded = ",".join(connection.headers.getlist("x-forwarded-for")).split(",")
    peer = connection.client.host if connection.client else ""
    text = forwarded[-proxy_hops].strip() if 0 < proxy_hops <= len(forwarded) else peer
    if text.startswith("[") or text.count(":") == 1:
        text = text.rpartition("]" if "]" in text else ":")[0].removeprefix("[")
    try:
        address = ip_address(text)
    except ValueError:
        return peer
    if isinstance(address, IPv6Address):
        # One household is given a whole /64.
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


async def _agent_for(node: Node, token: str, origin: str) -> Agent:
    agent_id = await holder_of(node.database, token)
    agent = (await node.agents.load([agent_id]))[0] if agent_id else None
    if agent is None or agent.deleted:
        raise Refusal("not_allowed", "data-token is not a widget's token, or it has been rotated")
    if origin not in agent.definition.widget.origins:
        raise Refusal("not_allowed", f"the origin '{origin[:300]}' is not in the agent's widget.origins")
    return agent
