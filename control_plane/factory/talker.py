"""Which model talks for an agent: its own, or else the deployment's."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from adapters.payload import items, text
from agent_factory.engine import TalkerFailed
from agent_factory.history import Message
from control_plane.agents.agent import Agent
from control_plane.log.ref import CallRef
from control_plane.outbound import Outbound
from control_plane.proxy.chunks import Whole, calls_a_tool, first_choice, words_in
from control_plane.proxy.core import Proxy
from control_plane.proxy.settings import Upstream
from control_plane.proxy.upstream import UpstreamError
from inference.endpoint import Endpoint
from inference.models import ModelFailure


class NoTalkingModel(Exception):
    def __init__(self) -> None:
        super().__init__(
            "there is no model to talk with: set SIDECAR_MODEL or SIDECAR_TALKER_MODEL on the server, "
            "or give the agent an upstream"
        )


@dataclass(frozen=True, repr=False)
class Talker:
    """`agent` may hold the deployment's key, so it goes to the proxy and nowhere else."""

    proxy: Proxy
    agent: Agent
    outbound: Outbound | None
    usual_model: str | None

    async def ask(self, call: CallRef, request: dict[str, Any]) -> AsyncGenerator[str | list[Message], None]:
        body = request | {"stream": True, "stream_options": {"include_usage": True}}
        if self.usual_model:
            body["model"] = self.usual_model
        whole = Whole()
        try:
            async with aclosing(self.proxy.complete(self.agent, call, body, self.outbound)) as chunks:
                async for chunk in chunks:
                    if chunk.get("error"):
                        raise TalkerFailed("the talking model sent an error in place of a reply")
                    if calls_a_tool(chunk):
                        whole.add(chunk)
                    if (words := words_in(chunk)) or calls_a_tool(chunk):
                        yield words
        except UpstreamError as error:
            raise TalkerFailed(f"the talking model failed: {error}") from None
        yield [
            # Whatever else a model puts in a call, it may expect back.
            {**each, "id": str(each.get("id") or name), "type": "function"}
            for each in items(first_choice(whole.completion()), "message", "tool_calls")
            if (name := text(each, "function", "name"))
        ]


class Talkers:
    """The deployment's endpoint is trusted. It has a client of its own, which no account's URL can use."""

    def __init__(self, proxy: Proxy, endpoint: Endpoint | None) -> None:
        self._proxy = proxy
        self._model = endpoint.model if endpoint else None
        self._upstream = _upstream(endpoint) if endpoint else None
        self._trusted = Outbound(endpoint.host if endpoint else "")

    def of(self, agent: Agent) -> Talker:
        if agent.definition.upstream is not None:
            return Talker(self._proxy, agent, None, self._model)
        if self._upstream is None:
            raise NoTalkingModel
        definition = agent.definition.model_copy(update={"upstream": self._upstream})
        return Talker(self._proxy, replace(agent, definition=definition), self._trusted, self._model)

    async def close(self) -> None:
        await self._trusted.close()


def shown_cause(failure: ModelFailure) -> str:
    """For an account to read. An endpoint's own complaint may quote the deployment's key."""
    return str(failure) if failure.kind == "garbage" else failure.kind.replace("_", " ")


def _upstream(endpoint: Endpoint) -> Upstream:
    # The settings have been checked already, by rules that allow a longer key.
    return Upstream.model_construct(
        base_url=endpoint.url,
        api_key=endpoint.api_key,
        extra_body={name: value for name, value in endpoint.options.items() if value is not None},
        drop_fields=[name for name, value in endpoint.options.items() if value is None],
    )
