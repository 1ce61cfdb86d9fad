"""Scripted Vapi calls, and a stand-in for their control URLs that notes when each whisper comes."""

import asyncio
import json
import random
import socket
import statistics
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from uuid import uuid4

import aiohttp
import msgspec
from aiohttp import web

from rig.servers import AUTHORIZATION

SECRET = "benchmark-secret"


def webhooks(call_id: str, control_url: str) -> Iterator[tuple[bytes, bool]]:
    """One call's bodies without end, each with whether it reports a failed tool. The history grows."""
    call = {"id": call_id, "type": "inboundPhoneCall", "monitor": {"controlUrl": f"{control_url}/{call_id}"}}
    history: list[dict[str, Any]] = []
    clock = count(round(time.time() * 1000), 1000)

    def body(kind: str, *, fails: bool = False, **fields: Any) -> tuple[bytes, bool]:
        message = {"type": kind, "timestamp": next(clock), "call": call, **fields}
        return msgspec.json.encode({"message": message}), fails

    def spoken(role: str, listed_as: str, words: str) -> Iterator[tuple[bytes, bool]]:
        began = next(clock)
        yield body("transcript", role=role, transcriptType="partial", transcript=words[: len(words) // 2])
        yield body("transcript", role=role, transcriptType="final", transcript=words)
        history.append({"role": listed_as, "message": words, "time": began, "endTime": next(clock)})

    yield body("status-update", status="in-progress")
    for number in count():
        fails, tool = number % 2 == 0, f"call_{number}"
        function = {
            "name": "book_appointment",
            "arguments": json.dumps({"service": "cleaning", "slot": number}),
        }
        result = {"ok": False, "error": "calendar unavailable"} if fails else {"ok": True, "reference": tool}
        yield from spoken("user", "user", "Could you book me a cleaning on Thursday afternoon, please?")
        history.append(
            {"role": "tool_calls", "toolCalls": [{"id": tool, "function": function}], "time": next(clock)}
        )
        history.append(
            {
                "role": "tool_call_result",
                "toolCallId": tool,
                "result": json.dumps(result),
                "time": next(clock),
            }
        )
        yield body("conversation-update", fails=fails, messages=history)
        reply = (
            "I'm sorry, I couldn't book that just now." if fails else "You're booked for Thursday afternoon."
        )
        yield from spoken("assistant", "bot", reply)
        yield body("conversation-update", messages=history)


@dataclass
class Timings:
    """In milliseconds. `whispers` runs from sending a failed tool's webhook to the whisper's arrival."""

    webhooks: list[float] = field(default_factory=list)
    whispers: list[float] = field(default_factory=list)
    failures_sent: int = 0
    refused: int = 0


def percentile(values: list[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def streamed_chunk(delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
    """One event of a chat completion's stream."""
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice]}
    return b"data: " + msgspec.json.encode(chunk) + b"\n\n"


async def create_agent(url: str, **fields: Any) -> dict[str, Any]:
    async with aiohttp.ClientSession(headers=AUTHORIZATION, raise_for_status=True) as session:
        response = await session.post(f"{url}/v1/agents", json={"name": "Load", "provider": "vapi", **fields})
        agent: dict[str, Any] = await response.json()
        return agent


@asynccontextmanager
async def serving(app: web.Application) -> AsyncIterator[str]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        await web.SockSite(runner, listener).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            await runner.cleanup()


async def live_calls(
    webhook_url: str, calls: int, seconds: int, headers: dict[str, str] | None = None
) -> Timings:
    """Each call sends one webhook a second, at a moment of its own. They begin within six seconds."""
    timings = Timings()
    failed_at: dict[str, float] = {}

    async def control(request: web.Request) -> web.Response:
        arrived = time.perf_counter()
        if "failed." in (await request.json())["message"]["content"]:
            timings.whispers.append(1000 * (arrived - failed_at.pop(request.match_info["call_id"])))
        return web.Response()

    async def one_call(session: aiohttp.ClientSession, control_url: str, start: float) -> None:
        call_id = str(uuid4())
        for second, (body, fails) in zip(range(seconds), webhooks(call_id, control_url), strict=False):
            await asyncio.sleep(start + second - time.perf_counter())
            sent = time.perf_counter()
            if fails:
                failed_at[call_id] = sent
                timings.failures_sent += 1
            async with session.post(webhook_url, data=body) as response:
                timings.refused += response.status != 200
            timings.webhooks.append(1000 * (time.perf_counter() - sent))

    app = web.Application()
    app.router.add_post("/{call_id}", control)
    connector = aiohttp.TCPConnector(limit=0)
    async with (
        serving(app) as control_url,
        aiohttp.ClientSession(connector=connector, headers=headers) as session,
    ):
        now, chance = time.perf_counter(), random.Random(0)
        await asyncio.gather(
            *(one_call(session, control_url, now + chance.uniform(0, 6)) for _ in range(calls))
        )
    return timings
