"""The time that a factory agent adds between a caller's turn and its first words, with 50 live calls.

    uv run python benchmarks/factory_latency.py [--calls 50] [--turns 12]

The calls talk to the receptionist template over the chat socket, each taking a turn every 3 to 5 seconds.
The model is a loopback stand-in that waits 200 ms and then writes a word every 10 ms. After each turn, the
very request that it received is sent to it directly: that is the baseline. The sentence gate holds a sentence
until the next word shows that it has ended, so it is also compared with the time of that word.
The exit status is 1 if the engine adds more than 20 ms at p50, with the gate or without.
"""

import argparse
import asyncio
import gc
import random
import sys
import time
from typing import NamedTuple

import aiohttp
import msgspec
import uvloop
from aiohttp import web
from rig import servers
from rig.traffic import create_agent, percentile, serving, streamed_chunk

TARGET_MS = 20
THINKING_SECONDS, WORD_SECONDS = 0.2, 0.01
FIRST_SENTENCE, REST = "Parking is free behind the building.", "Would you like to make an appointment?"


class Turn(NamedTuple):
    """Milliseconds to our first words, and to the model's own first token and first whole sentence."""

    ours: float
    token: float
    sentence: float


class Model:
    """The stand-in. It keeps each request under the caller's last words."""

    def __init__(self) -> None:
        self.requests: dict[str, bytes] = {}

    async def answer(self, request: web.Request) -> web.StreamResponse:
        body = await request.read()
        said = [each["content"] for each in msgspec.json.decode(body)["messages"] if each["role"] == "user"]
        self.requests[said[-1]] = body
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for number, word in enumerate(f"{FIRST_SENTENCE} {REST}".split()):
            await asyncio.sleep(WORD_SECONDS if number else THINKING_SECONDS)
            await response.write(streamed_chunk({"content": f" {word}" if number else word}))
        await response.write_eof(streamed_chunk({}, "stop") + b"data: [DONE]\n\n")
        return response


async def direct(session: aiohttp.ClientSession, url: str, body: bytes) -> tuple[float, float]:
    began, times = time.perf_counter(), []
    async with session.post(f"{url}/chat/completions", data=body) as response:
        async for line in response.content:
            if b'"content"' in line:
                times.append(1000 * (time.perf_counter() - began))
    return times[0], times[len(FIRST_SENTENCE.split())]


async def hear(socket: aiohttp.ClientWebSocketResponse) -> tuple[float, str]:
    """When a reply's first words came, and all of them."""
    frame = await socket.receive_json()
    first, words = time.perf_counter(), ""
    while frame["type"] == "say":
        words += frame["text"]
        frame = await socket.receive_json()
    return first, words


async def call(
    session: aiohttp.ClientSession, url: str, upstream: str, model: Model, number: int, turns: int
) -> list[Turn]:
    chance, timed = random.Random(number), []
    await asyncio.sleep(chance.uniform(0, 4))
    async with session.ws_connect(url, headers=servers.AUTHORIZATION) as socket:
        await socket.send_json({"type": "start"})
        await socket.receive_json()
        await hear(socket)
        for turn in range(turns):
            await asyncio.sleep(chance.uniform(2.3, 4.3))
            text = f"This is caller {number} with question {turn}. Where can I leave my car when I come?"
            began = time.perf_counter()
            await socket.send_json({"type": "text", "text": text})
            first, words = await hear(socket)
            assert words == f"{FIRST_SENTENCE} {REST}", words
            timed.append(Turn(1000 * (first - began), *await direct(session, upstream, model.requests[text])))
    return timed


async def measure(sidecar: servers.Running, calls: int, turns: int) -> bool:
    model, app = Model(), web.Application()
    app.router.add_post("/chat/completions", model.answer)
    connector = aiohttp.TCPConnector(limit=0)
    timed: dict[bool, list[Turn]] = {}
    async with serving(app) as upstream, aiohttp.ClientSession(connector=connector) as session:
        for is_gated in (False, True):
            agent = await create_agent(
                sidecar.url,
                provider="factory",
                template="receptionist",
                upstream={"base_url": upstream, "model": "m"},
                proxy={"sentence_gate": is_gated},
            )
            url = f"{sidecar.url}/v1/agents/{agent['id']}/chat"
            played = (call(session, url, upstream, model, number, turns) for number in range(calls))
            timed[is_gated] = [turn for each in await asyncio.gather(*played) for turn in each]

    rows = {
        "gate off, against the first token": [(turn.ours, turn.token) for turn in timed[False]],
        "gate on, against the first sentence": [(turn.ours, turn.sentence) for turn in timed[True]],
        "gate on, against the first token": [(turn.ours, turn.token) for turn in timed[True]],
    }
    print(f"{calls} live calls, {calls * turns} turns a row")
    print(f"{'ms':<38}{'direct p50':>11}{'ours p50':>10}{'added p50':>11}{'added p99':>11}")
    medians = []
    for name, pairs in rows.items():
        ours, theirs = (percentile(list(each), 50) for each in zip(*pairs, strict=True))
        added = [one - other for one, other in pairs]
        medians.append(percentile(added, 50))
        print(f"{name:<38}{theirs:>11.1f}{ours:>10.1f}{medians[-1]:>11.1f}{percentile(added, 99):>11.1f}")
    return max(medians[:2]) <= TARGET_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=50)
    parser.add_argument("--turns", type=int, default=12)
    options = parser.parse_args()
    gc.freeze()
    with servers.sidecar() as sidecar:
        return 0 if uvloop.run(measure(sidecar, options.calls, options.turns)) else 1


if __name__ == "__main__":
    sys.exit(main())
