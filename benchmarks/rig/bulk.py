"""Many made-up calls, loaded straight into a server's Postgres, and the timing of requests about them."""

import json
import random
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import Any
from uuid import uuid4

import psycopg
from psycopg import sql

from grading.ssr.table import LABELS, score_of
from rig.servers import Running
from rig.traffic import percentile
from sidecar_oracle.private.servers import running_urls

CRITERIA = ("Stays polite", "Confirms the details", "Says no more than it must")
REASON = (
    "The agent answered the question, but did not check that the caller had understood the opening hours."
)

Database = psycopg.Connection[Any]


def database_of(sidecar: Running) -> Database:
    return psycopg.connect(running_urls(sidecar.data_dir)[0] or "", autocommit=True)


def account_of(database: Database, agent_id: str) -> str:
    [(account_id,)] = database.execute("SELECT account_id FROM agents WHERE id = %s", [agent_id])
    return str(account_id)


def call_rows(count: int, account_id: str, agent_id: str, start: datetime) -> Iterator[dict[str, Any]]:
    """Over 90 days from `start`. About half are judged on three criteria, and one in fifty is ungraded."""
    draw = random.Random(0)
    for number in range(count):
        at = start + timedelta(days=90 * number / count)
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


def load(database: Database, table: str, rows: Iterator[dict[str, Any]]) -> None:
    """The table is analysed, and not vacuumed."""
    first, name = next(rows), sql.Identifier(table)
    columns = sql.SQL(", ").join(map(sql.Identifier, first))
    with database.cursor().copy(sql.SQL("COPY {} ({}) FROM STDIN").format(name, columns)) as copy:
        for row in chain([first], rows):
            copy.write_row(list(row.values()))
    database.execute(sql.SQL("ANALYZE {}").format(name))


def print_heading(calls: int) -> None:
    print(f"{f'{calls:,} calls, ms':<34}{'p50':>8}{'p95':>8}{'most':>8}")


def timed(name: str, requests: int, action: Callable[[], object]) -> float:
    """Prints a line, and gives the 95th percentile. The first request counts too."""
    times = []
    for _ in range(requests):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name:<34}{percentile(times, 50):>8.0f}{percentile(times, 95):>8.0f}{max(times):>8.0f}")
    return percentile(times, 95)
