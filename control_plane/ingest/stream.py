"""The agent's `stream_url`: a call's frames come in, and whispers go back.

The operator's code wraps each frame in an envelope. A platform that opens the socket itself sends bare ones.
"""

import logging
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, ClassVar

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from adapters.base import Malformed, Message, SignedRequest, Unauthentic
from adapters.payload import decode_json, field
from control_plane.admission.errors import Shed
from control_plane.agents.agent import Agent
from control_plane.agents.tokens import accepts
from control_plane.delivery.outlets import Outlet
from control_plane.ingest.inbound import call_id_in_query
from control_plane.limits import TooLarge
from control_plane.log.ref import CallRef
from control_plane.observability import context
from control_plane.refusals.noting import note, note_frame, note_refusal
from control_plane.storage.database import Unavailable
from control_plane.supervision.supervisor import Receipt
from control_plane.web.dependencies import admitted_agent, node_of
from control_plane.web.problems import Problem, problem, status_of
from control_plane.web.sockets import close_socket
from reducer.events import LogGap

logger = logging.getLogger(__name__)

router = APIRouter()

_NORMAL = 1000
_NOT_ALLOWED = 1008
_TOO_BIG = 1009
_TRY_AGAIN_LATER = 1013
_SETTLE_SECONDS = 0.3
_HELD_BACK_SECONDS = 0.005


@router.websocket("/v1/streams/{agent_id}/{token}")
async def stream(socket: WebSocket) -> None:
    try:
        session = _session(socket, await admitted_agent(socket, "stream"))
    except Problem as error:
        await socket.send_denial_response(problem(error.status_code, error.detail))
    except (Malformed, Unauthentic, Unavailable) as error:
        note_refusal(socket, error)
        await socket.send_denial_response(problem(status_of(error), str(error)))
    else:
        await socket.accept()
        await session.run()


def _session(socket: WebSocket, agent: Agent) -> "_Session":
    handshake = SignedRequest(socket.headers, b"", time.time())
    if provider_call_id := agent.adapter.accept_socket(handshake, agent.definition.webhook_secret):
        return _Bare(socket, agent, agent.call(provider_call_id))
    if provider_call_id := call_id_in_query(socket.query_params):
        return _Enveloped(socket, agent, agent.call(provider_call_id))
    raise Malformed("add ?call_id= with the provider's id for the call")


class _Session(ABC):
    channel: ClassVar[str]

    def __init__(self, socket: WebSocket, agent: Agent, call: CallRef) -> None:
        self._node = node_of(socket)
        self._socket = socket
        self._agent = agent
        self._call = call
        self._may_have_unread_frames = False

    @abstractmethod
    async def _take(self, data: bytes, *, is_text: bool) -> None:
        """Raises `Unavailable` to have the sender reconnect and send it again."""

    @abstractmethod
    async def _whisper(self, whisper_id: str, message: Any) -> None: ...

    async def run(self) -> None:
        context.about(self._call)
        with self._node.courier.outlets.opened(Outlet(self._call, self.channel, self._whisper_if_allowed)):
            self._node.background.start(self._node.courier.catch_up(self._call))
            code = await self._read()
        if code == _NORMAL:
            with suppress(Unavailable):
                await self._node.supervisor.end(self._agent, self._call, "stream-closed")
        elif self._may_have_unread_frames:
            self._node.supervisor.note_gap(self._call)

    async def _read(self) -> int:
        """Take frames until the socket closes. Returns the close code."""
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            if not await self._is_still_allowed():
                return _NOT_ALLOWED
            text = received.get("text")
            try:
                await self._take(
                    received["bytes"] if text is None else text.encode(), is_text=text is not None
                )
            except Unavailable as error:
                note_frame(self._socket, error)
                return await self._close(_TRY_AGAIN_LATER, str(error))
        if received.get("code") == _TOO_BIG:
            note(self._socket, "too_large", "the socket was closed over a frame that was too large")
        return int(received.get("code", 0))

    async def _is_still_allowed(self) -> bool:
        """Closes the socket if it is not."""
        current = await self._node.directory.get(self._agent.id)
        if current.deleted or not accepts(current, "stream", self._socket.path_params["token"]):
            note(self._socket, "wrong_token", "an open socket was closed, as its token had been rotated")
            await self._close(_NOT_ALLOWED, "the token has been rotated")
            return False
        self._agent = current
        return True

    async def _whisper_if_allowed(self, whisper_id: str, message: Any) -> None:
        if not await self._is_still_allowed():
            raise ConnectionError
        await self._whisper(whisper_id, message)

    async def _receive(self, message: Message, size: int, input_key: str | None = None) -> Receipt:
        """While this waits for a place, no frame is read, and that holds the sender back. Raises `Shed`."""
        agent, call, began = self._agent, self._call, time.monotonic()
        is_resent = input_key is not None
        with await self._node.intake.admit(agent, call, message, size=size, is_patient=True):
            # If the connection breaks now, what waits in its buffers goes with it.
            self._may_have_unread_frames = not is_resent and time.monotonic() - began > _HELD_BACK_SECONDS
            return await self._node.supervisor.receive(
                agent, call, message, input_key=input_key, size=size, is_resent_if_lost=is_resent
            )

    async def _send(self, frame: Any) -> None:
        try:
            await self._socket.send_text(msgspec.json.encode(frame).decode())
        except (WebSocketDisconnect, RuntimeError) as error:
            raise ConnectionError from error

    async def _close(self, code: int, reason: str) -> int:
        await close_socket(self._socket, code, reason)
        return code


class _Bare(_Session):
    """Nothing that goes wrong closes it, since we cannot know what the platform would make of that."""

    channel = "accepted"

    async def _take(self, data: bytes, *, is_text: bool) -> None:
        try:
            if is_text:
                await self._receive(Message(decode_json(data), "accepted"), len(data))
        except Shed as error:
            note_frame(self._socket, error)
        except (Malformed, TooLarge, Unavailable) as error:
            note_frame(self._socket, error)
            logger.warning("a frame of call %s was not stored: %s", self._call.id, error)
        except Exception:
            logger.exception("a frame of call %s was not stored", self._call.id)

    async def _whisper(self, whisper_id: str, message: Any) -> None:
        await self._send(message)


class _Enveloped(_Session):
    channel = "stream"

    async def _take(self, data: bytes, *, is_text: bool) -> None:
        if not is_text and not data.startswith(b'{"'):
            return  # Audio.
        seq = None
        answer: dict[str, Any] = {}
        try:
            frame = decode_json(data)
            seq = _seq_of(frame)
            await self._store(frame, data, is_numbered=seq is not None)
        except Shed as error:
            note_frame(self._socket, error)
            # Not an error, which a sender would take for a gap.
            if seq is not None:
                answer["shed"] = True
        except (Malformed, TooLarge) as error:
            note_frame(self._socket, error)
            answer["error"] = str(error)
        except Unavailable as error:
            # Only a sender that numbers its frames would send this one again.
            if seq is not None:
                raise
            note_frame(self._socket, error)
            answer["error"] = f"the frame was not stored: {error}"
        except Exception:
            logger.exception("a frame of call %s was not stored", self._call.id)
            answer["error"] = "the frame was not stored: an internal error occurred"
        if seq is not None:
            answer["ack"] = seq
        if answer:
            # Frames that arrived before the close are still to be read.
            with suppress(OSError):
                await self._send(answer)

    async def _store(self, frame: Any, data: bytes, *, is_numbered: bool) -> None:
        if field(frame, "gap") is True:
            with await self._node.intake.admit(self._agent, self._call, is_patient=True):
                await self._node.supervisor.record(self._agent, self._call, [LogGap()])
            if "message" not in frame:
                return
        # A frame that is sent again after a reconnection has the same seq and content.
        input_key = self._node.vault.digest(data) if is_numbered else None
        receipt = await self._receive(_message(frame), len(data), input_key)
        if frame.get("settle") is True:
            await receipt.delivered(_SETTLE_SECONDS)

    async def _whisper(self, whisper_id: str, message: Any) -> None:
        await self._send({"whisper_id": whisper_id, "message": message})


def _seq_of(frame: Any) -> int | None:
    seq = field(frame, "seq")
    if seq is not None and type(seq) is not int:
        raise Malformed("seq must be a whole number")
    return seq


def _message(frame: Any) -> Message:
    if not isinstance(frame, dict) or "message" not in frame:
        raise Malformed('expected a frame of the form {"direction": "server" or "client", "message": ...}')
    direction = frame.get("direction", "server")
    if direction not in ("server", "client"):
        raise Malformed('direction must be "server" or "client"')
    body = frame["message"]
    return Message(decode_json(body) if isinstance(body, str) else body, "stream", direction)
