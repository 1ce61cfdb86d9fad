"""The link's own thread: it keeps a socket to the server, sends the backlog and takes whispers."""

import asyncio
import json
import logging
import random
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from sidecar_client._backlog import Backlog
from sidecar_client._guard import logger
from sidecar_client._ticker import ticker

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0
_NETWORK_SECONDS = 10.0
_FINAL_STATUSES = (400, 401, 403)
_FINAL_CLOSE_CODES = (1000, 1008)
_TOO_LARGE = 1009

# At debug level the library logs the URL, which is a secret, and what people said.
_SOCKET_LOGGER = logging.getLogger("sidecar_client.socket")
_SOCKET_LOGGER.setLevel(logging.CRITICAL)


class _Refused(Exception):
    """Trying again would not help."""


class Pump:
    def __init__(
        self, url: str, call_id: str, backlog: Backlog, on_whisper: Callable[[str, Any], None], linger: float
    ) -> None:
        self.connected = False
        self.failing = False
        self.closing = False
        self.finished = threading.Event()
        self._url = url
        self._call_id = call_id
        self._backlog = backlog
        self._on_whisper = on_whisper
        self._linger = linger
        self._loop: asyncio.AbstractEventLoop | None = None
        self._work = asyncio.Event()
        self._close_asked = asyncio.Event()
        self._pause = _FIRST_PAUSE_SECONDS

    def start(self) -> None:
        try:
            threading.Thread(target=self._run, name="sidecar-link", daemon=True).start()
        except RuntimeError as error:
            logger.error("call %s is not supervised: %s", self._call_id, error)
            self.finished.set()

    def wake(self) -> None:
        if self._backlog.has_unsent():
            self._signal(self._work)

    def close(self) -> None:
        self.closing = True
        self._signal(self._close_asked)
        self._signal(self._work)

    def _signal(self, event: asyncio.Event) -> None:
        if self._loop is not None:
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(event.set)

    def _run(self) -> None:
        try:
            asyncio.run(self._until_closed())
        except _Refused as error:
            logger.error("call %s is no longer supervised: %s", self._call_id, error)
        except Exception:
            logger.exception("call %s is no longer supervised", self._call_id)
        finally:
            self._backlog.clear()
            self.finished.set()
            self._backlog.release()

    async def _until_closed(self) -> None:
        self._loop = asyncio.get_running_loop()
        working = asyncio.create_task(self._keep_connected())
        working.add_done_callback(lambda _: self._close_asked.set())
        if not self.closing:
            await self._close_asked.wait()
        try:
            await asyncio.wait_for(working, self._linger)
        except asyncio.TimeoutError:
            logger.warning("call %s: %d frames never reached the server", self._call_id, len(self._backlog))

    async def _keep_connected(self) -> None:
        try:
            parse_uri(self._url)
        except (InvalidURI, ValueError):
            raise _Refused("stream_url is not a ws:// or wss:// address") from None
        while True:
            try:
                return await self._connection()
            except (asyncio.TimeoutError, OSError, EOFError, ValueError, WebSocketException) as error:
                self._recover_from(error)
            await asyncio.sleep(self._pause * random.uniform(0.5, 1))
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)

    def _recover_from(self, error: Exception) -> None:
        if isinstance(error, InvalidStatus) and error.response.status_code in _FINAL_STATUSES:
            raise _Refused(f"the server answered HTTP {error.response.status_code}; check stream_url")
        if isinstance(error, ConnectionClosed) and error.rcvd is not None:
            if error.rcvd.code in _FINAL_CLOSE_CODES:
                raise _Refused(f"the server closed the stream: {error.rcvd}")
            if error.rcvd.code == _TOO_LARGE:
                self._backlog.give_up_largest()
        if not self.failing:
            logger.warning("call %s: no link to the server (%s); retrying", self._call_id, error)
        self.failing = True
        self._backlog.release()

    async def _connection(self) -> None:
        socket = await connect(
            self._url,
            compression=None,
            open_timeout=_NETWORK_SECONDS,
            ping_interval=_NETWORK_SECONDS,
            ping_timeout=_NETWORK_SECONDS,
            close_timeout=1,
            logger=_SOCKET_LOGGER,
        )
        self._backlog.rewind()
        self.connected, self.failing = True, False
        tasks = [asyncio.create_task(self._write(socket)), asyncio.create_task(self._read(socket))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
            await socket.close()
        finally:
            self.connected = False
            # A normal close ends the call, so a link that still holds frames must not make one.
            socket.transport.abort()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _write(self, socket: ClientConnection) -> None:
        """Returns once the link is closed and the server has everything."""
        with ticker.calling(self.wake):
            while True:
                self._work.clear()
                for frame in self._backlog.unsent():
                    await socket.send(frame)
                if self.closing and not self._backlog:
                    return
                await self._work.wait()

    async def _read(self, socket: ClientConnection) -> None:
        while True:
            frame = json.loads(await socket.recv())
            if not isinstance(frame, dict):
                continue
            if "whisper_id" in frame:
                self._on_whisper(str(frame["whisper_id"]), frame.get("message"))
            elif isinstance(frame.get("ack"), int):
                if "error" in frame:
                    logger.warning("call %s: the server refused a frame: %s", self._call_id, frame["error"])
                self._pause = _FIRST_PAUSE_SECONDS
                self._backlog.acknowledge(frame["ack"], refused="error" in frame)
                if self.closing or self._backlog.is_catching_up():
                    self._work.set()
