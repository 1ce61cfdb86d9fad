"""The account, call or agent that a command's argument names."""

from uuid import UUID

from control_plane.calls.store import CallRow, find_in_any_account
from control_plane.node import Node
from sidecar_oracle.private.errors import StartupError


async def named_account(node: Node, name: str) -> UUID:
    if (account_id := await node.keys.account_named(name)) is None:
        raise StartupError(f"There is no account named {name!r}: see `sidecar accounts list`.")
    return account_id


async def named_call(node: Node, call_id: str) -> CallRow:
    rows = await find_in_any_account(node.database, call_id)
    if not rows:
        raise StartupError(f"There is no call {call_id!r}.")
    if len(rows) > 1:
        ids = ", ".join(str(row.id) for row in rows)
        raise StartupError(f"Several agents have a call {call_id!r}. Name one of these: {ids}.")
    [row] = rows
    if row.status == "erased":
        raise StartupError(f"The call {call_id} was erased on {row.updated_at:%Y-%m-%d}.")
    return row


async def named_agent(node: Node, name: str) -> UUID:
    """In any account, and deleted ones too, since their calls remain."""
    rows = await node.database.run(
        "SELECT id FROM agents WHERE id::text = lower(%(name)s) OR definition->>'name' = %(name)s LIMIT 20",
        {"name": name},
    )
    ids: list[UUID] = [agent_id for (agent_id,) in rows]
    if not ids:
        raise StartupError(f"There is no agent {name!r}.")
    if len(ids) > 1:
        raise StartupError(
            f"Several agents are called {name!r}. Name one of these: {', '.join(map(str, ids))}."
        )
    return ids[0]
