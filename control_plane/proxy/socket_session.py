"""A platform's custom-LLM socket, over the same core as chat completions."""

import asyncio
import logging
from contextlib import aclosing
from typing import Any

from fastapi import WebSocket

from adapters.base import Malformed
from adapters.llm_socket import Heard, LlmSocket
from adapters.payload import decode_json, items, text
from control_plane.agents.agent import Agent
from control_plane.agents.tokens import accepts
from control_plane.log.ref import CallRef
from control_plane.proxy.chunks import first_choice, words_in
from control_plane.proxy.core import Proxy
from control_plane.proxy.upstream import UpstreamError
from control_plane.refusals.noting import note_frame
from control_plane.web.dependencies import node_of
from control_plane.web.sockets import send_frame

logger = logging.getLogger(__name__)

_HUNG_UP = (1000, 1005)
_NOT_ALLOWED = 1008
_END_CALL = "end_call"
_END_CALL_TOOL = {
    "type": "function",
    "function": {
        "name": _END_CALL,
        "description": "Hang up, after saying goodbye in the same reply.",
        "parameters": {"type": "object", "properties": {}},
    },
}


class SocketSession:
    """Nothing here waits for the log, so pings are answered and replies written while it is down."""

    def __init__(
        self, socket: WebSocket, frames: LlmSocket, proxy: Proxy, agent: Agent, call: CallRef
    ) -> None:
        self._node = node_of(socket)
        self._socket = socket
        self._frames = frames
        self._proxy = proxy
        self._agent = agent
        self._call = call
        self._replying: asyncio.Task[None] | None = None
        self._unlogged: list[dict[str, Any]] | None = None

    async def run(self) -> None:
        # First, so that the call is known to be proxied before any whisper is issued for it.
        self._proxy.overhear(self._agent, self._call, [])
        code = 0
        try:
            for frame in self._frames.opening(self._agent.definition.proxy.socket.greeting):
                await send_frame(self._socket, frame)
            code = await self._read()
        finally:
            self._node.background.start(self._finish(has_ended=code in _HUNG_UP))

    async def _read(self) -> int:
        """Take frames until the socket closes. Returns the close code."""
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            current = await self._node.directory.get(self._agent.id)
            if current.definition.upstream is None or not accepts(
                current, "llm", self._socket.path_params["token"]
            ):
                await self._socket.close(_NOT_ALLOWED, "the token has been rotated, or the upstream removed")
                return _NOT_ALLOWED
            self._agent = current
            try:
                await self._take(
                    self._frames.read(decode_json(received.get("text") or received.get("bytes") or ""))
                )
            except Malformed as error:
                note_frame(self._socket, error)
                logger.warning("a frame of call %s was not understood: %s", self._call.id, error)
        return int(received.get("code", 0))

    async def _take(self, heard: Heard) -> None:
        for frame in heard.answers:
            await send_frame(self._socket, frame)
        if heard.events:
            self._node.background.start(self._node.supervisor.record(self._agent, self._call, heard.events))
        if heard.messages is not None:
            self._unlogged = heard.messages if heard.reply_id is None else None
            if heard.reply_id is not None:
                await self._stop_replying()
                self._replying = self._node.background.start(self._reply(heard.reply_id, heard.messages))

    async def _reply(self, reply_id: int, messages: list[dict[str, Any]]) -> None:
        settings = self._agent.definition.proxy.socket
        prompt = [{"role": "system", "content": settings.system_prompt}] if settings.system_prompt else []
        body: dict[str, Any] = {"messages": prompt + messages, "stream": True}
        if settings.may_end_call:
            body["tools"] = [_END_CALL_TOOL]
        ends_call = False
        try:
            async with aclosing(self._proxy.complete(self._agent, self._call, body)) as chunks:
                async for chunk in chunks:
                    if words := words_in(chunk):
                        await send_frame(self._socket, self._frames.say(reply_id, words))
                    calls = items(first_choice(chunk), "delta", "tool_calls")
                    ends_call |= any(text(call, "function", "name") == _END_CALL for call in calls)
        except UpstreamError as error:
            logger.warning("call %s got no reply from its model: %s", self._call.id, error)
        ends_call &= settings.may_end_call
        await send_frame(self._socket, self._frames.say(reply_id, "", is_last=True, ends_call=ends_call))

    async def _stop_replying(self) -> None:
        if self._replying is not None:
            self._replying.cancel()
            await asyncio.wait([self._replying])

    async def _finish(self, *, has_ended: bool) -> None:
        await self._stop_replying()
        if self._unlogged:
            # The last words drew no reply, so no request has brought them.
            await self._proxy.overhear(self._agent, self._call, self._unlogged)
        if has_ended:
            await self._proxy.end(self._agent, self._call, "socket-closed")
