from uuid import uuid4

import pytest

from tests.support.keys import entries
from tests.support.server import new_account


@pytest.mark.slow
def test_the_command_makes_lists_and_revokes_a_lesser_key_and_says_so_in_the_record(server):
    account, name = new_account(server), uuid4().hex
    options = (
        "--account",
        account.account_id,
        "--name",
        name,
        "--scope",
        "read-only",
        "--expires-in-days",
        2,
    )
    api = server.client(server.run("keys", "create", *options).stdout.strip())
    made = api.get("/v1/keys/current").json()
    assert api.get("/v1/keys").status_code == 403

    [line] = [each for each in server.run("keys", "list").stdout.splitlines() if name in each]
    *_, state, _, scope, expiry = line.split("\t")
    assert (state, scope, expiry[:19]) == ("active", "read-only", made["expires_at"][:19])

    assert server.run("keys", "revoke", made["id"]).returncode == 0
    assert api.get("/v1/calls").status_code == 401
    assert [
        (each["action"], each["key_id"]) for each in entries(account, via="command", target=made["id"])
    ] == [
        ("key.create", None),
        ("key.revoke", None),
    ]
