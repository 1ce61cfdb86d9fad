import json
from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest

from control_plane.audit_trail import upkeep
from tests.support.calls import caller, delivery
from tests.support.console import Visitor
from tests.support.keys import entries, with_key
from tests.support.second_node import second_node
from tests.support.server import new_account
from tests.support.webhooks import ok


def told(entry):
    return entry["action"], entry["outcome"], [each["id"] for each in entry["targets"]], entry["fields"]


def a_call(agent, text="I have quinsy.", call_id="c1"):
    agent.send(delivery(caller(text), call_id=call_id))
    query = "SELECT id::text FROM calls WHERE agent_id = %s AND provider_call_id = %s"
    return agent.server.sql(query, agent.id, call_id)[0][0]


def test_a_change_names_who_what_and_the_outcome_but_no_value(account):
    holder = with_key(account, "write")
    agent = holder.agent(webhook_secret="first-s3cret")
    path = f"/v1/agents/{agent.id}"
    ok(
        holder.api.patch(
            path, json={"name": "Test agent", "mode": "observe", "webhook_secret": "next-s3cret"}
        )
    )
    ok(holder.api.patch(path, json={"sk_s3cret": 1}), 422)
    ok(holder.api.post(f"{path}/tokens/llm/rotate"))
    holder.api.delete("/v1/do-not-call/+12025550177")
    ok(holder.api.put("/v1/retention", json={"days": 1}), 403)

    record = entries(account, key=holder.key_id)
    assert list(map(told, record)) == [
        ("agent.create", "succeeded", [agent.id], ["name", "provider", "webhook_secret"]),
        ("agent.change", "succeeded", [agent.id], ["mode", "webhook_secret"]),
        ("agent.change", "failed", [agent.id], []),
        ("agent.rotate_token", "succeeded", [agent.id, "llm"], []),
        ("do_not_call.remove", "failed", [], []),
        ("retention.set", "refused", [], []),
    ]
    assert {(each["actor"], each["via"], each["kind"]) for each in record} == {("write", "api", "change")}
    assert [each["status"] for each in record] == [201, 200, 422, 200, 404, 403]
    assert not any(value in json.dumps(record) for value in ("s3cret", "observe", "2025550177"))


def test_each_reader_of_a_call_is_entered_once_however_often_it_polls(account):
    agent, holder = account.agent(), with_key(account, "read-only")
    call, visitor = a_call(agent), Visitor(account.url, holder.key)
    for _ in range(3):
        ok(account.api.get(f"/v1/calls/{call}"))
        visitor.read(f"/console/calls/{call}")
        ok(holder.api.get(f"/v1/calls/{call}/events"))
        ok(holder.api.get(f"/v1/calls/{uuid4()}"), 404)

    assert [(each["actor"], each["via"], *told(each)[::2]) for each in entries(account, kind="read")] == [
        ("Desk", "api", "call.read", [call]),
        ("read-only", "console", "call.read", [call]),
        ("read-only", "api", "call.read_events", [call]),
    ]


def test_a_search_names_the_calls_that_it_quotes_and_not_its_words(account):
    agent = account.agent()
    first, _ = a_call(agent), a_call(agent, "I am well.", "c2")
    ok(account.api.get("/v1/calls", params={"q": "quinsy"}))
    with Visitor(account.url, account.key).stream("GET", "/console/calls/live?q=quinsy") as page:
        lines = page.iter_lines()
        next(line for line in lines if first in line)
        later = a_call(agent, call_id="c3")
        next(line for line in lines if later in line)

    record = entries(account, action="calls.list")
    quoted = [(each["via"], ids) for each in record if (ids := told(each)[2])]
    assert quoted == [("api", [first]), ("console", [first]), ("console", [later])]
    assert "quinsy" not in json.dumps(record)


def test_every_export_is_entered(account):
    for _ in range(2):
        assert account.api.get("/v1/calls/export").status_code == 200
    assert [each["action"] for each in entries(account)] == ["calls.export"] * 2


def test_the_console_is_told_from_the_api(account):
    visitor = Visitor(account.url, account.key)
    ok(visitor.write("PUT", "/console/api/v1/retention", json={"days": 30}))
    assert visitor.write("POST", "/console/sign-out").status_code == 204
    assert [told(each) for each in entries(account, via="console")] == [
        ("session.begin", "succeeded", [], []),
        ("retention.set", "succeeded", [], ["days"]),
        ("session.end", "succeeded", [], []),
    ]


def test_the_record_is_filtered_paged_and_outlives_an_erased_call(account):
    call = a_call(account.agent())
    ok(account.api.get(f"/v1/calls/{call}"))
    assert account.api.delete(f"/v1/calls/{call}").status_code == 204
    made, read, erased = entries(account)

    assert entries(account, target=call) == entries(account, action="call.") == [read, erased]
    assert entries(account, since=read["created_at"], until=erased["created_at"]) == [read]
    assert entries(account, outcome="failed") == entries(new_account(account), target=call) == []
    first = ok(account.api.get("/v1/audit", params={"limit": 2}))
    assert (first["data"], entries(account, cursor=first["next_cursor"])) == ([erased, read], [made])


@contextmanager
def unwritable(account):
    """For this account alone, with the error of a full disk."""
    name = f"full_{account.account_id.hex}"
    account.sql(
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
        f"CREATE TRIGGER {name} BEFORE INSERT ON audit_entries FOR EACH ROW"
        f" WHEN (NEW.account_id = '{account.account_id}') EXECUTE FUNCTION {name}()"
    )
    try:
        yield
    finally:
        account.sql(f"DROP FUNCTION {name} CASCADE")


def test_what_cannot_be_recorded_is_neither_done_nor_shown_and_calls_go_on(account):
    agent = account.agent()
    call, visitor = a_call(agent), Visitor(account.url, account.key)
    with unwritable(account):
        replies = [
            account.api.delete(f"/v1/calls/{call}"),
            account.api.get(f"/v1/calls/{call}"),
            account.api.get("/v1/calls/export"),
            visitor.get(f"/console/calls/{call}"),
        ]
        agent.send(delivery(caller("Hello?")))
    assert [(each.status_code, "quinsy" in each.text) for each in replies] == [(503, False)] * 4
    assert len(ok(account.api.get(f"/v1/calls/{call}"))["transcript"]) == 2
    assert [each["action"] for each in entries(account, target=call)] == ["call.read"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_entries SET actor = 'another' WHERE account_id = '{}'",
        "UPDATE audit_entries SET outcome = 'failed' WHERE account_id = '{}'",
        "DELETE FROM audit_entries WHERE account_id = '{}'",
        "TRUNCATE audit_entries",
    ],
)
def test_the_database_refuses_to_rewrite_the_record(account, statement):
    account.agent()
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        account.sql(statement.format(account.account_id))


async def test_only_entries_past_the_deployments_days_are_dropped(account):
    for days in (399, 401):
        account.sql(
            "INSERT INTO audit_entries (id, account_id, created_at, actor, via, kind, action, targets,"
            " fields, outcome) VALUES (%s, %s, now() - make_interval(days => %s), %s, 'api', 'read',"
            " 'call.read', '[]', '{}', 'succeeded')",
            *(uuid4(), account.account_id, days, str(days)),
        )
    async with second_node(account) as node:
        await upkeep.tend(node)
    assert [each["actor"] for each in entries(account)] == ["399"]
