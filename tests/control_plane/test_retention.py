import json

import pytest
from sqlalchemy.dialects import postgresql

from control_plane.retention.upkeep import ACCOUNTS_WITH_WORK, BATCH
from tests.support.calls import caller, delivery, ended
from tests.support.retention import kept, stored_for
from tests.support.server import Process, new_account
from tests.support.waiting import eventually
from tests.support.webhooks import ok

FILL = """
    INSERT INTO calls (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at, created_at)
    SELECT gen_random_uuid(), %s, %s, '', 1, %s, now(), now() - interval '100 days' - n * interval '1 s'
    FROM generate_series(1, %s) n
"""


def keep_for(account, days):
    return ok(account.api.put("/v1/retention", json={"days": days}))


def test_calls_are_kept_for_ever_unless_told_otherwise(account):
    assert ok(account.api.get("/v1/retention")) == {"days": None, "changed_at": None, "calls_due": 0}
    assert keep_for(account, 30)["days"] == ok(account.api.get("/v1/retention"))["days"] == 30
    assert keep_for(account, None)["days"] is None


@pytest.mark.parametrize("body", [{}, *({"days": days} for days in (0, -1, 1.5, True, "7", 10**9))])
def test_days_are_a_whole_number_or_null(account, body):
    assert account.api.put("/v1/retention", json=body).status_code == 422
    assert account.api.get("/v1/retention/preview", params={"days": 10**9}).status_code == 422


def test_only_the_accounts_ended_calls_past_the_age_are_erased(account, server):
    agent, theirs = account.agent(), new_account(server).agent()
    old = stored_for(30.01, agent, "old")
    stored_for(29.99, agent, "young")
    stored_for(90, agent, "live", is_live=True)
    stored_for(90, theirs, "theirs")
    preview = ok(account.api.get("/v1/retention/preview", params={"days": 30}))
    assert [preview[name] for name in ("calls_due", "call_backs_due", "calls_kept")] == [1, 1, 2]
    assert len(kept(agent)) == 3

    keep_for(account, 30)
    eventually(lambda: "old" not in kept(agent))
    assert (kept(agent), kept(theirs)) == ({"young", "live"}, {"theirs"})
    assert account.sql("SELECT count(*) FROM events WHERE call_id = %s", old) == [(0,)]
    assert ok(account.api.get("/v1/usage"))["total"]["calls"] == 2

    agent.send(delivery(caller("Hello?"), call_id="old"), delivery(ended(), call_id="live"))
    eventually(lambda: kept(agent) == {"young"})


def test_an_imported_calls_age_counts_from_its_import(account):
    agent = account.agent()
    said = [{"role": "user", "message": "Hello", "time": 1_000_000_000_000}]
    past = {"id": "from 2001", "startedAt": "2001-09-09T01:46:40Z", "artifact": {"messages": said}}
    assert ok(account.api.post(f"/v1/agents/{agent.id}/imports", content=json.dumps(past)))["imported"] == 1
    stored_for(2, agent, "old")
    keep_for(account, 1)
    eventually(lambda: "old" not in kept(agent))
    assert kept(agent) == {"from 2001"}


@pytest.mark.slow
def test_two_workers_clear_a_backlog_of_several_batches(account):
    agent = account.agent()
    account.sql(FILL, account.account_id, agent.id, "ended", 6 * BATCH)
    with Process("worker", folder=account.data_dir.parent) as second:
        assert keep_for(account, 7)["calls_due"] > 0
        eventually(lambda: not ok(account.api.get("/v1/retention"))["calls_due"], timeout=120)
    assert kept(agent) == set()
    assert "ERROR" not in second.output


@pytest.mark.slow
def test_looking_for_work_reads_no_tombstones(account):
    agent = account.agent()
    keep_for(account, 7)
    account.sql(FILL, account.account_id, agent.id, "erased", 100_000)
    try:
        account.sql("ANALYZE calls")
        query = ACCOUNTS_WITH_WORK.compile(
            dialect=postgresql.dialect(), compile_kwargs={"literal_binds": True}
        )
        [([explained],)] = account.sql(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}")
    finally:
        account.sql("DELETE FROM calls WHERE agent_id = %s", agent.id)
    assert explained["Plan"]["Shared Hit Blocks"] + explained["Plan"]["Shared Read Blocks"] < 100
