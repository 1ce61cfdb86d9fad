"""/v1/keys"""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from agent_factory.fields import Name, Strict
from control_plane.accounts.keys import AccountKeys, KeyHolder, KeyRow, LastKey
from control_plane.accounts.scopes import KeyScope
from control_plane.paging import Position
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, Holder, Moment, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1/keys", tags=["account"], route_class=JsonRoute)


class NewKey(Strict):
    """Without `expires_at`, it lasts as long as the key that makes it."""

    name: Name
    scope: KeyScope = "admin"
    expires_at: Moment | None = None


class KeyView(BaseModel):
    """`is_current` marks the key that made this request."""

    id: UUID
    name: str
    last_four: str
    created_at: datetime
    revoked_at: datetime | None
    scope: KeyScope
    expires_at: datetime | None
    is_active: bool
    is_current: bool


class KeyWithSecret(KeyView):
    key: str


async def _own_keys(node: NodeDep, account_id: AccountId) -> AccountKeys:
    return AccountKeys(node.database, account_id)


OwnKeys = Annotated[AccountKeys, Depends(_own_keys)]


@router.get("")
async def list_keys(keys: OwnKeys, holder: Holder, paging: PagingDep) -> Page[KeyView]:
    """Newest first, the revoked ones too."""
    rows = await keys.page(paging.after, paging.limit + 1)
    return paging.page(rows, Position.of, lambda row: _view(row, holder))


@router.get("/current")
async def get_current_key(keys: OwnKeys, holder: Holder) -> KeyView:
    """The key that asks, whatever its scope."""
    return _view(found(await keys.get(holder.key_id), "key"), holder)


@router.post("", status_code=201)
async def create_key(keys: OwnKeys, holder: Holder, wanted: NewKey) -> KeyWithSecret:
    """The key is shown here, and never again."""
    if wanted.expires_at and wanted.expires_at <= datetime.now(UTC):
        raise Problem(422, "expires_at: must be in the future")
    if wanted.expires_at and holder.expires_at and wanted.expires_at > holder.expires_at:
        own = holder.expires_at.astimezone(UTC).isoformat(timespec="seconds")
        raise Problem(403, f"expires_at: a key cannot outlast the one that makes it, which expires at {own}")
    row, key = await keys.create(wanted.name, wanted.scope, wanted.expires_at or holder.expires_at)
    return KeyWithSecret(**dict(_view(row, holder)), key=key)


@router.delete("/{key_id}", status_code=204)
async def revoke_key(keys: OwnKeys, key_id: UUID) -> None:
    """Refuse the key from now on, and end its sessions and sockets."""
    try:
        found(await keys.revoke(key_id), "key")
    except LastKey:
        raise Problem(
            409,
            "this is the account's last active key with the scope admin, or the last such that never expires;"
            " create another first",
        ) from None


def _view(row: KeyRow, holder: KeyHolder) -> KeyView:
    return KeyView.model_validate({**row._asdict(), "is_current": row.id == holder.key_id})
