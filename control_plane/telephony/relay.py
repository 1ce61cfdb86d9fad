"""ConversationRelay's socket: Twilio hears and speaks, and text passes between it and a `Conversation`."""

import asyncio
import logging
import time
from contextlib import aclosing, suppress
from typing import Any
from uuid import UUID

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from adapters.base import Malformed, Unauthentic
from adapters.payload import decode_json, mapping, text
from adapters.signatures import same
from control_plane.factory.conversation import Conversation, EndOfReply, HangUp, Outputs, Say, Transfer
from control_plane.node import Node
from control_plane.storage.database import Unavailable
from control_plane.telephony import calls
from control_plane.telephony.addresses import PREFIX
from control_plane.telephony.calls import PhoneCall
from control_plane.telephony.handoff import Handoff
from control_plane.telephony.playback import Playback
from control_plane.telephony.signatures import Form, signing_account
from control_plane.web.dependencies import node_of
from control_plane.web.sockets import close_socket, send_frame
from reducer.events import PlatformError

logger = logging.getLogger(__name__)

router = APIRouter()

_SETUP_SECONDS = 10
_LONGEST_SPEECH = 10_000
_POLICY_VIOLATION = 1008
_NORMAL_CLOSES = (1000, 1001, 1005)
_KEYS = frozenset("0123456789*#")
_LAST_TOKEN = {"type": "text", "token": "", "last": True}


@router.websocket(PREFIX + "/{account_id}/relay")
async def relay(socket: WebSocket, account_id: UUID) -> None:
    node = node_of(socket)
    try:
        await signing_account(socket, account_id, Form())
        await socket.accept()
        call = await _admit(node, socket, account_id)
    except (Unauthentic, Unavailable, TimeoutError) as error:
        logger.warning("a relay socket is refused: %s", error)
        await close_socket(socket, _POLICY_VIOLATION)
        return
    except WebSocketDisconnect:
        return
    try:
        agent = await node.directory.get(call.agent_id)
        conversation = await socket.app.state.factory.begin(
            agent,
            call.sid,
            channel="phone",
            direction=call.direction,
            caller_number=call.caller_number or None,
            agent_number=call.agent_number,
            variables=call.variables,
            notice=call.notice,
            is_recorded=agent.definition.phone.record,
        )
    except Exception:
        logger.exception("phone call %s cannot begin", call.id)
        await _hand_off(socket, Handoff("rescue"))
    else:
        await Session(node, socket, conversation).run()
    await close_socket(socket)


async def _admit(node: Node, socket: WebSocket, account_id: UUID) -> PhoneCall:
    async with asyncio.timeout(_SETUP_SECONDS):
        setup = await _next_frame(socket)
    sid, token = text(setup, "callSid") or "", text(setup, "customParameters", "token") or ""
    is_ours = setup.get("type") == "setup" and same(token, calls.relay_token(node, account_id, sid))
    if not is_ours or (call := await calls.connect(node, account_id, sid)) is None:
        raise Unauthentic("its token is not this call's, or has been used")
    return call


class Session:
    """One task listens, so that the caller can always cut in. Another speaks the current reply."""

    def __init__(self, node: Node, socket: WebSocket, conversation: Conversation) -> None:
        self._node = node
        self._socket = socket
        self._conversation = conversation
        self._playback = Playback()
        self._turn = 0
        self._replies_under_way = 0
        self._last_active = time.monotonic()
        # Why the session is ending, once that is decided.
        self._reason: str | None = None

    async def run(self) -> None:
        watching = self._node.background.start(self._watch_for_silence())
        try:
            async with asyncio.timeout(self._conversation.agent.definition.phone.max_minutes * 60):
                await self._say(self._conversation.greet(), self._turn)
                while True:
                    await self._handle(await _next_frame(self._socket))
        except WebSocketDisconnect as closed:
            self._reason = self._reason or ("hung_up" if closed.code in _NORMAL_CLOSES else "socket_dropped")
        except TimeoutError:
            await self._rescue("time_limit")
        except Exception:
            logger.exception("call %s has failed", self._conversation.call.id)
            await self._rescue("internal_error")
        finally:
            watching.cancel()
            self._turn += 1
            self._playback.stop()
            await self._conversation.end(self._reason or "socket_dropped")

    async def _watch_for_silence(self) -> None:
        """A noise can cut a reply off and bring no words, and a line can stay open with nobody on it."""
        seconds = self._conversation.agent.definition.phone.silence_seconds
        while self._reason is None:
            quiet_for = time.monotonic() - max(self._last_active, self._playback.ends_at)
            if self._replies_under_way or quiet_for < 0:
                quiet_for = 0
            elif quiet_for >= seconds:
                self._speak(self._conversation.break_silence())
                quiet_for = 0
            await asyncio.sleep(seconds - quiet_for)

    async def _handle(self, frame: dict[str, Any]) -> None:
        self._last_active = time.monotonic()
        match frame.get("type"):
            case "info" if frame.get("name") == "tokensPlayed":
                self._playback.played(_speech(frame, "value"))
            case "interrupt":
                self._playback.stop()
                if self._reason is None:
                    self._turn += 1
                    await self._conversation.interrupt(_speech(frame, "utteranceUntilInterrupt"))
            case "prompt" if self._reason is None and frame.get("last") is not False:
                if said := _speech(frame, "voicePrompt").strip():
                    self._speak(self._conversation.reply(said))
            case "dtmf" if self._reason is None and (digit := text(frame, "digit") or "") in _KEYS:
                self._speak(self._conversation.press(digit))
            case "error" if self._reason is None:
                await self._rescue("speech_failed")
                error = PlatformError(message=_speech(frame, "description")[:500] or "speech failed")
                with suppress(Unavailable):
                    await self._node.supervisor.record(
                        self._conversation.agent, self._conversation.call, [error]
                    )

    def _speak(self, outputs: Outputs) -> None:
        self._turn += 1
        self._node.background.start(self._say(outputs, self._turn))

    async def _say(self, outputs: Outputs, turn: int) -> None:
        """A reply that was overtaken is not cancelled, since a tool may be at work. It is only not spoken."""
        ending: tuple[str, Handoff] | None = None
        is_open = False
        self._replies_under_way += 1
        try:
            async with aclosing(outputs):
                async for output in outputs:
                    if turn != self._turn:
                        continue
                    match output:
                        case Say() if output.text:
                            is_open = True
                            self._playback.queue(output.text)
                            fixed = {} if output.interruptible else {"interruptible": False}
                            frame = {"type": "text", "token": output.text, "last": False, **fixed}
                            await send_frame(self._socket, frame)
                        case EndOfReply() if is_open:
                            is_open = False
                            await send_frame(self._socket, _LAST_TOKEN)
                        case Transfer():
                            ending = "transferred", Handoff("transfer", output.number)
                        case HangUp():
                            ending = output.reason, Handoff("hang_up")
        except Exception:
            logger.exception("a reply in call %s has failed", self._conversation.call.id)
            await self._rescue("internal_error")
        finally:
            self._replies_under_way -= 1
            self._last_active = time.monotonic()
        if ending is not None and self._reason is None:
            self._reason, handoff = ending
            if is_open:
                await send_frame(self._socket, _LAST_TOKEN)
            await self._playback.finished()
            await _hand_off(self._socket, handoff)

    async def _rescue(self, reason: str) -> None:
        """Leave the relay, so that the caller is transferred or hears an apology in Twilio's plain voice."""
        if self._reason is None:
            self._reason = reason
            self._turn += 1
            await _hand_off(self._socket, Handoff("rescue"))


def _speech(frame: dict[str, Any], name: str) -> str:
    return (text(frame, name) or "")[:_LONGEST_SPEECH]


async def _next_frame(socket: WebSocket) -> dict[str, Any]:
    """An unreadable frame is an empty one, which nothing acts on."""
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message.get("code", 1005))
    try:
        return mapping(decode_json(message.get("text") or message.get("bytes") or ""))
    except Malformed:
        return {}


async def _hand_off(socket: WebSocket, handoff: Handoff) -> None:
    await send_frame(socket, {"type": "end", "handoffData": handoff.text()})
