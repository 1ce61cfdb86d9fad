from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.console import Visitor
from tests.support.server import new_account
from tests.support.webhooks import ok


def made(account, name="Second"):
    return ok(account.api.post("/v1/keys", json={"name": name}), 201)


def listed(api, **query):
    return ok(api.get("/v1/keys", params=query))["data"]


def test_a_new_key_works_and_is_shown_only_once(account):
    agent, new = account.agent(), made(account, " Billing ")
    assert (new["name"], new["last_four"], new["is_current"]) == ("Billing", new["key"][-4:], False)
    api = account.client(new["key"])
    assert [each["id"] for each in ok(api.get("/v1/agents"))["data"]] == [agent.id]
    assert [(key["name"], key["is_current"]) for key in listed(api)] == [("Billing", True), ("Desk", False)]
    assert new["key"] not in api.get("/v1/keys").text + str(account.sql("SELECT k::text FROM api_keys k"))
    cursor = ok(api.get("/v1/keys", params={"limit": 1}))["next_cursor"]
    assert [key["name"] for key in listed(api, cursor=cursor)] == ["Desk"]


@pytest.mark.parametrize(
    "body", [{}, {"name": " "}, {"name": "\0"}, {"name": "x" * 201}, {"name": "a", "b": 1}]
)
def test_a_key_needs_a_name_and_nothing_else(account, body):
    assert account.api.post("/v1/keys", json=body).status_code == 422


def test_revoking_refuses_the_key_and_ends_its_sessions(account):
    new = made(account)
    visitor = Visitor(account.url, new["key"])
    assert account.api.delete(f"/v1/keys/{new['id']}").status_code == 204
    assert account.client(new["key"]).get("/v1/keys").status_code == 401
    assert visitor.get("/console/settings").status_code == 303
    revoked_at = listed(account.api)[0]["revoked_at"]
    assert account.api.delete(f"/v1/keys/{new['id']}").status_code == 204
    assert listed(account.api)[0]["revoked_at"] == revoked_at is not None


def test_the_last_active_key_stays(account):
    account.api.delete(f"/v1/keys/{made(account)['id']}")
    refused = account.api.delete(f"/v1/keys/{listed(account.api)[1]['id']}")
    assert "last active key" in ok(refused, 409)["detail"]


def test_keys_that_revoke_themselves_at_once_leave_one(account):
    keys = [made(account) for _ in range(6)]
    account.api.delete(f"/v1/keys/{listed(account.api)[-1]['id']}")
    requests = [(account.client(key["key"]), f"/v1/keys/{key['id']}") for key in keys]
    with ThreadPoolExecutor(len(keys)) as pool:
        statuses = pool.map(lambda request: request[0].delete(request[1]).status_code, requests)
    assert sorted(statuses) == [204] * 5 + [409]


def test_another_accounts_key_is_not_found(account, server):
    theirs = made(new_account(server))
    for key_id in (theirs["id"], uuid4(), "nonsense"):
        assert account.api.delete(f"/v1/keys/{key_id}").status_code == 404
    assert len(listed(server.client(theirs["key"]))) == 2
    assert len(listed(account.api)) == 1
