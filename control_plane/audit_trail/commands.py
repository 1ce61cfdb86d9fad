"""How a command that works on the database itself enters the audit record."""

import getpass
import os
from collections.abc import Sequence
from uuid import UUID

from control_plane.audit_trail.entries import Actor, Entry, Kind, targets_of, write
from control_plane.storage.database import Database


async def record_command(
    database: Database,
    account_id: UUID | None,
    action: str,
    *,
    kind: Kind = "change",
    fields: Sequence[str] = (),
    **ids: UUID | Sequence[UUID],
) -> None:
    """Without an account, it enters every account's record. Each further keyword is a type of target."""
    targets = [
        target
        for name, given in ids.items()
        for target in targets_of(name, [given] if isinstance(given, UUID) else given)
    ]
    concerned = [(account_id,)] if account_id else await database.run("SELECT id FROM accounts")
    for (each,) in concerned:
        actor = Actor(each, "command", _system_user())
        await write(database, Entry(actor, kind, action, targets=targets, fields=fields, outcome="succeeded"))


def _system_user() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
