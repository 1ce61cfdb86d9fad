"""A conversation in the terminal."""

import json
import re
import sys
from contextlib import suppress
from typing import Any

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from sidecar_oracle.agents.api import Api
from sidecar_oracle.private.errors import StartupError

# A model's words must not drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def chat_with(api: Api, agent_id: str, variables: dict[str, str]) -> None:
    url = f"{api.url.replace('http', 'ws', 1)}/v1/agents/{agent_id}/chat"
    try:
        with connect(url, additional_headers=api.headers, proxy=None) as socket:
            started = _exchange(socket, {"type": "start", "variables": variables})
            if started["type"] == "error":
                raise StartupError(f"Cannot chat: {started['message']}.")
            is_live = _show_reply(socket, _next(socket))
            while is_live and (text := _typed()) is not None:
                is_live = not text or _show_reply(socket, _exchange(socket, {"type": "text", "text": text}))
    except (OSError, WebSocketException) as error:
        raise StartupError(f"The connection to {api.url} was lost: {error}") from None
    print(f"The call has ended. To see it: sidecar replay {started['id']}", file=sys.stderr)


def _typed() -> str | None:
    try:
        text = input("you> " if sys.stdin.isatty() else "").strip()
    except (EOFError, KeyboardInterrupt):
        return None
    if text and not sys.stdin.isatty():
        print(f"you> {_CONTROL.sub('', text)}")
    return text


def _show_reply(socket: ClientConnection, frame: dict[str, Any]) -> bool:
    """Returns whether the call goes on."""
    if frame["type"] == "error":
        print(f"Not sent: {frame['message']}", file=sys.stderr)
        return True
    print("agent> ", end="")
    while frame["type"] == "say":
        print(_CONTROL.sub("", frame["text"]), end="", flush=True)
        frame = _next(socket)
    print(flush=True)
    if frame["transfer_to"]:
        print(f"(A phone call would now be transferred to {frame['transfer_to']}.)")
    return not frame["hangs_up"]


def _exchange(socket: ClientConnection, frame: dict[str, Any]) -> dict[str, Any]:
    # A server that refuses the socket has said why before closing it.
    with suppress(ConnectionClosed):
        socket.send(json.dumps(frame))
    return _next(socket)


def _next(socket: ClientConnection) -> dict[str, Any]:
    frame: dict[str, Any] = json.loads(socket.recv())
    return frame
