"""/v1/retention"""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from agent_factory.fields import Strict
from control_plane.retention.policy import Days, Preview, Retention, RetentionStore
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep

router = APIRouter(prefix="/v1/retention", tags=["account"], route_class=JsonRoute)


class Rule(Strict):
    # Strict, or `true` would be taken for one day.
    days: Annotated[Days, Field(strict=True)] | None


async def _store(node: NodeDep, account_id: AccountId) -> RetentionStore:
    return RetentionStore(node.database, account_id)


Store = Annotated[RetentionStore, Depends(_store)]


@router.get("")
async def get_retention(store: Store) -> Retention:
    return await store.get()


@router.put("")
async def set_retention(store: Store, rule: Rule) -> Retention:
    """Erase each ended call `days` after we first stored it, starting within seconds. Null keeps them."""
    await store.set(rule.days)
    return await store.get()


@router.get("/preview")
async def preview_retention(store: Store, days: Days) -> Preview:
    """What that many days would erase now. It changes nothing."""
    return await store.preview(days)
