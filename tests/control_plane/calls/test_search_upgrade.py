import json

import pytest
from alembic import command
from sqlalchemy import text

from control_plane.storage.schema import alembic_config, connected, migrate
from sidecar_oracle.private.servers import private_postgres
from tests.support.calls import caller, delivery
from tests.support.listed_calls import CORRECTION, lie, talk
from tests.support.server import Server

pytestmark = pytest.mark.slow

PROJECTIONS = (
    "SELECT id, false_claims_caught, false_claims_standing, standing_claim FROM calls ORDER BY id",
    "SELECT call_id, speech, words::text FROM call_speech ORDER BY call_id",
    "SELECT call_id, arrival, speech, words::text FROM live_speech ORDER BY call_id, arrival",
)


def test_released_calls_get_the_counts_and_the_index_that_new_ones_do(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("first")) as first:
        agent = first.agent()
        lie(agent, "standing")
        lie(agent, "caught", CORRECTION)
        first.api.delete(f"/v1/calls/{talk(agent, 'erased', 'Forget me')['id']}")
        for call_id in ("revised", "live"):
            for turn in (
                caller("apples", turn_id="a"),
                caller("予約"),
                caller("Plüms", turn_id="a", revision=1),
            ):
                agent.send(delivery(turn, call_id=call_id))
        talk(agent, "revised")
        expected = [first.sql(query) for query in PROJECTIONS]
        stored = {
            table: json.dumps([row for (row,) in first.sql(f"SELECT row_to_json(t) FROM {table} t")])
            for table in ("accounts", "agents", "calls", "events")
        }
    assert list(map(len, expected)) == [5, 3, 2]

    with private_postgres(tmp_path_factory.mktemp("second")) as postgres:
        with connected(postgres.url) as connection:
            command.upgrade(alembic_config(connection), "0011")
            for table, rows in stored.items():
                copy = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, :rows)"
                connection.execute(text(copy), {"rows": rows})
        migrate(postgres.url)
        with connected(postgres.url) as connection:
            assert [connection.execute(text(query)).all() for query in PROJECTIONS] == expected
