"""/v1/audit"""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel
from sqlalchemy import ColumnElement, select

from control_plane.audit_trail.entries import Kind, Outcome, Via
from control_plane.audit_trail.tables import audit_entries
from control_plane.paging import Position, newest_first
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, Moment, NodeDep, Page, PagingDep

router = APIRouter(prefix="/v1/audit", tags=["account"], route_class=JsonRoute)

Conditions = list[ColumnElement[bool]]

_ACTION = 'Such as "call.read", or "call" for all that begin so.'


class AuditTarget(BaseModel):
    type: str
    id: str


class AuditEntry(BaseModel):
    """`actor` is the key's name, or for a command the system user. `status` is the reply's HTTP status."""

    id: UUID
    created_at: datetime
    key_id: UUID | None
    actor: str
    via: Via
    kind: Kind
    action: str
    route: str | None
    targets: list[AuditTarget]
    fields: list[str]
    outcome: Outcome
    status: int | None


async def conditions(
    key: UUID | None = None,
    target: Annotated[UUID | None, Query(description="The id of a call, an agent or anything else.")] = None,
    action: Annotated[str | None, Query(pattern=r"^[a-z_.]{1,80}$", description=_ACTION)] = None,
    kind: Kind | None = None,
    outcome: Outcome | None = None,
    via: Via | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
) -> Conditions:
    column = audit_entries.c
    equal = {"key_id": key, "kind": kind, "outcome": outcome, "via": via}
    wanted = [column[name] == value for name, value in equal.items() if value is not None]
    if target is not None:
        wanted.append(column.targets.contains([{"id": str(target)}]))
    if action is not None:
        wanted.append(column.action.startswith(action, autoescape=True))
    if since is not None:
        wanted.append(column.created_at >= since)
    if until is not None:
        wanted.append(column.created_at < until)
    return wanted


@router.get("")
async def list_audit_entries(
    node: NodeDep,
    account_id: AccountId,
    wanted: Annotated[Conditions, Depends(conditions)],
    paging: PagingDep,
) -> Page[AuditEntry]:
    """Who changed what, and who read which call. Newest first, and `until` is not included."""
    query = select(audit_entries).where(audit_entries.c.account_id == account_id, *wanted)
    async with node.database.transaction() as connection:
        rows = await connection.execute(
            newest_first(query, audit_entries, paging.after).limit(paging.limit + 1)
        )
    return paging.page(rows.all(), Position.of, lambda row: AuditEntry(**row._asdict()))
