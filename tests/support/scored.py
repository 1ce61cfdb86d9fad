"""Ended calls by the dozen, for pages and reports that read only their rows."""

from datetime import UTC, datetime


def add_calls(server, agent_id, count, arm, **columns):
    """Rows as ended calls leave them."""
    row = {
        "arm": arm,
        "holdout_share": 0.2,
        "deterministic_score": 1.0,
        "finding_kinds": [],
        "needs_call_back": False,
        "completed": False,
        "created_at": datetime.now(UTC),
        **columns,
    }
    server.sql(
        "INSERT INTO calls (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at,"
        f" {', '.join(row)})"
        f" SELECT gen_random_uuid(), account_id, id, gen_random_uuid(), 0, 'ended', now(){', %s' * len(row)}"
        " FROM agents, generate_series(1, %s) WHERE id = %s",
        *row.values(),
        count,
        agent_id,
    )
