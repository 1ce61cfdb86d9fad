"""Writing to the audit record. An entry holds ids and names, and never a value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
from uuid import UUID, uuid4

from psycopg.types.json import Jsonb

from control_plane.storage.database import Database

Via = Literal["api", "console", "command"]
Kind = Literal["change", "read"]
Outcome = Literal["succeeded", "failed", "refused", "unknown"]


class Actor(NamedTuple):
    """A key, or whoever ran a command."""

    account_id: UUID
    via: Via
    name: str
    key_id: UUID | None = None


class Target(NamedTuple):
    type: str
    id: str


@dataclass
class Entry:
    actor: Actor
    kind: Kind
    action: str
    route: str | None = None
    targets: list[Target] = field(default_factory=list)
    fields: Sequence[str] = ()
    outcome: Outcome = "unknown"
    status: int | None = None
    id: UUID = field(default_factory=uuid4)


def targets_of(kind: str, ids: Iterable[object]) -> list[Target]:
    return [Target(kind, str(each)) for each in ids]


async def write(database: Database, entry: Entry) -> None:
    await database.run(
        """
        INSERT INTO audit_entries
            (id, account_id, key_id, actor, via, kind, action, route, targets, fields, outcome, status)
        VALUES (%(id)s, %(account_id)s, %(key_id)s, %(name)s, %(via)s, %(kind)s, %(action)s, %(route)s,
                %(targets)s, %(fields)s, %(outcome)s, %(status)s)
        """,
        _values(entry),
    )


async def settle(database: Database, entry: Entry) -> None:
    """Say what came of an entry that was written before its outcome was known."""
    await database.run(
        "UPDATE audit_entries"
        " SET outcome = %(outcome)s, status = %(status)s, targets = %(targets)s, fields = %(fields)s"
        " WHERE id = %(id)s",
        _values(entry),
    )


def _values(entry: Entry) -> dict[str, Any]:
    targets = [target._asdict() for target in dict.fromkeys(entry.targets)]
    return {**vars(entry), **entry.actor._asdict(), "targets": Jsonb(targets), "fields": list(entry.fields)}
