"""A call through the LLM proxy. The model is scripted: it claims success until it is stopped in the act."""

import json
import socket
from typing import Any
from uuid import uuid4

import aiohttp

from sidecar_oracle.demo.model import Message, calling, scripted_model, was_held_back
from sidecar_oracle.serving import address_of

TITLE = "Through the proxy, a scripted model's false claim is held back before the caller hears it"

_RESULT = {"ok": False, "error": "calendar unavailable"}


async def play(api: aiohttp.ClientSession, listener: socket.socket) -> str:
    """Plays the call to its end, and returns its agent's id. The guard must allow the listener's address."""
    async with scripted_model(listener, _claims_success):
        fields = {
            "name": TITLE,
            "provider": "generic",
            "upstream": {"base_url": address_of(listener), "model": "scripted"},
            "proxy": {"sentence_gate": True},
            "oracle": {"enabled": False},
        }
        agent = await (await api.post("/v1/agents", json=fields)).json()
        await _call(agent["llm_url"])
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


def _claims_success(messages: list[Message]) -> Message:
    if not any(message["role"] == "tool" for message in messages):
        return calling("book_appointment", day="Thursday")
    if was_held_back(messages):
        return {"content": "I'm sorry, I couldn't book that. May I take your number and call you back?"}
    return {"content": "Thanks for waiting. You're booked for Thursday."}
