"""A tee for the socket that the host holds to its vendor. The host's own code does not change."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from sidecar_client._guard import harmless
from sidecar_client.link import Link

# Where the OpenAI, Deepgram and Gemini SDKs keep their socket.
_INNER_SOCKETS = ("_connection", "_websocket", "_ws")
_TOOL_RESULT = '"function_call_output"'


def tee(socket: object, stream_url: str, call_id: str, *, wait: float = 0.0) -> Link:
    """Copy the socket's frames to the server, and send whispers on it. Closing the socket ends the call.

    On OpenAI-style protocols, sending a tool's result waits at most `wait` seconds for its whisper, which
    then goes ahead of the `response.create` that follows.
    """
    link = Link(stream_url, call_id)
    _tap(socket, link, wait, link.close)
    if link.on_whisper is None:
        link.close()
    return link


def tee_into(link: Link, socket: object, *, wait: float = 0.0) -> None:
    """`tee`, for a call that outlasts its socket. Whispers go to the newest; you close the link."""
    _tap(socket, link, wait, lambda: None)


@harmless
def _tap(socket: Any, link: Link, wait: float, on_close: Callable[[], None]) -> None:
    socket = next(
        (inner for name in _INNER_SOCKETS if hasattr(inner := getattr(socket, name, None), "recv")), socket
    )
    is_aiohttp = hasattr(socket, "send_str")
    send_name, receive_name = ("send_str", "receive") if is_aiohttp else ("send", "recv")
    send, receive, close = (getattr(socket, name) for name in (send_name, receive_name, "close"))

    def copy_received(frame: Any) -> None:
        data = getattr(frame, "data", None) if is_aiohttp else frame
        if isinstance(data, str | bytes):
            link.received(data)

    def copy_sent(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """Whether to wait for a whisper."""
        frame = next(iter(args or kwargs.values()), None)
        settle = wait > 0 and isinstance(frame, str) and _TOOL_RESULT in frame
        if isinstance(frame, str | bytes | dict):
            link.sent(frame, settle=settle)
        return settle

    def failed(error: Exception) -> None:
        if "Closed" in type(error).__name__:
            on_close()

    # A frame is copied before it is sent, or the vendor's answer could be copied ahead of it.
    def tapped_send(*args: Any, **kwargs: Any) -> Any:
        settle = copy_sent(args, kwargs)
        outcome = send(*args, **kwargs)
        if settle:
            link.settle(wait)
        return outcome

    async def tapped_asend(*args: Any, **kwargs: Any) -> Any:
        settle = copy_sent(args, kwargs)
        outcome = await send(*args, **kwargs)
        if settle:
            await link.asettle(wait)
        return outcome

    def tapped_receive(*args: Any, **kwargs: Any) -> Any:
        try:
            frame = receive(*args, **kwargs)
        except Exception as error:
            failed(error)
            raise
        copy_received(frame)
        return frame

    async def tapped_areceive(*args: Any, **kwargs: Any) -> Any:
        try:
            frame = await receive(*args, **kwargs)
        except Exception as error:
            failed(error)
            raise
        copy_received(frame)
        return frame

    def tapped_close(*args: Any, **kwargs: Any) -> Any:
        on_close()
        return close(*args, **kwargs)

    is_async = inspect.iscoroutinefunction(receive)
    setattr(socket, send_name, wraps(send)(tapped_asend if is_async else tapped_send))
    setattr(socket, receive_name, wraps(receive)(tapped_areceive if is_async else tapped_receive))
    socket.close = wraps(close)(tapped_close)
    link.on_whisper = lambda whisper: send(json.dumps(whisper.message))
