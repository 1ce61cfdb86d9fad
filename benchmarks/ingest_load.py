"""How much one API node takes in: at full speed, with many live calls, and once much is stored.

    uv run python benchmarks/ingest_load.py [rate] [live] [growth]

`sidecar serve` with its private servers, the load and the stand-in vendor share this machine. Every webhook
is verified, parsed, folded, reacted to and committed before its reply, and every call is graded.
The baseline is a bare FastAPI route that stores nothing. The exit status is 1 if a target is missed.
"""

import argparse
import gc
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import httpx
import psutil
import uvloop
from rig import servers
from rig.bulk import database_of
from rig.flood import Flooded, flood
from rig.traffic import SECRET, create_agent, live_calls, percentile

ROUNDS = 5
ROUND_SECONDS = 4
LEAST_SHARE_OF_BARE = 1 / 8
LIVE_CALLS = 500
MOST_WHISPER_P99_MS = 50
MOST_MEGABYTES = 500
MOST_GROWTH = 1.1
MOST_SLOWDOWN = 1.2

_CALLS_PER_SAMPLE = 1000
_READS_PER_ROUND = 100


class Target(NamedTuple):
    server: servers.Running
    webhook_url: str


@contextmanager
def warm_sidecar() -> Iterator[Target]:
    with servers.sidecar() as server:
        target = Target(server, uvloop.run(create_agent(server.url, webhook_secret=SECRET))["webhook_url"])
        play(target, calls=64)
        yield target


def play(target: Target, *, seconds: float = float("inf"), calls: int | None = None) -> Flooded:
    """Returns once every call has its report, so that no work is left over for the next round."""
    flooded = uvloop.run(flood(target.webhook_url, seconds=seconds, calls=calls))
    if set(flooded.statuses) != {200}:
        raise SystemExit(f"Some webhooks were refused: {dict(flooded.statuses)}")
    while count(target, "work"):
        time.sleep(0.05)
    return flooded


def count(target: Target, table: str) -> int:
    with database_of(target.server) as database:
        [(rows,)] = database.execute(f"SELECT count(*) FROM {table}".encode())
    return int(rows)


def megabytes(server: servers.Running) -> float:
    return float(psutil.Process(server.pid).memory_info().rss / 2**20)


def cpu_seconds(server: servers.Running) -> Counter[str]:
    api = psutil.Process(server.pid)
    spent = Counter({"API": sum(api.cpu_times()[:2])})
    for process in api.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            spent["Postgres" if process.name() == "postgres" else "workers and Redis"] += sum(
                process.cpu_times()[:2]
            )
    return spent


def spread(values: list[float], digits: int = 0) -> str:
    middle, low, high = (f"{pick(values):,.{digits}f}" for pick in (statistics.median, min, max))
    return f"{middle} ({low} to {high})"


def rate() -> bool:
    print(f"Webhooks a second on 32 connections: the median of {ROUNDS} alternating rounds")
    with servers.bare() as bare, warm_sidecar() as target:
        stored, spent = count(target, "events"), cpu_seconds(target.server)
        baseline, rounds = [], []
        for _ in range(ROUNDS):
            baseline.append(uvloop.run(flood(f"{bare.url}/nothing", seconds=ROUND_SECONDS)).rate)
            rounds.append(play(target, seconds=ROUND_SECONDS))
        stored, spent = count(target, "events") - stored, cpu_seconds(target.server) - spent
    rates, webhooks = [each.rate for each in rounds], sum(each.statuses[200] for each in rounds)
    share = statistics.median(rates) / statistics.median(baseline)
    print(f"  baseline: bare route  {spread(baseline)}")
    print(f"  Sidecar Oracle        {spread(rates)}, 1/{1 / share:.1f} of it")
    print(f"  each webhook stored {stored / webhooks:.2f} events, and took of CPU", end=" ")
    print(", ".join(f"{1000 * seconds / webhooks:.2f} ms in {name}" for name, seconds in spent.items()))
    print(
        f"  {sum(each.calls for each in rounds):,} calls, {sum(each.whispers for each in rounds):,} whispers"
    )
    return share >= LEAST_SHARE_OF_BARE


def live() -> bool:
    print(
        f"{LIVE_CALLS} live calls, one webhook a second each for 60 s: ms from a failed tool to its whisper"
    )
    with servers.bare() as bare:
        baseline = uvloop.run(live_calls(f"{bare.url}/hook", LIVE_CALLS, 60)).whispers
    print(f"  baseline: bare route  p50 {percentile(baseline, 50):.1f}, p99 {percentile(baseline, 99):.1f}")
    with warm_sidecar() as target:
        spent = cpu_seconds(target.server)
        timings = uvloop.run(live_calls(target.webhook_url, LIVE_CALLS, 60, {"x-vapi-secret": SECRET}))
        spent, held = cpu_seconds(target.server) - spent, megabytes(target.server)
    p50, p99 = percentile(timings.whispers, 50), percentile(timings.whispers, 99)
    print(f"  Sidecar Oracle        p50 {p50:.1f}, p99 {p99:.1f}")
    print(
        f"  {len(timings.whispers)} of {timings.failures_sent} whispers, {timings.refused} webhooks refused"
    )
    print(f"  the API process holds {held:.0f} MB; each webhook took of CPU", end=" ")
    sent = len(timings.webhooks)
    print(", ".join(f"{1000 * seconds / sent:.2f} ms in {name}" for name, seconds in spent.items()))
    is_whole = not timings.refused and len(timings.whispers) == timings.failures_sent
    return is_whole and p99 <= MOST_WHISPER_P99_MS and held < MOST_MEGABYTES


def growth(events: int) -> bool:
    print(f"The API process's MB after each {_CALLS_PER_SAMPLE:,} finished calls, until {events:,} events")
    with warm_sidecar() as full:
        held = []
        while count(full, "events") < events:
            play(full, calls=_CALLS_PER_SAMPLE)
            held.append(megabytes(full.server))
            print(f"  {held[-1]:.0f}", end="", flush=True)
        with database_of(full.server) as database:
            [(size,)] = database.execute("SELECT pg_database_size(current_database())")
        calls, stored = count(full, "calls"), count(full, "events")
        print(f"\n  {calls:,} calls and {stored:,} events in {size / 2**20:,.0f} MB")
        with warm_sidecar() as fresh:
            is_as_fast = compare(fresh, full)
    # The first calls fill the caches.
    settled = held[min(2, len(held) - 1)]
    return is_as_fast and max(held) < MOST_MEGABYTES and held[-1] <= MOST_GROWTH * settled


def compare(fresh: Target, full: Target) -> bool:
    rates: dict[Target, list[float]] = {fresh: [], full: []}
    reads: dict[Target, list[float]] = {fresh: [], full: []}
    for _ in range(ROUNDS):
        for target in (fresh, full):
            rates[target].append(play(target, seconds=ROUND_SECONDS).rate)
    time.sleep(20)  # Until no call is left in the nodes' memory.
    unread = {target: some_calls(target, ROUNDS * _READS_PER_ROUND) for target in (fresh, full)}
    for turn in range(ROUNDS):
        for target in (fresh, full):
            reads[target].append(read_ms(target, unread[target][turn::ROUNDS]))
    for name, target in (("baseline: new database", fresh), ("full database", full)):
        print(f"  {name:<24}{spread(rates[target])} a second; one call read in {spread(reads[target], 2)} ms")
    slowdowns = (
        statistics.median(rates[fresh]) / statistics.median(rates[full]),
        statistics.median(reads[full]) / statistics.median(reads[fresh]),
    )
    print("  slower by {:.0%} to ingest and {:.0%} to read".format(*(each - 1 for each in slowdowns)))
    return max(slowdowns) <= MOST_SLOWDOWN


def some_calls(target: Target, calls: int) -> list[str]:
    with database_of(target.server) as database:
        return [str(row[0]) for row in database.execute("SELECT id FROM calls ORDER BY id LIMIT %s", [calls])]


def read_ms(target: Target, call_ids: list[str]) -> float:
    times = []
    with httpx.Client(base_url=target.server.url, headers=servers.AUTHORIZATION, trust_env=False) as api:
        for call_id in call_ids:
            began = time.perf_counter()
            api.get(f"/v1/calls/{call_id}").raise_for_status()
            times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="rate, live or growth; all of them by default")
    parser.add_argument("--events", type=int, default=1_000_000)
    options = parser.parse_args()
    parts = {"rate": rate, "live": live, "growth": lambda: growth(options.events)}
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    gc.freeze()
    missed = [name for name in options.parts or parts if not parts[name]()]
    print(f"Missed: {', '.join(missed)}" if missed else "Every target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
