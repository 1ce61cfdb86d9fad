"""A stand-in for Vapi on loopback: it sends a scripted call's webhooks and takes whispers."""

import json
import socket
import time
from typing import Any, Self
from uuid import uuid4

import aiohttp
from aiohttp import web

from sidecar_oracle.serving import address_of

_SECONDS_PER_WORD = 0.3
_PAUSE_SECONDS = 0.7


class ScriptedCall:
    """Its clock is the script's, so a call of a minute plays in a moment."""

    def __init__(self, session: aiohttp.ClientSession, webhook_url: str, vendor_url: str) -> None:
        self.id = str(uuid4())
        self.notes: list[str] = []
        self._session = session
        self._webhook_url = webhook_url
        self._control_url = f"{vendor_url}/{self.id}/control"
        self._now = time.time()
        self._history: list[dict[str, Any]] = []

    def take_note(self, text: str) -> None:
        self.notes.append(text)
        self._record("system", message=text)

    async def start(self) -> None:
        await self._send("status-update", status="in-progress")

    async def caller(self, words: str) -> None:
        await self._speak("user", "user", words)

    async def agent(self, words: str) -> None:
        await self._speak("assistant", "bot", words)

    async def tool(self, name: str, arguments: dict[str, Any], result: dict[str, Any]) -> None:
        """The tool has its own server, so Vapi shows it only in the history."""
        call_id = f"call_{uuid4().hex[:8]}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        self._record(
            "tool_calls", message="", toolCalls=[{"id": call_id, "type": "function", "function": function}]
        )
        self._now += _PAUSE_SECONDS
        self._record("tool_call_result", toolCallId=call_id, name=name, result=json.dumps(result))
        await self._send("conversation-update", messages=self._history, messagesOpenAIFormatted=[])

    async def end(self) -> None:
        reason = "customer-ended-call"
        await self._send("status-update", status="ended", endedReason=reason)
        await self._send(
            "end-of-call-report", endedReason=reason, artifact={"messages": self._history}, analysis={}
        )

    async def _speak(self, role: str, role_in_history: str, words: str) -> None:
        self._now += _PAUSE_SECONDS
        ends = self._now + _SECONDS_PER_WORD * len(words.split())
        self._record(role_in_history, message=words, endTime=round(ends * 1000))
        self._now = ends
        await self._send("transcript", role=role, transcriptType="final", transcript=words)
        await self._send("conversation-update", messages=self._history, messagesOpenAIFormatted=[])

    def _record(self, role: str, **fields: Any) -> None:
        self._history.append({"role": role, "time": round(self._now * 1000), **fields})

    async def _send(self, kind: str, **fields: Any) -> None:
        call = {"id": self.id, "monitor": {"controlUrl": self._control_url}}
        message = {"type": kind, "timestamp": round(self._now * 1000), "call": call, **fields}
        async with self._session.post(self._webhook_url, json={"message": message}) as response:
            response.raise_for_status()


class VapiStandIn:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._calls: dict[str, ScriptedCall] = {}
        self._session = aiohttp.ClientSession()
        app = web.Application()
        app.router.add_post("/{call_id}/control", self._control)
        self._runner = web.AppRunner(app, access_log=None)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()
        await self._runner.cleanup()

    def call(self, webhook_url: str) -> ScriptedCall:
        call = ScriptedCall(self._session, webhook_url, address_of(self._listener))
        self._calls[call.id] = call
        return call

    async def _control(self, request: web.Request) -> web.Response:
        body = await request.json()
        self._calls[request.match_info["call_id"]].take_note(body["message"]["content"])
        return web.json_response({})
