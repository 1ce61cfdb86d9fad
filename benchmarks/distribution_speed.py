"""How long `GET /v1/objective/distribution` takes over many calls, through real HTTP.

    uv run python benchmarks/distribution_speed.py [--calls 100000] [--requests 40] [--target-ms 200]

The calls' rows are made up and loaded in bulk, all for one agent, and are not vacuumed. The baseline fetches
their scores from the same Postgres and counts them in Python, which also checks the route's answer. The exit
status is 1 if any kind of request misses the target at the 95th percentile.
"""

import argparse
import json
import math
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any
from uuid import uuid4

import httpx
import psycopg
import uvloop
from rig import servers
from rig.traffic import create_agent, percentile

from grading.ssr.table import LABELS, score_of
from sidecar_oracle.private.servers import running_urls

CRITERIA = ("Stays polite", "Confirms the details", "Says no more than it must")
REASON = (
    "The agent answered the question, but did not check that the caller had understood the opening hours."
)
REQUESTS: dict[str, dict[str, str]] = {
    "all calls": {},
    "source": {"source": "judged"},
    "criterion": {"criterion": CRITERIA[1]},
    "arm, version and time": {"arm": "supervised", "directive_version": "2", "since": "2025-02-01"},
    **{f"group by {by}": {"group_by": by} for by in ("arm", "directive_version", "day", "criterion")},
}


def rows(count: int, account_id: str, agent_id: str) -> Iterator[dict[str, Any]]:
    """Over 90 days. About half are judged on three criteria, and one in fifty is ungraded."""
    draw = random.Random(0)
    for number in range(count):
        at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=90 * number / count)
        kind, label = draw.random(), draw.choice(LABELS)
        is_judged, is_ungraded = kind < 0.5, kind > 0.98
        deterministic = draw.randrange(21) / 20
        summary = {"version": "ssr-1", "model": "made-up", "label": label, "reason": REASON}
        yield {
            "id": uuid4(),
            "account_id": account_id,
            "agent_id": agent_id,
            "provider_call_id": uuid4(),
            "last_seq": 60,
            "status": "ended",
            "caller_number": "+12025550100",
            **dict.fromkeys(("created_at", "updated_at", "started_at", "ended_at"), at),
            "arm": "holdout" if draw.random() < 0.1 else "supervised",
            "directive_version": 1 + 4 * number // count,
            "deterministic_score": deterministic,
            "score": None if is_ungraded else score_of(label) if is_judged else deterministic,
            "score_source": None if is_ungraded else "judged" if is_judged else "deterministic",
            "label": label if is_judged else None,
            "judge_status": "failed" if is_ungraded else "done" if is_judged else None,
            "criteria_labels": json.dumps({c: draw.choice(LABELS) for c in CRITERIA}) if is_judged else None,
            "judge_summary": json.dumps(summary) if is_judged else None,
        }


def load(database: psycopg.Connection[Any], count: int, agent_id: str) -> None:
    [(account_id,)] = database.execute("SELECT account_id FROM agents WHERE id = %s", [agent_id])
    columns = ", ".join(next(rows(1, account_id, agent_id)))
    with database.cursor().copy(f"COPY calls ({columns}) FROM STDIN") as copy:
        for row in rows(count, account_id, agent_id):
            copy.write_row(list(row.values()))
    database.execute("ANALYZE calls")


def count_in_python(database: psycopg.Connection[Any]) -> tuple[int, float]:
    scores = Counter(database.execute("SELECT score, label FROM calls WHERE score IS NOT NULL").fetchall())
    return scores.total(), sum(score * count for (score, _), count in scores.items()) / scores.total()


def timed(name: str, requests: int, action: Callable[[], object]) -> float:
    """Prints a line, and gives the 95th percentile. The first request counts too."""
    times = []
    for _ in range(requests):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name:<34}{percentile(times, 50):>8.0f}{percentile(times, 95):>8.0f}{max(times):>8.0f}")
    return percentile(times, 95)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=40)
    parser.add_argument("--target-ms", type=float, default=200)
    options = parser.parse_args()

    with (
        servers.sidecar() as sidecar,
        psycopg.connect(running_urls(sidecar.data_dir)[0] or "", autocommit=True) as database,
        httpx.Client(base_url=sidecar.url, headers=servers.AUTHORIZATION, trust_env=False) as api,
    ):
        agent_id = uvloop.run(create_agent(sidecar.url))["id"]
        load(database, options.calls, agent_id)

        def distribution(filters: dict[str, str]) -> Any:
            reply = api.get("/v1/objective/distribution", params={"agent": agent_id, **filters})
            return reply.raise_for_status().json()

        print(f"{f'{options.calls:,} calls, ms':<34}{'p50':>8}{'p95':>8}{'most':>8}")
        timed("baseline: fetch, count in Python", options.requests, partial(count_in_python, database))
        tails = [
            timed(name, options.requests, partial(distribution, each)) for name, each in REQUESTS.items()
        ]
        found, (graded, mean) = distribution({}), count_in_python(database)
    if (found["calls"], found["ungraded"]) != (graded, options.calls - graded):
        raise SystemExit(f"the route counted {found['calls']} graded calls, and there are {graded}")
    if not math.isclose(found["mean"], mean):
        raise SystemExit(f"the route's mean is {found['mean']}, and should be {mean}")
    return 0 if max(tails) <= options.target_ms else 1


if __name__ == "__main__":
    sys.exit(main())
