"""A node that has been told to stop: it says that it is not ready, and goes on answering for a while."""

import asyncio
import logging
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from control_plane.web.problems import problem

logger = logging.getLogger(__name__)

# Their clients reconnect, to another node, and lose nothing. Any other socket carries a conversation.
_MOVABLE = ("/v1/streams/", "/console/")


class Drain:
    """Wraps the application, to know what it has in hand."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._in_hand: set[asyncio.Task[Any]] = set()
        self._has_begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if self._has_begun and scope["type"] == "http":
            send = _closing(send)
            if scope["path"] == "/readyz":
                app = problem(503, "this node is stopping")
        if scope["path"].startswith(_MOVABLE) or (task := asyncio.current_task()) is None:
            await app(scope, receive, send)
            return
        self._in_hand.add(task)
        try:
            await app(scope, receive, send)
        finally:
            self._in_hand.discard(task)

    async def run(self, *, notice: float, patience: float) -> None:
        """Give a load balancer `notice` seconds to turn away. Then wait for what is in hand at that time."""
        self._has_begun = True
        await asyncio.sleep(notice)
        if self._in_hand:
            logger.info("stopping once %d requests and conversations are done", len(self._in_hand))
            await asyncio.wait(self._in_hand, timeout=patience)


def _closing(send: Send) -> Send:
    """A connection that is kept would be closed later under the client's next request."""

    async def send_and_close(message: Message) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), (b"connection", b"close")]}
        await send(message)

    return send_and_close
