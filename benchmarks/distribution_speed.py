"""How long `GET /v1/objective/distribution` takes over many calls, through real HTTP.

    uv run python benchmarks/distribution_speed.py [--calls 100000] [--requests 40] [--target-ms 200]

The calls' rows are made up and loaded in bulk, all for one agent, and are not vacuumed. The baseline fetches
their scores from the same Postgres and counts them in Python, which also checks the route's answer. The exit
status is 1 if any kind of request misses the target at the 95th percentile.
"""

import argparse
import math
import sys
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from typing import Any

import httpx
import uvloop
from rig import servers
from rig.bulk import CRITERIA, Database, account_of, call_rows, database_of, load, print_heading, timed
from rig.traffic import create_agent

REQUESTS: dict[str, dict[str, str]] = {
    "all calls": {},
    "source": {"source": "judged"},
    "criterion": {"criterion": CRITERIA[1]},
    "arm, version and time": {"arm": "supervised", "directive_version": "2", "since": "2025-02-01"},
    **{f"group by {by}": {"group_by": by} for by in ("arm", "directive_version", "day", "criterion")},
}


def count_in_python(database: Database) -> tuple[int, float]:
    scores = Counter(database.execute("SELECT score, label FROM calls WHERE score IS NOT NULL").fetchall())
    return scores.total(), sum(score * count for (score, _), count in scores.items()) / scores.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=40)
    parser.add_argument("--target-ms", type=float, default=200)
    options = parser.parse_args()

    with (
        servers.sidecar() as sidecar,
        database_of(sidecar) as database,
        httpx.Client(base_url=sidecar.url, headers=servers.AUTHORIZATION, trust_env=False) as api,
    ):
        agent_id = uvloop.run(create_agent(sidecar.url))["id"]
        start = datetime(2025, 1, 1, tzinfo=UTC)
        load(database, "calls", call_rows(options.calls, account_of(database, agent_id), agent_id, start))

        def distribution(filters: dict[str, str]) -> Any:
            reply = api.get("/v1/objective/distribution", params={"agent": agent_id, **filters})
            return reply.raise_for_status().json()

        print_heading(options.calls)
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
