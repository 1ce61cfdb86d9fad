"""The proxy, free of any transport: a chat request in, the reply's chunks out."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cache, partial
from typing import Any

from adapters.chat_requests import ChatMessage, items_of, messages_in
from adapters.registry import ADAPTERS
from control_plane.agents.agent import Agent
from control_plane.directives.assignment import withholding
from control_plane.limits import TooLarge
from control_plane.log.ref import CallRef
from control_plane.memory.service import MemoryService
from control_plane.node import Node
from control_plane.observability import context, metrics
from control_plane.outbound import Outbound
from control_plane.proxy import notes
from control_plane.proxy.exchange import Exchange
from control_plane.proxy.gate import Gate
from control_plane.proxy.race import Stream
from control_plane.proxy.reading import Asked
from control_plane.proxy.recorder import Briefing, Recorder
from control_plane.proxy.settings import Upstream
from inference.embeddings import Encoder

logger = logging.getLogger(__name__)

_TEND_SECONDS = 2.0
_STORE_AFTER_SECONDS = 0.01
# Memory may have a whole history to read, where the log has one row to look up.
_DEADLINES_FOR_MEMORY = 5
# OpenAI has a `metadata` too, so that one is dropped only for a platform that fills it with its own.
_NO_MODELS_FIELDS = frozenset(
    name for adapter in ADAPTERS.values() for name in adapter.capabilities.chat_fields if name != "metadata"
)


class Proxy:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._memory = MemoryService(node.settings.embedding_model)
        self._recorder = Recorder(node)
        self._remembered: dict[CallRef, Agent] = {}

    @property
    def encoder(self) -> Encoder | None:
        """Memory's embedding model, if this node has loaded it."""
        return self._memory.encoder

    def start(self) -> None:
        self._node.background.repeat(self._tend, _TEND_SECONDS)

    def close(self) -> None:
        self._memory.close()

    def complete(
        self, agent: Agent, call: CallRef | None, body: Any, outbound: Outbound | None = None
    ) -> Stream:
        """The reply to a chat-completions request, for an agent that has an upstream.

        Raises `Malformed` at once. The stream raises `UpstreamError`, and closing it cancels the upstream.
        With no `call`, the request stands alone and nothing is stored. `outbound` replaces the node's.
        """
        upstream = agent.definition.upstream
        assert upstream is not None
        messages = messages_in(body)
        dropped = _NO_MODELS_FIELDS.union(agent.adapter.capabilities.chat_fields)
        parameters = {name: value for name, value in body.items() if name not in dropped}
        node = self._node if outbound is None else replace(self._node, outbound=outbound)
        return self._reply(node, agent, call, upstream, parameters, messages)

    def overhear(self, agent: Agent, call: CallRef, messages: Sequence[ChatMessage]) -> asyncio.Task[None]:
        """Log a history that asks for no reply."""
        return self._recorder.store_request(self._asked(agent, messages, {}), call, ())

    async def end(self, agent: Agent, call: CallRef, reason: str) -> None:
        self._forget(call)
        await self._node.supervisor.end(agent, call, reason)

    async def _reply(
        self,
        node: Node,
        agent: Agent,
        call: CallRef | None,
        upstream: Upstream,
        parameters: dict[str, Any],
        messages: Sequence[ChatMessage],
    ) -> Stream:
        context.about(call)
        exchange = Exchange(node, agent, upstream, parameters, messages)
        store_request = cache(partial(self._store_request, exchange, call))
        is_whole = False
        try:
            await self._prepare(exchange, call)
            # The request leaves first.
            asyncio.get_running_loop().call_later(_STORE_AFTER_SECONDS, store_request)
            async with aclosing(exchange.chunks()) as chunks:
                async for chunk in chunks:
                    yield chunk
            is_whole = True
        finally:
            store_request()
            if call is not None:
                self._recorder.store(agent, call, partial(exchange.log, is_whole=is_whole))

    def _store_request(self, exchange: Exchange, call: CallRef | None) -> None:
        if call is not None and exchange.asked is not None:
            self._recorder.store_request(exchange.asked, call, exchange.notes)

    async def _prepare(self, exchange: Exchange, call: CallRef | None) -> None:
        """Each step that succeeds adds to the exchange, which is fit to send wherever this stops."""
        agent, settings = exchange.agent, exchange.agent.definition.proxy
        try:
            exchange.asked = self._asked(agent, exchange.original, exchange.parameters)
            if agent.definition.mode == "observe":
                return
            if self._node.intake.is_overloaded(agent):
                metrics.proxy_fell_back("overloaded")
                return
            briefing = await self._recorder.brief(exchange.asked, call)
            if withholding(agent, briefing.state):
                return
            exchange.notes = notes.missing_from(exchange.original, briefing.notes)
            if settings.sentence_gate and exchange.parameters.get("n") in (None, 1):
                exchange.gate = Gate(briefing.state, settings.gate_line)
            if not briefing.is_degraded:
                await self._remember(exchange, call, briefing)
        except (TimeoutError, TooLarge) as error:
            logger.warning("agent %s: the whole history goes: %s", agent.id, error)
            metrics.proxy_fell_back("memory")
        except Exception:
            logger.exception("agent %s: the whole history goes", agent.id)
            metrics.proxy_fell_back("fault")

    async def _remember(self, exchange: Exchange, call: CallRef | None, briefing: Briefing) -> None:
        agent = exchange.agent
        if call is not None:
            self._remembered[call] = agent
        async with asyncio.timeout(_DEADLINES_FOR_MEMORY * agent.definition.proxy.deadline_ms / 1000):
            exchange.prompt = await self._memory.assemble(
                agent,
                None if call is None else call.provider_call_id,
                exchange.original,
                ledger=briefing.state.ledger,
                reserve=notes.tokens_in(exchange.notes),
            )

    def _asked(self, agent: Agent, messages: Sequence[ChatMessage], parameters: dict[str, Any]) -> Asked:
        items = items_of(messages, agent.adapter.capabilities.result_placeholders)
        offers_tools = bool(parameters.get("tools") or parameters.get("functions"))
        return Asked(agent, self._node.vault, items, offers_tools)

    async def _tend(self) -> None:
        """Free the memory of calls that have ended, or that the log has let go of as idle."""
        self._memory.tend(self._node.directory.all())
        for call in list(self._remembered):
            state = self._node.log.cached(call.id)
            if state is None or state.ended:
                self._forget(call)

    def _forget(self, call: CallRef) -> None:
        if agent := self._remembered.pop(call, None):
            self._memory.forget(agent, call.provider_call_id)
