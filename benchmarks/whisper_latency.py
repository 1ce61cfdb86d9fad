"""From sending a failed tool's webhook to its whisper's arrival, while many scripted calls are live.

    uv run python benchmarks/whisper_latency.py [--calls 200] [--seconds 30] [--target-ms 25]

`sidecar serve` with its private servers, the load and the stand-in vendor share this machine. The baseline is
a bare FastAPI route that stores nothing and posts at once. The exit status is 1 if the target is missed.
"""

import argparse
import gc
import sys
import time

import psutil
import uvloop
from rig import servers
from rig.traffic import SECRET, Timings, create_agent, live_calls, percentile


def show(name: str, timings: Timings, pid: int) -> None:
    print(
        f"{name:<20}{percentile(timings.whispers, 50):>8.1f}{percentile(timings.whispers, 99):>8.1f}"
        f"{f'{len(timings.whispers)}/{timings.failures_sent}':>12}{percentile(timings.webhooks, 99):>14.1f}"
        f"{psutil.Process(pid).memory_info().rss / 2**20:>7.0f}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--target-ms", type=float, default=25)
    options = parser.parse_args()
    gc.freeze()

    print(f"{options.calls} live calls, one webhook a second each, for {options.seconds} s")
    print(f"{'ms':<20}{'p50':>8}{'p99':>8}{'whispers':>12}{'webhook p99':>14}{'MB':>7}")
    with servers.bare() as bare:
        show(
            "baseline: bare route",
            uvloop.run(live_calls(f"{bare.url}/hook", options.calls, options.seconds)),
            bare.pid,
        )
    with servers.sidecar() as sidecar:
        agent = uvloop.run(create_agent(sidecar.url, webhook_secret=SECRET))
        time.sleep(3)  # The worker is still importing.
        timings = uvloop.run(
            live_calls(agent["webhook_url"], options.calls, options.seconds, {"x-vapi-secret": SECRET})
        )
        show("Sidecar Oracle", timings, sidecar.pid)
    is_whole = not timings.refused and len(timings.whispers) == timings.failures_sent
    return 0 if is_whole and percentile(timings.whispers, 99) <= options.target_ms else 1


if __name__ == "__main__":
    sys.exit(main())
