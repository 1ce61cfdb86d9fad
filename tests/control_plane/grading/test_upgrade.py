import json

import pytest
from alembic import command
from sqlalchemy import text

from control_plane.storage.schema import alembic_config, connected, migrate
from sidecar_oracle.private.servers import private_postgres
from tests.support.calls import CLAIM, agent_says, caller, delivery, ended, failed_booking
from tests.support.judge_answers import judging
from tests.support.reports import get
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

TABLES = ("wrapped_keys", "accounts", "api_keys", "agents", "calls", "events")
LATER_FIELDS = {"agents": ("definition", "grading", "directive", "holdout"), "events": ("data", "assignment")}


def as_of_0007(server, table):
    """A table's rows without the fields that came later. The insert leaves out the later columns."""
    rows = [row for (row,) in server.sql(f"SELECT row_to_json(t) FROM {table} t")]
    column, *fields = LATER_FIELDS.get(table, [None])
    for row in rows:
        for field in fields:
            row[column].pop(field, None)
    return json.dumps(rows)


def test_calls_graded_at_0007_open_whole_and_show_in_the_distribution(tmp_path_factory, model):
    model.answer = judging("great")
    with Server(tmp_path_factory.mktemp("first")) as first:
        agent = first.agent(objective="Book the caller in.")
        agent.send(failed_booking(call_id="lie"), delivery(agent_says(CLAIM), ended(), call_id="lie"))
        agent.send(delivery(caller("Open today?"), agent_says("Until five."), ended(), call_id="chat"))
        before = {name: agent.graded(name) for name in ("lie", "chat")}
        stored = {table: as_of_0007(first, table) for table in TABLES}

    with private_postgres(folder := tmp_path_factory.mktemp("second")) as postgres:
        with connected(postgres.url) as connection:
            command.upgrade(alembic_config(connection), "0007")
            for table, rows in stored.items():
                copy = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, :rows)"
                connection.execute(text(copy), {"rows": rows})
        migrate(postgres.url)
        with Server(folder, database_url=postgres.url, **model.settings("judge")) as second:
            agent = agent.via(second)
            for name, call in before.items():
                assert agent.call(name) == call | {"arm": None, "is_canary": None}
            found = get(agent, "objective/distribution")
            assert (found["calls"], found["ungraded"], found["mean"]) == (2, 0, 0.7)
            assert [report["deterministic_score"] for report in get(agent, "reports")["data"]] == [1, 0.4]
            assert not model.requests
            second.api.post(f"/v1/calls/{before['chat']['id']}/judge")
            eventually(lambda: get(agent, "objective/distribution")["mean"] == 0.6)
