"""An OpenAI-compatible endpoint whose replies come from scripts, each under a path of its own."""

import json
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from aiohttp import web

from sidecar_oracle.serving import address_of

# The console labels whatever a model of this name says.
MODEL = "scripted"
MADE_UP_PRICE = f'"{MODEL}" = {{ input = 2.0, output = 8.0 }}\n'

Message = dict[str, Any]


class Question(NamedTuple):
    messages: list[Message]
    tools: frozenset[str]

    @property
    def instructions(self) -> str:
        return str(self.messages[0]["content"])

    @property
    def data(self) -> Any:
        """What a supervisor's model is shown of a call."""
        return json.loads(next(each["content"] for each in self.messages if each["role"] == "user"))

    @property
    def was_held_back(self) -> bool:
        """Whether this is the sentence gate's second try."""
        return "the caller has not heard that" in self.messages[-1]["content"]


Script = Callable[[Question], Message]


@asynccontextmanager
async def serving(listener: socket.socket, routes: list[web.RouteDef]) -> AsyncIterator[str]:
    """Gives the address."""
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield address_of(listener)
    finally:
        await runner.cleanup()


def model_routes(scripts: Mapping[str, Script]) -> list[web.RouteDef]:
    def route(name: str, script: Script) -> web.RouteDef:
        async def complete(request: web.Request) -> web.Response:
            body = await request.json()
            tools = frozenset(tool["function"]["name"] for tool in body.get("tools") or ())
            reply = script(Question(body["messages"], tools))
            finish_reason = "tool_calls" if "tool_calls" in reply else "stop"
            choice = {"message": {"role": "assistant", **reply}, "finish_reason": finish_reason}
            return web.json_response({"choices": [choice]})

        return web.post(f"/{name}/chat/completions", complete)

    return [route(name, script) for name, script in scripts.items()]


def saying(words: str) -> Message:
    return {"content": words}


def answering(**fields: Any) -> Message:
    return saying(json.dumps(fields))


def calling(tool: str, **arguments: str) -> Message:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": f"call_{uuid4().hex}", "type": "function", "function": function}]}
