"""The time that a proxy adds before the first token, at turn 200 of a running call.

    uv run python benchmarks/proxy_latency.py [--calls 10] [--litellm PATH/bin/litellm]

Each scripted call is played from its first turn, and its last 20 turns are timed. Every request goes in turn
straight to a loopback stand-in for a model, through Sidecar Oracle with and without a memory cap, and through
LiteLLM's proxy if its command is given. "Added" is a route's time less the direct time of the same request.
The exit status is 1 if the capped route misses the target.
"""

import argparse
import asyncio
import gc
import os
import random
import secrets
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import msgspec
import psutil
import uvloop
from aiohttp import web
from rig import servers
from rig.traffic import create_agent, percentile, serving, streamed_chunk

from sidecar_oracle.private.tether import Tethered

TIMED_TURNS = 20
CLIENT_KEY = f"sk-{secrets.token_hex(32)}"
DIRECT, CAPPED = "baseline: direct", "Sidecar Oracle, max_tokens 600"
SYSTEM = {
    "role": "system",
    "content": "You are the receptionist of a dental clinic. Be brief and kind. " * 40,
}
TOOLS = [{"type": "function", "function": {"name": "check_availability", "parameters": {"type": "object"}}}]
TOPICS = ["parking", "whitening", "my insurance", "the hygienist", "a crown", "the waiting list", "x-rays"]
PEOPLE = ["my daughter", "my husband", "a neighbour", "my mother", "a colleague"]

Message = dict[str, Any]


def requests(turns: int, seed: int) -> Iterator[tuple[int, list[Message], str]]:
    """Each request of a call: its turn, its messages and the model's reply. One turn in ten has a tool."""
    chance, messages = random.Random(seed), [SYSTEM]
    for turn in range(1, turns + 1):
        topic, person, day = chance.choice(TOPICS), chance.choice(PEOPLE), chance.randrange(1, 29)
        asked = f"I was talking to {person} about {topic} on day {day}. Can you tell me how that works here?"
        messages.append({"role": "user", "content": asked})
        if turn % 10 == 5:
            function = {"name": "check_availability", "arguments": f'{{"day": {day}}}'}
            call = {"id": f"call_{turn}", "type": "function", "function": function}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": '{"slots": ["10:00"]}'})
        reply = f"Of course. For {topic} we usually allow {chance.randrange(10, 60)} minutes. Anything else?"
        yield turn, messages, reply
        messages.append({"role": "assistant", "content": reply})


class Model:
    """The stand-in. It sends the first word of `reply` at once, and the rest a moment later."""

    def __init__(self) -> None:
        self.reply = ""
        self.bytes_received = 0

    async def answer(self, request: web.Request) -> web.StreamResponse:
        self.bytes_received = len(await request.read())
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        first, _, rest = self.reply.partition(" ")
        await response.write(streamed_chunk({"role": "assistant", "content": first}))
        await asyncio.sleep(0.005)
        await response.write_eof(
            streamed_chunk({"content": f" {rest}"}) + streamed_chunk({}, "stop") + b"data: [DONE]\n\n"
        )
        return response


async def first_token_ms(session: aiohttp.ClientSession, url: str, call_id: str, body: bytes) -> float:
    headers = {
        "Content-Type": "application/json",
        "Authorization": f"Bearer {CLIENT_KEY}",
        "X-Call-Id": call_id,
    }
    began = time.perf_counter()
    async with session.post(f"{url}/chat/completions", data=body, headers=headers) as response:
        while b'"Of"' not in (line := await response.content.readline()):
            assert line, f"{url} sent no token"
        elapsed = 1000 * (time.perf_counter() - began)
        await response.read()
    return elapsed


@contextmanager
def litellm(command: Path | None, upstream: str) -> Iterator[dict[str, str]]:
    if command is None:
        yield {}
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    model = {"model_name": "m", "litellm_params": {"model": "openai/m", "api_base": upstream, "api_key": "-"}}
    environment = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": CLIENT_KEY}
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "config.yaml"), Path(folder, "output.log")
        config.write_bytes(msgspec.json.encode({"model_list": [model]}))
        arguments = [str(command), "--config", str(config), "--host", "127.0.0.1", "--port", str(port)]
        with Tethered([*arguments, "--telemetry", "False"], env=environment, log=log) as process:
            while process.running:
                time.sleep(0.5)
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
            else:
                raise SystemExit(log.read_text())
            yield {"LiteLLM proxy": f"http://127.0.0.1:{port}"}


async def measure(sidecar: servers.Running, options: argparse.Namespace) -> bool:
    model, app = Model(), web.Application()
    app.router.add_post("/chat/completions", model.answer)
    async with serving(app) as upstream, AsyncExitStack() as stack:
        others = stack.enter_context(litellm(options.litellm, upstream))
        session = await stack.enter_async_context(aiohttp.ClientSession(raise_for_status=True))
        routes = {DIRECT: upstream}
        for name, memory in ((CAPPED, {"max_tokens": 600}), ("Sidecar Oracle, whole history", {})):
            agent = await create_agent(sidecar.url, upstream={"base_url": upstream}, memory=memory)
            routes[name] = agent["llm_url"]
        ours, routes = list(routes.values())[1:], routes | others
        await asyncio.sleep(options.settle)
        times: dict[str, list[float]] = {name: [] for name in routes}
        sizes = {}
        for number in range(options.calls):
            call_id = f"call-{number}"
            for turn, messages, model.reply in requests(options.turns, number):
                body = msgspec.json.encode(
                    {"model": "m", "messages": messages, "tools": TOOLS, "stream": True}
                )
                is_timed = turn > options.turns - TIMED_TURNS
                for name, url in routes.items():
                    # The routes that keep nothing between requests need only warming up.
                    if is_timed or url in ours or turn <= 3:
                        elapsed = await first_token_ms(session, url, call_id, body)
                        sizes[name] = model.bytes_received
                    if is_timed:
                        times[name].append(elapsed)
                        await asyncio.sleep(
                            0.03
                        )  # As in a call, the last reply is logged by the next request.
            matching = await last_matching(session, sidecar.url, ours[0].split("/")[-2])
            for url in ours:
                await session.post(f"{url}/end", params={"call_id": call_id})

    print(
        f"{len(times[DIRECT])} requests a route, turns {options.turns - TIMED_TURNS + 1} to {options.turns}"
    )
    print(f"{'ms to first token':<32}{'p50':>7}{'p99':>7}{'added p50':>11}{'added p99':>11}{'KB sent':>9}")
    added = {name: [a - b for a, b in zip(times[name], times[DIRECT], strict=True)] for name in routes}
    for name in routes:
        whole, extra = ([percentile(each[name], rank) for rank in (50, 99)] for each in (times, added))
        figures = f"{whole[0]:>7.1f}{whole[1]:>7.1f}{extra[0]:>11.1f}{extra[1]:>11.1f}"
        print(f"{name:<32}{figures}{sizes[name] / 1000:>9.1f}")
    megabytes = psutil.Process(sidecar.pid).memory_info().rss / 2**20
    print(f"Memory's matching: {matching}. API node: {megabytes:.0f} MB")
    return percentile(added[CAPPED], 50) <= 10 and percentile(added[CAPPED], 99) <= 30


async def last_matching(session: aiohttp.ClientSession, url: str, agent_id: str) -> str:
    """Whether the newest call's last prompt was built with the embedding model."""

    async def get(path: str, **query: str) -> Any:
        return await (await session.get(url + path, params=query, headers=servers.AUTHORIZATION)).json()

    call, page = (await get("/v1/calls", agent=agent_id))["data"][0], {"next_cursor": "0"}
    matching = "none: no prompt was logged"
    while page["next_cursor"] is not None:
        page = await get(f"/v1/calls/{call['id']}/events", cursor=page["next_cursor"], limit="1000")
        for event in page["data"]:
            if event["type"] == "prompt.sent":
                matching = event["data"]["record"].get("matching", "unused")
    return matching


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--settle", type=float, default=8, help="seconds for the embedding model to load")
    parser.add_argument("--embedding-model", help="as SIDECAR_EMBEDDING_MODEL")
    parser.add_argument("--litellm", type=Path, help="the litellm command, in an environment of its own")
    options = parser.parse_args()
    gc.freeze()
    with servers.sidecar(embedding_model=options.embedding_model or "") as sidecar:
        return 0 if uvloop.run(measure(sidecar, options)) else 1


if __name__ == "__main__":
    sys.exit(main())
