"""Each recorded release's database, upgraded by today's `sidecar migrate` and served by today's code."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import get_args

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from standardwebhooks import Webhook

from control_plane.storage.schema import alembic_config, connected
from reducer.events import AnyEvent
from sidecar_oracle.private.servers import private_redis
from tests.compatibility.answers import answer, losses
from tests.compatibility.filling import OWN_TWILIO_ACCOUNT, SIGNING_SECRET
from tests.compatibility.releases import query, releases, row_counts
from tests.compatibility.setting import PUBLIC_URL, StandIns, reached
from tests.support.calls import CLAIM, agent_says, caller, delivery, ended
from tests.support.server import Process, Server, sidecar
from tests.support.twilio import AUTH_TOKEN
from tests.support.waiting import eventually
from tests.support.webhooks import Hook, ok
from tests.support.widget import visit

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

RECORD = "run `python -m tests.compatibility.record`"


@pytest.fixture(scope="module", params=releases(), ids=lambda release: release.schema)
def upgraded(request, postgres, tmp_path_factory):
    """With no worker, and no key but those in the database."""
    release, folder = request.param, tmp_path_factory.mktemp("upgraded")
    url, access = release.restore(postgres), release.read("access")
    before = row_counts(url)
    with StandIns() as stand_ins:
        settings = stand_ins.settings(url) | {"api_key": None}
        migrated = sidecar("migrate", data_dir=folder / "data", **settings)
        assert migrated.returncode == 0, migrated.stderr
        after = row_counts(url)
        with Server(folder, "api", **settings) as server:
            stand_ins.twilio.proxy[PUBLIC_URL] = server.url
            first, server.api = server.client(access["key"]), server.client(access["busy_key"])
            given = {asked: answer(first, asked) for asked in release.read("answers")}
            yield SimpleNamespace(
                release=release,
                url=url,
                access=access,
                counts=(before, after),
                answers=given,
                server=server,
                stand_ins=stand_ins,
            )


def test_the_newest_record_has_todays_schema_and_every_table_and_event(postgres):
    newest = releases()[-1]
    assert newest.schema == ScriptDirectory.from_config(alembic_config()).get_current_head(), RECORD
    url = newest.restore(postgres)
    assert [table for table, count in row_counts(url).items() if not count] == []
    stored = {kind for (kind,) in query(url, "SELECT DISTINCT type FROM events")}
    assert {kind.__struct_config__.tag for kind in get_args(AnyEvent)} - stored == set(), RECORD


def test_the_upgrade_keeps_every_row_and_gives_todays_schema(upgraded):
    before, after = upgraded.counts
    assert [table for table in before if after.get(table, 0) < before[table]] == []
    with connected(upgraded.url) as connection:
        command.check(alembic_config(connection))


def test_the_api_says_all_that_it_said(upgraded):
    assert list(losses(upgraded.release.read("answers"), upgraded.answers)) == []


def test_every_call_refolds_to_what_is_stored(upgraded):
    verified = upgraded.server.run("replay", "--verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_an_agents_urls_and_signing_secret_still_work(upgraded):
    signed, plain = (reached(upgraded.server, upgraded.access[name]) for name in ("signed", "plain"))
    body, now = json.dumps(delivery(caller("Hello."))), datetime.now(UTC)
    headers = {"webhook-id": "m1", "webhook-timestamp": str(int(now.timestamp()))}
    for secret, status in ((SIGNING_SECRET, 200), ("whsec_b3RoZXI=", 401)):
        signature = {"webhook-signature": Webhook(secret).sign("m1", now, body)}
        assert signed.post(body.encode(), headers=headers | signature).status_code == status
    with plain.stream("new") as stream:
        stream.send(caller("Hello."))
    ok(upgraded.server.http.get(plain.fields["pull_url"], params={"call_id": "new"}))
    assert plain.call("new")["transcript"][0]["text"] == "Hello."
    with visit(upgraded.server, upgraded.access["widget_token"]) as visitor:
        visitor.until("done")


def test_a_sign_in_link_and_the_twilio_credentials_still_work(upgraded):
    query(upgraded.url, "UPDATE console_tokens SET expires_at = now() + '1 hour'")
    assert upgraded.server.http.get(upgraded.access["link"]).status_code == 303
    upgraded.stand_ins.twilio.tokens = {OWN_TWILIO_ACCOUNT: AUTH_TOKEN}
    assert ok(upgraded.server.api.get("/v1/phone/available-numbers", params={"country": "US"}))["data"]


def test_a_live_calls_control_url_is_unsealed(upgraded):
    """The guard then refuses it by name, since its port is not one of today's stand-ins."""
    agent = reached(upgraded.server, upgraded.access["plain"])
    ok(
        agent.server.api.post(f"/v1/calls/{agent.call('controlled')['id']}/whispers", json={"text": "Hi."}),
        201,
    )
    assert "SIDECAR_ALLOWED_HOSTS" in agent.whispers("controlled")[-1]["detail"]


def test_a_worker_finishes_what_was_half_done(upgraded, tmp_path):
    server, operator = upgraded.server, upgraded.stand_ins.operator
    agent = reached(server, upgraded.access["plain"])
    hook = Hook(server.api, operator, upgraded.access["webhook"])
    hook.patch(url=operator.url)
    agent.send(delivery(agent_says(CLAIM), ended(), call_id="live"))
    with (
        private_redis(tmp_path) as redis,
        Process("worker", folder=tmp_path, **server.settings | {"redis_url": redis.url}),
    ):
        eventually(lambda: agent.call("ungraded")["score"] is not None, timeout=150)
        assert "unbacked_claim" in [finding["kind"] for finding in agent.graded("ungraded")["findings"]]
        assert [turn["text"] for turn in agent.graded("live")["transcript"]] == [
            "Please book Thursday.",
            CLAIM,
        ]
        hook.test()
        assert eventually(lambda: hook.messages(1))
