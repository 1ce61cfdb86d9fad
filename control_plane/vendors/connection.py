"""What the node that owns a call does for it: keep its socket open, and poll where the vendor needs that."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec

from adapters.base import Channel, Malformed, Message
from adapters.payload import decode_json
from adapters.vendor_api import Dial
from control_plane.admission.errors import Shed
from control_plane.agents.agent import Agent
from control_plane.delivery.outlets import Outlet
from control_plane.limits import TooLarge
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.outbound import OutboundError, Refused
from control_plane.storage.database import Unavailable
from control_plane.vendors.client import VendorClient, VendorError
from reducer.events import PlatformError
from reducer.state import CallState

logger = logging.getLogger(__name__)

_PAUSES_BETWEEN_DIALS = (0.1, 0.3, 0.6, 1, 1, 2, 2, 4, 8, 15, 15, 15)
_POLL_SECONDS = 1.0
_STEADY_SECONDS = 10.0
_DENIED = (401, 403)


class Connection:
    """`is_resumed` says that another owner had the call before, so that frames may have been missed."""

    def __init__(self, node: Node, call: CallRef, *, is_resumed: bool) -> None:
        self._node = node
        self._call = call
        self._was_connected = is_resumed
        self._last_polled: Any = None

    async def run(self) -> None:
        await asyncio.gather(self._keep_socket(), self._keep_polling())

    async def _current(self) -> tuple[Agent, CallState, VendorClient | None]:
        agent = await self._node.directory.get(self._call.agent_id)
        state = await self._node.log.state(self._call.id)
        return agent, state, VendorClient.of(agent, self._node.outbound)

    async def _keep_socket(self) -> None:
        failures = 0
        while True:
            agent, state, client = await self._current()
            call_id = self._call.provider_call_id
            if (
                state.ended
                or not client
                or not (dial := client.api.dial(call_id, client.key, state, agent.options))
            ):
                return
            began = asyncio.get_running_loop().time()
            verdict, cause = await self._dial_once(client, dial)
            if verdict == "ended":
                await self._node.supervisor.end(agent, self._call, "socket-closed")
                return
            if self._was_connected and asyncio.get_running_loop().time() - began > _STEADY_SECONDS:
                failures = 0
            if verdict == "refused" or failures == len(_PAUSES_BETWEEN_DIALS):
                await self._give_up(agent, f"the call's socket could not be kept open: {cause}")
                return
            await asyncio.sleep(_PAUSES_BETWEEN_DIALS[failures])
            failures += 1

    async def _dial_once(self, client: VendorClient, dial: Dial) -> tuple[str, str]:
        try:
            async with client.dial(dial) as socket:
                await self._listen(socket)
        except OutboundError as error:
            if error.status == 404 and self._was_connected:
                return "ended", ""
            return "refused" if isinstance(error, Refused) or error.status in _DENIED else "retry", str(error)
        return client.api.after_close(socket.close_code), f"it was closed with code {socket.close_code}"

    async def _listen(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        async def send(whisper_id: str, message: Any) -> None:
            await socket.send_str(msgspec.json.encode(message).decode())

        if self._was_connected:
            self._node.supervisor.note_gap(self._call)
        with self._node.courier.outlets.opened(Outlet(self._call, "dialled", send)):
            self._node.background.start(self._node.courier.catch_up(self._call))
            async for frame in socket:
                if frame.type == aiohttp.WSMsgType.TEXT:
                    self._was_connected = True
                    with suppress(Malformed):
                        await self._store(decode_json(frame.data), "dialled", len(frame.data))

    async def _keep_polling(self) -> None:
        while not (await self._node.log.state(self._call.id)).ended:
            if (pause := await self.poll()) is None:
                return
            await asyncio.sleep(pause)

    async def poll(self) -> float | None:
        """Poll once. Returns how long to wait for the next time, or None if there is to be none."""
        agent, state, client = await self._current()
        if not client or not (exchange := client.api.poll(self._call.provider_call_id, state, agent.options)):
            return None
        try:
            body = await client.run(exchange, tries=1)
        except VendorError as error:
            if error.status not in _DENIED:
                return max(2 * _POLL_SECONDS, error.retry_after or 0)
            await self._give_up(agent, f"the call could not be polled: {error}")
            return None
        if body is not None and body != self._last_polled and await self._store(body, "polled"):
            self._last_polled = body
        return _POLL_SECONDS

    async def _store(self, body: Any, channel: Channel, size: int = 0) -> bool:
        agent = await self._node.directory.get(self._call.agent_id)
        message = Message(body, channel)
        try:
            with await self._node.intake.admit(agent, self._call, message, size=size, is_patient=True):
                await self._node.supervisor.receive(agent, self._call, message, size=size)
        except Shed:
            return False
        except (Malformed, TooLarge, Unavailable) as error:
            logger.warning("a frame of call %s was not stored: %s", self._call.id, error)
            return False
        return True

    async def _give_up(self, agent: Agent, cause: str) -> None:
        logger.warning("call %s is no longer followed, and its log has the cause", self._call.id)
        self._node.supervisor.note_gap(self._call)
        await self._node.supervisor.record(agent, self._call, [PlatformError(message=cause, code="sidecar")])
