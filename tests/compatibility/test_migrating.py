"""Migrations as real processes run them."""

import json
from contextlib import ExitStack

import psycopg
import pytest
from alembic import command
from alembic.script import ScriptDirectory
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import text

from control_plane.storage import schema
from control_plane.storage.schema import MIGRATION_LOCK, WrongSchema, alembic_config, connected, migrate
from tests.compatibility.releases import new_database, query, releases
from tests.compatibility.setting import SECRET_KEY
from tests.support.server import Process
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

OLDEST = releases()[0]
HEAD = ScriptDirectory.from_config(alembic_config()).get_current_head()
WAITING = "Another process is migrating"
FILLED_BY_0013 = (
    "SELECT id, false_claims_caught, false_claims_standing, standing_claim FROM calls ORDER BY id",
    "SELECT call_id, speech, words::text FROM call_speech ORDER BY call_id",
    "SELECT call_id, arrival, speech, words::text FROM live_speech ORDER BY call_id, arrival",
)


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def process(url, *arguments):
            settings = {"database_url": url, "secret_key": SECRET_KEY, "redis_url": "redis+socket:///absent"}
            return stack.enter_context(Process(*arguments, folder=tmp_path, **settings))

        yield process


def revision(url):
    [(found,)] = query(url, "SELECT version_num FROM alembic_version")
    return found


def race(url, start, *arguments):
    """Two processes, held back until both are at the lock, and for longer than the database's own limits."""
    name = conninfo_to_dict(url)["dbname"]
    with psycopg.connect(url, autocommit=True) as holder:
        for limit in ("default_transaction_isolation = serializable", "lock_timeout = '1s'"):
            holder.execute(f"ALTER DATABASE {name} SET {limit}")
        holder.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        both = [start(url, *arguments) for _ in range(2)]
        eventually(lambda: all(WAITING in each.output for each in both), timeout=120)
    return both


def test_two_nodes_start_at_once_on_an_empty_database(postgres, start):
    nodes = race(url := new_database(postgres), start, "api", "--port", 0)

    eventually(
        lambda: all("listening on" in node.output or node.process.poll() for node in nodes), timeout=120
    )
    assert [node.process.poll() for node in nodes] == [None, None], [node.output for node in nodes]
    assert revision(url) == HEAD
    assert query(url, "SELECT (SELECT count(*) FROM accounts), count(*) FROM wrapped_keys") == [(1, 1)]


def test_two_upgrades_of_an_older_database_at_once(postgres, start):
    both = race(url := OLDEST.restore(postgres), start, "migrate")

    assert [each.process.wait(120) for each in both] == [0, 0], [each.output for each in both]
    assert revision(url) == HEAD


@pytest.mark.parametrize(
    ("stored", "arguments", "cure"),
    [
        ("9999", ["migrate"], "newer release of Sidecar Oracle: upgrade"),
        ("9999", ["serve", "--port", 0], "newer release of Sidecar Oracle: upgrade"),
        ("9999", ["worker"], "newer release of Sidecar Oracle: upgrade"),
        (OLDEST.schema, ["api", "--port", 0], "run `sidecar migrate`"),
    ],
)
def test_another_releases_schema_is_refused_and_left_alone(postgres, start, stored, arguments, cure):
    query(url := OLDEST.restore(postgres), "UPDATE alembic_version SET version_num = %s", stored)

    refused = start(url, *arguments)

    assert refused.process.wait(120) == 1
    assert cure in refused.output and "Traceback" not in refused.output
    assert revision(url) == stored


def test_an_upgrade_that_is_killed_leaves_nothing_half_done(postgres, start):
    url, columns = OLDEST.restore(postgres), "SELECT count(*) FROM information_schema.columns"
    before = query(url, columns)
    with psycopg.connect(url) as holder:
        # A migration's changes are made before its revision is written.
        holder.execute("LOCK alembic_version IN SHARE MODE")
        upgrade = start(url, "migrate")
        eventually(lambda: query(url, "SELECT 1 FROM pg_locks WHERE NOT granted"), timeout=120)
        upgrade.kill()
    assert (revision(url), query(url, columns)) == (OLDEST.schema, before)
    migrate(url)
    assert revision(url) == HEAD


@pytest.mark.parametrize("lets_go", [True, False])
def test_an_upgrade_steps_aside_for_a_table_in_use_and_tries_again(postgres, monkeypatch, lets_go):
    url, pauses = OLDEST.restore(postgres), []

    def pause(seconds):
        pauses.append(seconds)
        assert not query(url, "SELECT 1 FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation > 0")
        if lets_go and len(pauses) == 2:
            holder.rollback()

    monkeypatch.setattr(schema, "_TABLE_WAIT", "200ms")
    monkeypatch.setattr(schema, "sleep", pause)
    with psycopg.connect(url) as holder:
        holder.execute("LOCK alembic_version IN SHARE MODE")
        if lets_go:
            migrate(url)
        else:
            with pytest.raises(WrongSchema, match="Another session holds a table"):
                migrate(url)
    assert revision(url) == (HEAD if lets_go else OLDEST.schema)


def test_0013_still_makes_from_old_calls_what_was_stored_for_them(postgres):
    """It runs today's fold and tokeniser. A change to what they give needs a migration of stored rows."""
    stored, older = OLDEST.restore(postgres), new_database(postgres)
    with connected(older) as connection:
        command.upgrade(alembic_config(connection), "0012")
        for table in ("accounts", "agents", "calls", "events"):
            rows = json.dumps([row for (row,) in query(stored, f"SELECT row_to_json(t) FROM {table} t")])
            copy = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, :rows)"
            connection.execute(text(copy), {"rows": rows})
    for url in (stored, older):
        migrate(url)
    for statement in FILLED_BY_0013:
        assert query(older, statement) == query(stored, statement) != []
