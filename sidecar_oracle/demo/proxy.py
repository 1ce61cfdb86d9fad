"""A call through the LLM proxy. The model is scripted: it claims success until it is stopped in the act."""

import json
import socket
from typing import Any
from uuid import uuid4

import aiohttp
from aiohttp import web

from sidecar_oracle.serving import address_of

TITLE = "Through the proxy, a scripted model's false claim is held back before the caller hears it"

_BOOKING = {"name": "book_appointment", "arguments": json.dumps({"day": "Thursday"})}
_RESULT = {"ok": False, "error": "calendar unavailable"}


async def play(api: aiohttp.ClientSession, listener: socket.socket) -> str:
    """Plays the call to its end, and returns its agent's id. The guard must allow the listener's address."""
    app = web.Application()
    app.router.add_post("/chat/completions", _scripted_model)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        fields = {
            "name": TITLE,
            "provider": "generic",
            "upstream": {"base_url": address_of(listener), "model": "scripted"},
            "proxy": {"sentence_gate": True},
            "oracle": {"enabled": False},
        }
        agent = await (await api.post("/v1/agents", json=fields)).json()
        await _call(agent["llm_url"])
    finally:
        await runner.cleanup()
    return str(agent["id"])


async def _call(llm_url: str) -> None:
    messages: list[Any] = [{"role": "user", "content": "Could you book me a cleaning on Thursday?"}]
    async with aiohttp.ClientSession(headers={"X-Call-Id": str(uuid4())}, raise_for_status=True) as client:

        async def ask() -> Any:
            response = await client.post(f"{llm_url}/chat/completions", json={"messages": messages})
            messages.append((await response.json())["choices"][0]["message"])
            return messages[-1]

        [tool_call] = (await ask())["tool_calls"]
        messages.append({"role": "tool", "tool_call_id": tool_call["id"], "content": json.dumps(_RESULT)})
        await ask()
        await client.post(f"{llm_url}/end")


async def _scripted_model(request: web.Request) -> web.Response:
    messages = (await request.json())["messages"]
    reply: dict[str, Any]
    if not any(message["role"] == "tool" for message in messages):
        reply = {"tool_calls": [{"id": "call_1", "type": "function", "function": _BOOKING}]}
    elif "the caller has not heard that" in messages[-1]["content"]:
        reply = {"content": "I'm sorry, I couldn't book that. May I take your number and call you back?"}
    else:
        reply = {"content": "Thanks for waiting. You're booked for Thursday."}
    finish_reason = "tool_calls" if "tool_calls" in reply else "stop"
    choice = {"message": {"role": "assistant", **reply}, "finish_reason": finish_reason}
    return web.json_response({"choices": [choice]})
