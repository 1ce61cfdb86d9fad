"""Writing to a socket whose peer may have gone. Its reader is the one to notice that."""

from contextlib import suppress
from typing import Any

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect


async def send_frame(socket: WebSocket, frame: Any) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_text(msgspec.json.encode(frame).decode())


async def close_socket(socket: WebSocket, code: int = 1000, reason: str | None = None) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close(code, reason)
