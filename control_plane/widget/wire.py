"""The socket between the page and a session. Binary frames are the microphone; the rest is JSON."""

import time
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from fastapi import WebSocket

from control_plane.web.sockets import close_socket, send_frame

_MAX_FRAME_SIZE = 16 * 1024
# The page sends about twenty a second, and more at once after a stall.
_FRAMES_PER_SECOND = 50
_BURST_FRAMES = 500


class Typed(msgspec.Struct, tag="text"):
    text: str


class Microphone(msgspec.Struct, tag="voice"):
    on: bool


class Shown(msgspec.Struct, tag="shown"):
    """The page has begun to play this sentence, and shows it."""

    sentence: int


Frame = Typed | Microphone | Shown

_DECODER: msgspec.json.Decoder[Frame] = msgspec.json.Decoder(Frame)


class BadFrame(Exception):
    pass


class Wire:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket

    async def frames(self) -> AsyncIterator[Frame | bytes]:
        """Until the page goes. Raises `BadFrame`."""
        allowance, last = float(_BURST_FRAMES), time.monotonic()
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            now = time.monotonic()
            allowance, last = min(_BURST_FRAMES, allowance + (now - last) * _FRAMES_PER_SECOND) - 1, now
            if allowance < 0:
                raise BadFrame(f"more than {_FRAMES_PER_SECOND} frames a second")
            data = received["bytes"] if received.get("text") is None else received["text"]
            if len(data) > _MAX_FRAME_SIZE:
                raise BadFrame("a frame is larger than 16 KiB")
            try:
                frame = data if isinstance(data, bytes) else _DECODER.decode(data)
            except (msgspec.DecodeError, RecursionError) as error:
                raise BadFrame(f"a frame cannot be read: {str(error)[:200]}") from None
            yield frame

    async def send(self, kind: str, **members: Any) -> None:
        """If the page has gone, `frames` is where that shows."""
        await send_frame(self._socket, {"type": kind, **members})

    async def close(self, reason: str, detail: str | None = None) -> None:
        await self.send("ended", reason=reason, detail=detail)
        await close_socket(self._socket)
