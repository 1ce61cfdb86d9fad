"""The stream socket: a copy of a call's frames comes in, and whispers go back to be forwarded."""

import logging
from contextlib import suppress
from typing import Any

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from adapters.base import Malformed, Message
from adapters.payload import decode_json, field, identifier
from control_plane.agents.agent import Agent
from control_plane.delivery.outlets import Outlet
from control_plane.limits import TooLarge
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.storage.database import Unavailable
from control_plane.web.dependencies import admitted_agent, node_of
from control_plane.web.problems import Problem, problem

logger = logging.getLogger(__name__)

router = APIRouter()

_NORMAL = 1000
_NOT_ALLOWED = 1008
_TRY_AGAIN_LATER = 1013


@router.websocket("/v1/streams/{agent_id}/{token}")
async def stream(socket: WebSocket) -> None:
    try:
        agent = await admitted_agent(socket, "stream")
        provider_call_id = identifier(dict(socket.query_params), "call_id")
        if provider_call_id is None or "\0" in provider_call_id:
            raise Malformed("add ?call_id= with the provider's id for the call")
    except Problem as error:
        await socket.send_denial_response(problem(error.status_code, error.detail))
    except (Malformed, Unavailable) as error:
        await socket.send_denial_response(problem(400 if isinstance(error, Malformed) else 503, str(error)))
    else:
        await socket.accept()
        await _Stream(node_of(socket), agent, agent.call(provider_call_id), socket).run()


class _Stream:
    def __init__(self, node: Node, agent: Agent, call: CallRef, socket: WebSocket) -> None:
        self._node = node
        self._agent = agent
        self._call = call
        self._socket = socket

    async def run(self) -> None:
        with self._node.courier.outlets.opened(Outlet(self._call, "stream", self._whisper)):
            self._node.background.start(self._node.courier.catch_up(self._call))
            code = await self._read()
        if code == _NORMAL:
            with suppress(Unavailable):
                await self._node.supervisor.end(self._agent, self._call, "stream-closed")

    async def _read(self) -> int:
        """Take frames until the socket closes. Returns the close code."""
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            current = await self._node.directory.get(self._agent.id)
            if current.deleted or current.tokens["stream"] != self._agent.tokens["stream"]:
                return await self._close(_NOT_ALLOWED, "the token has been rotated")
            self._agent = current
            data = received.get("text") or received.get("bytes") or b""
            try:
                await self._take(data.encode() if isinstance(data, str) else data)
            except Unavailable as error:
                return await self._close(_TRY_AGAIN_LATER, str(error))
        return int(received.get("code", 0))

    async def _take(self, data: bytes) -> None:
        seq = None
        try:
            frame = decode_json(data)
            seq = field(frame, "seq")
            if seq is not None and type(seq) is not int:
                seq = None
                raise Malformed("seq must be a whole number")
            # A frame that is sent again after a reconnection has the same seq and content.
            input_key = None if seq is None else self._node.vault.digest(data)
            await self._node.supervisor.receive(
                self._agent, self._call, _message(frame), input_key=input_key, size=len(data)
            )
            answer: dict[str, Any] = {}
        except (Malformed, TooLarge) as error:
            answer = {"error": str(error)}
        except Unavailable:
            # Only a sender that numbers its frames would send this one again.
            if seq is not None:
                raise
            answer = {"error": "the frame was not stored: the database is not available"}
        except Exception:
            logger.exception("a frame of call %s was not stored", self._call.id)
            answer = {"error": "the frame was not stored: an internal error occurred"}
        if seq is not None:
            answer["ack"] = seq
        if answer:
            # Frames that arrived before the close are still to be read.
            with suppress(OSError):
                await self._send(answer)

    async def _whisper(self, whisper_id: str, message: Any) -> None:
        await self._send({"whisper_id": whisper_id, "message": message})

    async def _send(self, frame: dict[str, Any]) -> None:
        try:
            await self._socket.send_text(msgspec.json.encode(frame).decode())
        except (WebSocketDisconnect, RuntimeError) as error:
            raise ConnectionError from error

    async def _close(self, code: int, reason: str) -> int:
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.close(code, reason)
        return code


def _message(frame: Any) -> Message:
    if not isinstance(frame, dict) or "message" not in frame:
        raise Malformed('expected a frame of the form {"direction": "server" or "client", "message": ...}')
    direction = frame.get("direction", "server")
    if direction not in ("server", "client"):
        raise Malformed('direction must be "server" or "client"')
    body = frame["message"]
    return Message(decode_json(body) if isinstance(body, str) else body, "stream", direction)
