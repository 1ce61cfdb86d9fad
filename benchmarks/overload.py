"""A quiet account's calls while another account floods the same node.

    uv run python benchmarks/overload.py [--calls 30] [--seconds 10] [--flood webhooks]

The quiet account's live calls each send one webhook a second. The baseline is the same calls with the node to
themselves. A flood sends again as soon as it is answered, and ignores Retry-After. It runs in a process of
its own on this machine. The exit status is 1 if the quiet account is ever refused or misses a whisper.
"""

import argparse
import asyncio
import json
import multiprocessing
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from typing import Any
from uuid import uuid4

import aiohttp
import uvloop
from rig import servers
from rig.flood import flood
from rig.traffic import SECRET, Timings, create_agent, live_calls, percentile

FLOODS = {"webhooks": 300, "sockets": 50, "reads": 100, "large": 20, "imports": 8}

# Live calls begin within six seconds of each other.
_LEAD_IN_SECONDS = 1
_TAIL_SECONDS = 6
_WORDS = "Could you tell me once more what you have on Thursday afternoon, number {}?"


def speech(number: int, *, final: bool = True) -> dict[str, Any]:
    return {"type": "speech", "role": "caller", "text": _WORDS.format(number), "final": final}


class Flood:
    def __init__(self, api: aiohttp.ClientSession, agent: dict[str, Any], long_call: str) -> None:
        self.answers: Counter[str] = Counter()
        self._api, self._agent, self._long_call = api, agent, long_call

    async def sockets(self) -> None:
        async def send() -> None:
            for seq in count(1):
                await in_flight.acquire()
                await socket.send_json({"seq": seq, "message": speech(seq, final=seq % 10 == 0)})

        in_flight = asyncio.Semaphore(32)
        async with self._api.ws_connect(f"{self._agent['stream_url']}?call_id={uuid4()}") as socket:
            sending = asyncio.create_task(send())
            try:
                async for frame in socket:
                    if "ack" in (answer := frame.json()):
                        in_flight.release()
                        self.answers["shed" if answer.get("shed") else "stored"] += 1
            finally:
                sending.cancel()

    async def reads(self) -> None:
        while True:
            await self._ask("GET", f"/v1/calls/{self._long_call}")

    async def large(self) -> None:
        padding = json.dumps([{"note": _WORDS.format(each)} for each in range(40_000)])
        while True:
            body = f'{{"call_id": "{uuid4()}", "events": [], "padding": {padding}}}'
            await self._ask("POST", self._agent["webhook_url"], body.encode())

    async def imports(self) -> None:
        def calls() -> Iterator[str]:
            while True:
                turns = [
                    {"role": role, "content": _WORDS.format(uuid4())} for role in ("user", "assistant") * 10
                ]
                yield json.dumps({"id": str(uuid4()), "messages": turns})

        while True:
            file = "\n".join(islice(calls(), 20)).encode()
            await self._ask("POST", f"/v1/agents/{self._agent['id']}/imports", file)

    async def _ask(self, method: str, url: str, body: bytes | None = None) -> None:
        async with self._api.request(method, url, data=body) as response:
            await response.read()
            self.answers[str(response.status)] += 1


async def _flood(kind: str, url: str, key: str, seconds: float) -> dict[str, int]:
    headers, connector = {"Authorization": f"Bearer {key}"}, aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(url, headers=headers, connector=connector) as api:
        fields = (
            {"provider": "vapi", "webhook_secret": SECRET} if kind == "webhooks" else {"provider": "generic"}
        )
        for _ in range(10):
            # The last flood may still be draining.
            if (created := await api.post("/v1/agents", json={"name": "Flood", **fields})).status != 503:
                break
            await asyncio.sleep(int(created.headers["Retry-After"]))
        assert created.status == 201, await created.text()
        agent = await created.json()
        if kind == "webhooks":
            flooded = await flood(agent["webhook_url"], connections=FLOODS[kind], seconds=seconds)
            return {str(status): number for status, number in flooded.statuses.items()}
        await api.post(
            agent["webhook_url"], json={"call_id": "long", "events": list(map(speech, range(500)))}
        )
        [long_call] = (await (await api.get("/v1/calls", params={"agent": agent["id"]})).json())["data"]
        senders = Flood(api, agent, long_call["id"])
        tasks = [asyncio.create_task(getattr(senders, kind)()) for _ in range(FLOODS[kind])]
        failed, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_EXCEPTION)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await asyncio.gather(*failed)
        return senders.answers


def run_flood(kind: str, url: str, key: str, seconds: float) -> dict[str, int]:
    return uvloop.run(_flood(kind, url, key, seconds))


def show(name: str, quiet: Timings, answers: dict[str, int]) -> None:
    print(
        f"{name:<18}{percentile(quiet.webhooks, 50):>8.1f}{percentile(quiet.webhooks, 99):>8.1f}"
        f"{f'{quiet.refused}/{len(quiet.webhooks)}':>10}{f'{len(quiet.whispers)}/{quiet.failures_sent}':>10}"
        f"   {', '.join(f'{answer}: {number:,}' for answer, number in sorted(answers.items()))}",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--flood", choices=FLOODS, action="append")
    options = parser.parse_args()

    is_whole = True
    with servers.sidecar() as node, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        create_key = ["keys", "create", "--account", "flood", "--data-dir", str(node.data_dir)]
        key = subprocess.check_output(
            [sys.executable, "-P", "-m", "sidecar_oracle", *create_key],
            env={"SIDECAR_API_KEY": servers.API_KEY},
            text=True,
        ).strip()
        agent = uvloop.run(create_agent(node.url, webhook_secret=SECRET))
        elsewhere.submit(speech, 0).result()
        time.sleep(3)  # The worker is still importing.

        def quiet_calls() -> Timings:
            return uvloop.run(
                live_calls(agent["webhook_url"], options.calls, options.seconds, {"x-vapi-secret": SECRET})
            )

        print(f"The quiet account: {options.calls} live calls at a webhook a second, for {options.seconds} s")
        print(f"{'webhook, ms':<18}{'p50':>8}{'p99':>8}{'refused':>10}{'whispers':>10}   the flood's answers")
        show("baseline: alone", quiet_calls(), {})
        for kind in options.flood or FLOODS:
            seconds = _LEAD_IN_SECONDS + options.seconds + _TAIL_SECONDS
            flooding = elsewhere.submit(run_flood, kind, node.url, key, seconds)
            time.sleep(_LEAD_IN_SECONDS)
            quiet = quiet_calls()
            show(f"{FLOODS[kind]} x {kind}", quiet, flooding.result())
            is_whole &= not quiet.refused and len(quiet.whispers) == quiet.failures_sent
            time.sleep(_TAIL_SECONDS)  # For what the flood left in line.
    return 0 if is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
