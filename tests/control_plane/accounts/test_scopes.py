from datetime import UTC, datetime, timedelta

import pytest
from websockets.exceptions import ConnectionClosed

from control_plane.accounts.sessions import Sessions
from tests.support.console import Visitor
from tests.support.factory import chat, factory_agent
from tests.support.keys import expire, revoke, with_key
from tests.support.model_server import ModelServer
from tests.support.second_node import second_node
from tests.support.webhooks import ok


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).isoformat()


def current(holder):
    return ok(holder.api.get("/v1/keys/current"))


def test_a_key_from_before_scopes_and_one_made_without_a_scope_have_full_power(account):
    made = ok(account.api.post("/v1/keys", json={"name": "Script"}), 201)
    assert [(key["scope"], key["expires_at"]) for key in (current(account), made)] == [("admin", None)] * 2


def test_a_refusal_names_the_scopes_that_would_do(account):
    refused = with_key(account, "reviewer").api.post("/v1/agents", json={"name": "A", "provider": "generic"})
    assert (
        ok(refused, 403)["detail"] == "this needs a key with the scope write or admin, and yours is reviewer"
    )
    assert ok(account.api.get("/v1/agents"))["data"] == []


def test_only_a_key_that_may_write_is_shown_an_agents_tokens(account):
    agent = account.agent()
    shown = {
        scope: ok(with_key(account, scope).api.get(f"/v1/agents/{agent.id}"))["webhook_url"]
        for scope in ("reviewer", "write")
    }
    assert shown == {
        "reviewer": f"{account.url}/v1/hooks/{agent.id}/hidden",
        "write": agent.fields["webhook_url"],
    }
    assert account.http.post(shown["reviewer"], json={}).status_code == 401


@pytest.mark.parametrize(
    "fields", [{"scope": "root"}, {"scope": None}, {"expires_at": "soon"}, {"expires_at": in_days(-1)}]
)
def test_a_wrong_scope_or_expiry_is_named(account, fields):
    refused = ok(account.api.post("/v1/keys", json={"name": "A", **fields}), 422)
    assert refused["detail"].startswith(f"{next(iter(fields))}: ")


def test_no_key_outlasts_the_one_that_makes_it(account):
    temporary = with_key(account, "admin", expires_at=in_days(2))
    assert current(with_key(temporary, "admin"))["expires_at"] == current(temporary)["expires_at"]
    assert current(with_key(temporary, "write", expires_at=in_days(1)))["expires_at"] < in_days(1)
    longer = temporary.api.post("/v1/keys", json={"name": "A", "expires_at": in_days(3)})
    assert "cannot outlast" in ok(longer, 403)["detail"]


def test_neither_a_lesser_key_nor_one_that_expires_can_stand_in_for_the_last_admin_key(account):
    with_key(account, "write")
    temporary, first = with_key(account, "admin", expires_at=in_days(1)), current(account)["id"]
    assert temporary.api.delete(f"/v1/keys/{first}").status_code == 409

    account.key_id = first
    revoke(account)
    assert temporary.api.delete(f"/v1/keys/{temporary.key_id}").status_code == 409
    assert with_key(temporary, "admin").api.delete(f"/v1/keys/{temporary.key_id}").status_code == 204


def test_a_card_number_in_a_keys_name_is_masked(account):
    made = ok(account.api.post("/v1/keys", json={"name": "Card 4111 1111 1111 1111"}), 201)
    assert made["name"].startswith("Card") and "4111 1111" not in made["name"]


async def test_an_expired_key_is_told_so_and_its_sessions_and_links_end(account):
    holder = with_key(account, "read-only", expires_at=in_days(1))
    visitor = Visitor(account.url, holder.key)
    async with second_node(account) as node:
        link = await Sessions(node.database).new_link(holder.key_id)
    expire(holder)

    assert ok(holder.api.get("/v1/calls"), 401)["detail"] == "the API key has expired"
    assert visitor.get("/console/calls").status_code == 303
    assert visitor.get(f"/console/sign-in/{link}").status_code == 401
    assert "That key has expired." in visitor.post("/console/sign-in", data={"key": holder.key}).text
    assert [key["is_active"] for key in ok(account.api.get("/v1/keys"))["data"]] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("end", [expire, revoke])
def test_a_keys_end_closes_its_chat_and_its_live_page(account, end):
    holder = with_key(account, "write")
    with (
        ModelServer("Of course.") as model,
        chat(factory_agent(account, model), holder.key) as talk,
        Visitor(account.url, holder.key).stream("GET", "/console/calls/live") as page,
    ):
        lines = page.iter_lines()
        assert next(lines).startswith("retry")
        end(holder)
        assert talk.next() == {"type": "error", "message": "the API key has expired or been revoked"}
        with pytest.raises(ConnectionClosed) as closed:
            talk.next()
        assert closed.value.rcvd.code == 1008
        # A stream that went on would send a comment every few seconds, for ever.
        assert sum(line.startswith(":") for line, _ in zip(lines, range(30), strict=False)) < 3
