"""Cursors over rows listed newest first."""

import base64
from datetime import datetime
from typing import Any, NamedTuple, Protocol, Self
from uuid import UUID

from sqlalchemy import Select, Table, tuple_


class Listed(Protocol):
    @property
    def created_at(self) -> datetime: ...

    @property
    def id(self) -> UUID: ...


class Position(NamedTuple):
    created_at: datetime
    id: UUID

    @classmethod
    def of(cls, row: Listed) -> Self:
        return cls(row.created_at, row.id)

    def cursor(self) -> str:
        return (
            base64.urlsafe_b64encode(f"{self.created_at.isoformat()} {self.id}".encode()).decode().rstrip("=")
        )

    @classmethod
    def from_cursor(cls, cursor: str) -> Self:
        """Raises ValueError for a cursor that is not ours."""
        created_at, row_id = base64.urlsafe_b64decode(cursor + "==").decode().split()
        return cls(datetime.fromisoformat(created_at), UUID(row_id))


def newest_first(query: Select[Any], table: Table, after: Position | None) -> Select[Any]:
    if after is not None:
        query = query.where(tuple_(table.c.created_at, table.c.id) < tuple(after))
    return query.order_by(table.c.created_at.desc(), table.c.id.desc())
