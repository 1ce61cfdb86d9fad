"""Further keys of an account, and its audit record."""

import copy

from tests.support.webhooks import ok


def with_key(account, scope, **fields):
    """The same account, whose `api`, `key` and `key_id` are those of a new key."""
    made = ok(account.api.post("/v1/keys", json={"name": scope, "scope": scope, **fields}), 201)
    holder = copy.copy(account)
    holder.key, holder.key_id, holder.api = made["key"], made["id"], account.client(made["key"])
    return holder


def expire(holder):
    holder.sql("UPDATE api_keys SET expires_at = now() WHERE id = %s", holder.key_id)


def revoke(holder):
    holder.sql("UPDATE api_keys SET revoked_at = now() WHERE id = %s", holder.key_id)


def entries(account, **filters):
    """Oldest first."""
    return ok(account.api.get("/v1/audit", params={"limit": 1000, **filters}))["data"][::-1]
