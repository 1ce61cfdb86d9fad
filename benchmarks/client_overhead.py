"""What the client adds to its host for each frame, beside a baseline that only decodes the same JSON.

    uv run python benchmarks/client_overhead.py

Frames come a millisecond apart, or in the last rows so far apart that each finds the processor's caches cold.
The far end is a stand-in, in a process of its own, that acknowledges every frame. `host` is the time that the
caller waits, with nothing subtracted. `CPU` is that of the whole process, the client's threads included, less
an idle run's. The exit status is 1 if any row's mean wait misses the target.
"""

import base64
import json
import logging
import multiprocessing
import random
import socket
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sidecar_client import Link
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

MOST_MICROSECONDS = 100
RUN_SECONDS = 1
FEWEST_FRAMES = 40
PAUSE_SECONDS = 0.001
LONG_PAUSE_SECONDS = 0.15


class Cost(NamedTuple):
    median: float
    mean: float
    p99: float
    cpu: float


def clip(milliseconds: int) -> bytes:
    return random.Random(0).randbytes(48 * milliseconds)


def frames() -> dict[str, list[Any]]:
    sound = base64.b64encode(clip(100)).decode()
    ids = {"event_id": "event_1", "response_id": "resp_1", "item_id": "item_1"}
    audio = json.dumps({"type": "response.output_audio.delta", **ids, "delta": sound})
    words = json.dumps({"type": "response.output_audio_transcript.delta", **ids, "delta": " booked"})
    part = {"inlineData": {"mimeType": "audio/pcm", "data": sound}}
    microphone = json.dumps({"type": "input_audio_buffer.append", "audio": sound[:1280]})
    slots = [{"time": f"{hour}:00", "free": True} for hour in range(8, 18)]
    return {
        "binary audio, 20 ms": [clip(20)],
        "OpenAI audio, 100 ms": [audio],
        "Gemini audio, 100 ms": [json.dumps({"serverContent": {"modelTurn": {"parts": [part]}}}).encode()],
        "transcript delta": [words],
        "tool result, as a dict": [{"type": "tool.returned", "tool_call_id": "t1", "result": slots}],
        "a second of a call": [*[microphone] * 50, *[audio] * 10, *[words] * 4],
    }


def measure(handle: Callable[[Any], object], batch: list[Any], pause: float) -> Cost:
    waits = []
    cpu_before = time.process_time()
    for index in range(max(FEWEST_FRAMES, round(RUN_SECONDS / pause))):
        frame = batch[index % len(batch)]
        began = time.perf_counter()
        handle(frame)
        waits.append(1e6 * (time.perf_counter() - began))
        time.sleep(pause)
    cpu = 1e6 * (time.process_time() - cpu_before) / len(waits)
    return Cost(statistics.median(waits), statistics.mean(waits), statistics.quantiles(waits, n=100)[-1], cpu)


def decode(frame: Any) -> None:
    if isinstance(frame, dict):
        json.dumps(frame)
    elif frame[:1] in ("{", b"{"):
        json.loads(frame)


def far_end(listener: socket.socket) -> None:
    def acknowledge(connection: ServerConnection) -> None:
        is_stalled = connection.request is not None and "stalled" in connection.request.path
        with suppress(ConnectionClosed):
            for frame in connection:
                if not is_stalled:
                    connection.send(json.dumps({"ack": json.loads(frame)["seq"]}))

    serve(acknowledge, sock=listener).serve_forever()


def report(name: str, url: str, batch: list[Any], pause: float) -> float:
    idle, baseline = measure(lambda frame: None, batch, pause), measure(decode, batch, pause)
    with Link(url, "benchmark", linger=0.5) as link:
        time.sleep(0.2)
        cost = measure(link.received, batch, pause)
    link.wait_closed(2)
    figures = (baseline.mean, cost.median, cost.mean, cost.p99, cost.cpu - idle.cpu)
    print(f"{name:34}" + "".join(f"{figure:12.1f}" for figure in figures))
    return cost.mean


def main() -> int:
    logging.getLogger("sidecar_client").setLevel(logging.ERROR)
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        up, down = (f"ws://127.0.0.1:{each.getsockname()[1]}" for each in (listener, unheard))
        server = multiprocessing.Process(target=far_end, args=(listener,), daemon=True)
        server.start()
        headings = ("baseline", "host median", "host mean", "host p99", "CPU")
        print(f"{'µs a frame':34}" + "".join(f"{heading:>12}" for heading in headings))
        batches = frames()
        runs = [(name, up, batch, PAUSE_SECONDS) for name, batch in batches.items()]
        for state, url in (("stalled", f"{up}/stalled"), ("down", down)):
            runs.append(
                (f"transcript delta, server {state}", url, batches["transcript delta"], PAUSE_SECONDS)
            )
        for name in ("transcript delta", "tool result, as a dict"):
            runs.append((f"a lone {name}", up, batches[name], LONG_PAUSE_SECONDS))
        worst = max(report(*run) for run in runs)
        server.terminate()
    print(f"Worst mean wait: {worst:.0f} µs. Target: at most {MOST_MICROSECONDS}.")
    return int(worst > MOST_MICROSECONDS)


if __name__ == "__main__":
    sys.exit(main())
