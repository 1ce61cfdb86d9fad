"""Stand-ins for Vapi and Retell on loopback: they send a scripted call's webhooks and take whispers."""

import asyncio
import hmac
import json
import time
from collections.abc import MutableMapping
from datetime import UTC, datetime
from typing import Any
from weakref import WeakValueDictionary

from aiohttp import web

from reducer.events import Role
from sidecar_oracle.demo.call import (
    PAUSE_SECONDS,
    SECONDS_PER_WORD,
    Fields,
    Post,
    ScriptedCall,
    tool_call_id,
)

RETELL_KEY = "the-demo-stand-in"

_WORDS_PER_PARTIAL = 3


class VapiCall(ScriptedCall):
    def __init__(self, number: str, post: Post, vendor_url: str) -> None:
        super().__init__(number)
        self._post = post
        self._control_url = f"{vendor_url}/{self.id}/control"
        self._history: list[Fields] = []

    def take_note(self, text: str) -> None:
        super().take_note(text)
        self._record("system", message=text)

    async def start(self) -> None:
        await self._send("status-update", status="in-progress")

    async def tool(self, name: str, arguments: Fields, result: Fields) -> None:
        """The tool has its own server, so Vapi shows it only in the history."""
        run = tool_call_id()
        function = {"name": name, "arguments": json.dumps(arguments)}
        self._record(
            "tool_calls", message="", toolCalls=[{"id": run, "type": "function", "function": function}]
        )
        await self._run_tool()
        self._record("tool_call_result", toolCallId=run, name=name, result=json.dumps(result))
        await self._send_history()

    async def end(self) -> None:
        reason = "customer-ended-call"
        await self._send("status-update", status="ended", endedReason=reason)
        started = datetime.fromtimestamp(self.began, UTC).isoformat()
        await self._send(
            "end-of-call-report",
            startedAt=started,
            endedReason=reason,
            artifact={"messages": self._history},
            analysis={},
        )

    async def _run_tool(self) -> None:
        self.now += PAUSE_SECONDS

    async def _speak(self, role: Role, words: str, began: float) -> None:
        speaker = "user" if role == "caller" else "bot"
        self._record(speaker, message=words, time=_milliseconds(began), endTime=_milliseconds(self.now))
        await self._transcribe(role, words, "final")
        await self._send_history()

    async def _transcribe(self, role: Role, words: str, kind: str) -> None:
        speaker = "user" if role == "caller" else "assistant"
        await self._send("transcript", role=speaker, transcriptType=kind, transcript=words)

    def _record(self, role: str, **fields: Any) -> None:
        self._history.append({"role": role, "time": _milliseconds(self.now), **fields})

    async def _send_history(self) -> None:
        await self._send("conversation-update", messages=self._history, messagesOpenAIFormatted=[])

    async def _send(self, kind: str, **fields: Any) -> None:
        call = {
            "id": self.id,
            "customer": {"number": self.number},
            "monitor": {"controlUrl": self._control_url},
        }
        message = {"type": kind, "timestamp": _milliseconds(self.now), "call": call, **fields}
        await self._post({"message": message})


class SlowVapiCall(VapiCall):
    """It keeps real time, and its words come a few at once."""

    async def _run_tool(self) -> None:
        await self._send_history()
        await self._wait(3 * PAUSE_SECONDS)

    async def _turn(self, role: Role, words: str) -> None:
        await self._wait(2 * PAUSE_SECONDS)
        began, each = self.now, words.split()
        for count in range(1, len(each), _WORDS_PER_PARTIAL):
            await self._transcribe(role, " ".join(each[:count]), "partial")
            await self._wait(_WORDS_PER_PARTIAL * SECONDS_PER_WORD)
        await self._speak(role, words, began)

    async def _wait(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self.now = time.time()


class RetellCall(ScriptedCall):
    """Each webhook holds the whole transcript so far."""

    def __init__(self, number: str, post: Post) -> None:
        super().__init__(number)
        self._post = post
        self._transcript: list[Fields] = []

    def take_note(self, text: str) -> None:
        super().take_note(text)
        self._transcript.append({"role": "injected", "content": text})

    async def start(self) -> None:
        await self._send("call_started")

    async def tool(self, name: str, arguments: Fields, result: Fields) -> None:
        run = {"tool_call_id": tool_call_id()}
        self._transcript += [
            {"role": "tool_call_invocation", "name": name, "arguments": json.dumps(arguments), **run},
            {"role": "tool_call_result", "content": json.dumps(result), **run},
        ]
        await self._send("transcript_updated")

    async def end(self) -> None:
        await self._send(
            "call_ended", end_timestamp=_milliseconds(self.now), disconnection_reason="user_hangup"
        )

    async def _speak(self, role: Role, words: str, began: float) -> None:
        starts = (began - self.began + SECONDS_PER_WORD * place for place in range(len(words)))
        timed = [
            {"word": word, "start": round(start, 2), "end": round(start + SECONDS_PER_WORD, 2)}
            for word, start in zip(words.split(), starts, strict=False)
        ]
        self._transcript.append(
            {"role": "user" if role == "caller" else role, "content": words, "words": timed}
        )
        await self._send("transcript_updated")

    async def _send(self, event: str, **fields: Any) -> None:
        call = {
            "call_id": self.id,
            "from_number": self.number,
            "start_timestamp": _milliseconds(self.began),
            "transcript_with_tool_calls": self._transcript,
            **fields,
        }
        await self._post({"event": event, "call": call})


def retell_signature(body: bytes, key: str = RETELL_KEY) -> dict[str, str]:
    stamp = str(_milliseconds(time.time()))
    digest = hmac.digest(key.encode(), body + stamp.encode(), "sha256").hex()
    return {"X-Retell-Signature": f"v={stamp},d={digest}"}


class Switchboard:
    """The vendors' controls, which pass each whisper to its call."""

    def __init__(self) -> None:
        self.calls: MutableMapping[str, ScriptedCall] = WeakValueDictionary()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/{call_id}/control", self._vapi),
            web.patch("/v2/update-live-call/{call_id}", self._retell),
        ]

    async def _vapi(self, request: web.Request) -> web.Response:
        return self._pass_on(request, (await request.json())["message"]["content"])

    async def _retell(self, request: web.Request) -> web.Response:
        return self._pass_on(request, (await request.json())["call_control"]["additional_context"])

    def _pass_on(self, request: web.Request, note: str) -> web.Response:
        if (call := self.calls.get(request.match_info["call_id"])) is None:
            raise web.HTTPNotFound
        call.take_note(note)
        return web.json_response({})


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
