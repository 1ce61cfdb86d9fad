"""Typed chat with a factory agent over a WebSocket, behind the API key."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal
from uuid import UUID, uuid4

from fastapi import WebSocket
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError

from adapters.base import Malformed
from adapters.payload import MAX_ID_LENGTH, decode_json
from agent_factory.engine import LONGEST_TURN
from agent_factory.fields import Strict
from agent_factory.script import Variables
from control_plane.accounts.keys import KeyHolder
from control_plane.agents.agent import Agent
from control_plane.audit_trail.watching import current_visit
from control_plane.factory.conversation import (
    Conversation,
    Factory,
    HangUp,
    NoTalkingModel,
    Outputs,
    Rehearsal,
    Say,
    Transfer,
)
from control_plane.factory_tools.simulated import SimulatedToolbox
from control_plane.limits import MAX_API_BYTES
from control_plane.storage.database import Unavailable
from control_plane.web.dependencies import admitted_holder, found, node_of
from control_plane.web.problems import Problem, field_errors
from control_plane.web.sockets import close_socket, send_frame

_IDLE_SECONDS = 900
_KEY_CHECK_SECONDS = 2.0
_NO_KEY = "send a valid API key as Authorization: Bearer <key>"
_REFUSED = 1008
# The peer vanished or this node is stopping, so the call may be taken up again.
_DROPPED = (1006, 1012)


class Start(Strict):
    """A `test` counts in no figure, and its tools change nothing unless it asks for `real_tools`."""

    type: Literal["start"]
    call_id: str = Field(
        default_factory=lambda: f"chat-{uuid4().hex}", min_length=1, max_length=MAX_ID_LENGTH
    )
    variables: Variables = {}
    test: bool = False
    real_tools: bool = False


class Text(Strict):
    type: Literal["text"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TURN)]


class Interrupt(Strict):
    type: Literal["interrupt"]
    heard: str


_FRAME: TypeAdapter[Start | Text | Interrupt] = TypeAdapter(
    Annotated[Start | Text | Interrupt, Field(discriminator="type")]
)


class _Refused(Exception):
    """The text is shown to the client."""


async def serve_chat(socket: WebSocket, agent_id: UUID) -> None:
    await socket.accept()
    try:
        holder, agent = await _admit(socket, agent_id)
        watching = asyncio.create_task(_close_with_its_key(socket, holder))
        try:
            await _Chat(socket, agent).run()
        finally:
            watching.cancel()
    except (_Refused, NoTalkingModel, Unavailable) as error:
        await _refuse(socket, str(error))


async def _admit(socket: WebSocket, agent_id: UUID) -> tuple[KeyHolder, Agent]:
    scheme, _, key = socket.headers.get("authorization", "").partition(" ")
    try:
        holder = await admitted_holder(socket, key.strip() if scheme.lower() == "bearer" else None)
        agent = found(await node_of(socket).agents.get(holder.account_id, agent_id), "agent")
        if agent.definition.conversation is None:
            raise Problem(409, "only an agent of the provider factory can chat")
    except Problem as error:
        await current_visit().settle(error.status_code)
        raise _Refused(_NO_KEY if error.status_code == 401 else error.detail) from None
    await current_visit().settle(101)
    return holder, agent


async def _close_with_its_key(socket: WebSocket, holder: KeyHolder) -> None:
    while True:
        await asyncio.sleep(_KEY_CHECK_SECONDS)
        with suppress(Unavailable):
            if not await node_of(socket).keys.is_active(holder.key_id):
                return await _refuse(socket, "the API key has expired or been revoked")


async def _refuse(socket: WebSocket, cause: str) -> None:
    await send_frame(socket, {"type": "error", "message": cause})
    await close_socket(socket, _REFUSED)


class _Chat:
    def __init__(self, socket: WebSocket, agent: Agent) -> None:
        self._socket = socket
        self._agent = agent
        self._conversation: Conversation | None = None

    async def run(self) -> None:
        reason: str | None = "caller_ended"
        try:
            while True:
                async with asyncio.timeout(_IDLE_SECONDS):
                    received = await self._socket.receive()
                if received["type"] != "websocket.receive":
                    reason = None if received.get("code") in _DROPPED else reason
                    return
                try:
                    await self._take(_read(received.get("text") or received.get("bytes") or ""))
                except Malformed as error:
                    await send_frame(self._socket, {"type": "error", "message": str(error)})
        except TimeoutError:
            reason = "idle"
            await close_socket(self._socket)
        finally:
            if self._conversation is not None:
                await (self._conversation.end(reason) if reason else self._conversation.leave())

    async def _take(self, frame: Start | Text | Interrupt) -> None:
        conversation = self._conversation
        if isinstance(frame, Start) and conversation is None:
            await self._start(frame)
        elif isinstance(frame, Start) or conversation is None:
            raise Malformed("a start frame must come first, and only once")
        elif isinstance(frame, Text):
            self._speak(conversation, conversation.reply(frame.text))
        else:
            await conversation.interrupt(frame.heard)

    async def _start(self, frame: Start) -> None:
        factory: Factory = self._socket.app.state.factory
        state = await factory.state_of(self._agent, frame.call_id)
        if state.ended:
            raise _Refused("that call has ended")
        if state.seq and state.is_test != frame.test:
            raise _Refused(f"that call began with test set to {str(state.is_test).lower()}")
        conversation = self._conversation = await factory.begin(
            self._agent,
            frame.call_id,
            channel="terminal",
            variables=frame.variables,
            rehearsal=Rehearsal(SimulatedToolbox) if frame.test and not frame.real_tools else None,
            is_test=frame.test,
        )
        started = {
            "id": conversation.call.id,
            "call_id": frame.call_id,
            "version": conversation.agent.version,
        }
        await send_frame(self._socket, {"type": "started", **started})
        await self._forward(conversation, conversation.greet())

    def _speak(self, conversation: Conversation, outputs: Outputs) -> None:
        node_of(self._socket).background.start(self._forward(conversation, outputs))

    async def _forward(self, conversation: Conversation, outputs: Outputs) -> None:
        """A reply that was stopped has no end: the client knows, having stopped it."""
        last = None
        async for output in outputs:
            if isinstance(output, Say):
                await send_frame(self._socket, {"type": "say", "text": output.text})
            else:
                last = output
        if last is None:
            return
        number = last.number if isinstance(last, Transfer) else None
        reason = last.reason if isinstance(last, HangUp) else number and "transferred"
        ending = {"stage": conversation.stage, "hangs_up": bool(reason), "transfer_to": number}
        await send_frame(self._socket, {"type": "end_of_reply", **ending})
        if reason:
            await conversation.end(reason)
            await close_socket(self._socket)


def _read(data: str | bytes) -> Start | Text | Interrupt:
    if len(data) > MAX_API_BYTES:
        raise Malformed(f"a frame may be at most {MAX_API_BYTES // 2**20} MiB")
    try:
        return _FRAME.validate_python(decode_json(data))
    except ValidationError as error:
        raise Malformed(": ".join(filter(None, field_errors(error.errors())[0].values()))[:300]) from None
