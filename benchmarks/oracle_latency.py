"""What the oracle costs a call, with a scripted model behind the real SDK.

    uv run python benchmarks/oracle_latency.py [--calls 100] [--seconds 24] [--model-ms 300]

1. Webhook latency with the model stalled, beside that of the same load on an agent with no oracle.
2. From sending a turn to its whisper's arrival, less the model's own time. That includes storing the turn,
   so it is an upper bound. The baseline is the same span for a reflex, which needs no worker and no model.
3. Model calls for each finished caller turn or tool result, beside what a run on each report would make.

`sidecar serve`, the load and the stand-ins share this machine. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import gc
import json
import random
import re
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import aiohttp
import uvloop
from aiohttp import web
from rig import servers
from rig.traffic import create_agent, live_calls, percentile, serving, webhooks

MOST_SLOWDOWN = 1.2
MOST_ADDED_MS = 50
TURN_SECONDS = 4
OPEN_GATE = {"cooldown_seconds": 0, "max_per_call": 50}
NO_TIMERS = {"disabled": ["dead_air"]}


@dataclass
class ScriptedModel:
    """Advises on the last topic in its prompt. `held` is how long it kept each request, in seconds."""

    seconds: float = 0.0
    requests: int = 0
    held: dict[str, float] = field(default_factory=dict)

    async def complete(self, request: web.Request) -> web.Response:
        began = time.perf_counter()
        self.requests += 1
        topics = re.findall(r"topic[a-z]+", (await request.json())["messages"][-1]["content"])
        directive = (
            {"kind": "clarify", "text": f"Ask about {topics[-1]}.", "confidence": 1} if topics else None
        )
        await asyncio.sleep(self.seconds)
        message = {"role": "assistant", "content": json.dumps({"belief": {}, "directive": directive})}
        usage = {"prompt_tokens": 900, "completion_tokens": 40}
        self.held[topics[-1] if topics else ""] = time.perf_counter() - began
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


@asynccontextmanager
async def deployment(model: ScriptedModel) -> AsyncIterator[str]:
    app = web.Application()
    app.router.add_post("/chat/completions", model.complete)
    async with serving(app) as model_url:
        with servers.sidecar(oracle_model="scripted", model_base_url=model_url) as sidecar:
            warming = await create_agent(sidecar.url, reflexes=NO_TIMERS)
            while not model.requests:
                await live_calls(warming["webhook_url"], 20, 3)
            await asyncio.sleep(1)
            yield sidecar.url


async def added_delays(url: str, model: ScriptedModel, calls: int, seconds: int) -> bool:
    agent = await create_agent(url, provider="generic", oracle=OPEN_GATE, reflexes=NO_TIMERS)
    sent: dict[str, float] = {}
    arrived: dict[str, float] = {}

    async def control(request: web.Request) -> web.Response:
        now, topic = time.perf_counter(), re.search(r"topic[a-z]+", await request.text())
        arrived[topic[0] if topic else ""] = now
        return web.Response()

    async def one_call(
        session: aiohttp.ClientSession, hook: str, to: str, names: list[str], start: float
    ) -> None:
        for turn, topic in enumerate(names):
            await asyncio.sleep(start + TURN_SECONDS * turn - time.perf_counter())
            events: list[dict[str, Any]] = [{"type": "speech", "role": "caller", "text": f"It is {topic}."}]
            if hook != agent["webhook_url"]:
                events.append(
                    {"type": "tool.returned", "tool_call_id": topic, "name": topic, "status": "error"}
                )
            sent[topic] = time.perf_counter()
            body = {"call_id": names[0], "control_url": to, "events": events}
            async with session.post(hook, json=body) as response:
                await response.read()

    app = web.Application()
    app.router.add_post("/", control)
    reflexive = await create_agent(url, provider="generic", oracle={"enabled": False}, reflexes=NO_TIMERS)
    chance, added = random.Random(0), []
    async with serving(app) as to, aiohttp.ClientSession(raise_for_status=True) as session:
        for name, each in (("baseline: a reflex", reflexive), ("oracle", agent)):
            sent.clear()
            now = time.perf_counter()
            async with asyncio.TaskGroup() as group:
                for _ in range(calls):
                    names = [_topic(chance) for _ in range(seconds // TURN_SECONDS)]
                    start = now + chance.uniform(0, TURN_SECONDS)
                    group.create_task(one_call(session, each["webhook_url"], to, names, start))
            await asyncio.sleep(model.seconds + 2)
            added = [
                1000 * (arrived[topic] - at - model.held.get(topic, 0))
                for topic, at in sent.items()
                if topic in arrived
            ]
            show(name, added, f"{len(added)}/{len(sent)} whispers")
    return len(added) == len(sent) and percentile(added, 99) <= MOST_ADDED_MS


def _topic(chance: random.Random) -> str:
    return "topic" + "".join(chance.choices("bcdfghjklm", k=10))


async def calls_per_cue(url: str, model: ScriptedModel, calls: int, seconds: int) -> bool:
    """Vapi reports each turn live, and again in every later copy of its history."""
    cues = reports = 0
    for body, _ in islice(webhooks("", ""), seconds):
        message = json.loads(body)["message"]
        is_turn = (message.get("role"), message.get("transcriptType")) == ("user", "final")
        history = [item["role"] for item in message.get("messages", [])]
        cues += calls * (is_turn + (history[-1:] == ["tool_call_result"]))
        reports += calls * (is_turn + 2 * (history[-1:] == ["tool_call_result"]))
    agent, before = await create_agent(url, reflexes=NO_TIMERS), model.requests
    await live_calls(agent["webhook_url"], calls, seconds)
    await asyncio.sleep(model.seconds + 2)
    made = model.requests - before
    print(f"  baseline: each first report, live and in the history  {reports / cues:.2f}")
    print(f"  oracle  {made / cues:.2f} ({made} model calls, {cues} turns and results)")
    return 0 < made <= cues


async def stalled(url: str, model: ScriptedModel, calls: int, seconds: int) -> bool:
    model.seconds, before = 3600, model.requests
    # A long deadline keeps the circuit breaker closed, so that every call has a request hanging.
    settings = ({"enabled": False}, {"deadline_seconds": 300})
    agents = [await create_agent(url, oracle=oracle, reflexes=NO_TIMERS) for oracle in settings]
    without, hung = [await live_calls(agent["webhook_url"], calls, seconds) for agent in agents]
    show("baseline: no oracle", without.webhooks, "")
    ratios = [percentile(hung.webhooks, rank) / percentile(without.webhooks, rank) for rank in (50, 99)]
    hanging = model.requests - before
    show(
        "model stalled",
        hung.webhooks,
        f"ratios {ratios[0]:.2f} and {ratios[1]:.2f}, {hanging} requests hanging",
    )
    return max(ratios) <= MOST_SLOWDOWN and hanging == calls and not hung.refused


def show(name: str, milliseconds: list[float], remark: str) -> None:
    p50, p99 = (percentile(milliseconds, rank) for rank in (50, 99))
    print(f"  {name:<22}p50 {p50:>6.1f} ms   p99 {p99:>6.1f} ms   {remark}", flush=True)


async def measure(options: argparse.Namespace) -> bool:
    model, size = ScriptedModel(options.model_ms / 1000), (options.calls, options.seconds)
    async with deployment(model) as url:
        print(f"Turn to whisper, less the model's time: {options.calls} calls, a turn in {TURN_SECONDS} s")
        met = [await added_delays(url, model, *size)]
        print("Model calls for each finished caller turn or tool result")
        met.append(await calls_per_cue(url, model, *size))
        print(f"Webhook latency: {options.calls} Vapi calls, one webhook a second")
        met.append(await stalled(url, model, *size))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=24)
    parser.add_argument("--model-ms", type=float, default=300)
    gc.freeze()
    return 0 if uvloop.run(measure(parser.parse_args())) else 1


if __name__ == "__main__":
    sys.exit(main())
