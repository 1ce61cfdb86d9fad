"""An OpenAI-compatible endpoint whose replies come from a script."""

import json
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

from aiohttp import web

Message = dict[str, Any]
Script = Callable[[list[Message]], Message]


@asynccontextmanager
async def scripted_model(listener: socket.socket, script: Script) -> AsyncIterator[None]:
    async def complete(request: web.Request) -> web.Response:
        reply = script((await request.json())["messages"])
        finish_reason = "tool_calls" if "tool_calls" in reply else "stop"
        choice = {"message": {"role": "assistant", **reply}, "finish_reason": finish_reason}
        return web.json_response({"choices": [choice]})

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


def calling(tool: str, **arguments: str) -> Message:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": f"call_{uuid4().hex}", "type": "function", "function": function}]}


def was_held_back(messages: list[Message]) -> bool:
    """Whether this request is the sentence gate's second try."""
    return "the caller has not heard that" in messages[-1]["content"]
