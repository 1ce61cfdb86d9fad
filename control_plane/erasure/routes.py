"""/v1/erasures. The number travels in a body, since URLs end up in logs."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import AfterValidator, Field, StrictBool

from agent_factory.fields import Strict
from control_plane.audit_trail.watching import concerning
from control_plane.campaigns.numbers import region_code
from control_plane.erasure.callers import Caller, Erasure, Mentions
from control_plane.erasure.spellings import Number
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1/erasures", tags=["account"], route_class=JsonRoute)


class ErasureWish(Strict):
    """`region` is the country of a number that has no +, such as US.

    `mentions` is what to do about other calls in which the number was said or given to a tool. To `list` or
    `erase` them takes a read of all the account's calls. Appointments that are kept go once they are over.
    """

    number: str = Field(max_length=200)
    region: Annotated[str, Field(max_length=20), AfterValidator(region_code)] | None = None
    mentions: Mentions = "list"
    keep_appointments_to_come: StrictBool = False


async def caller_in(node: NodeDep, account_id: AccountId, wish: ErasureWish) -> Caller:
    try:
        number = Number.read(wish.number, wish.region)
    except ValueError as error:
        raise Problem(422, f"number: {error}") from None
    keeps = wish.keep_appointments_to_come
    return await Caller.find(node, account_id, number, wish.mentions, keeps_appointments=keeps)


Wanted = Annotated[Caller, Depends(caller_in)]


@router.post("/preview")
async def preview_erasure(caller: Wanted) -> Erasure:
    """What erasing a phone number would take. It changes nothing."""
    return await caller.preview()


@router.post("")
async def erase_caller(caller: Wanted) -> Erasure:
    """Erase all that the account holds about a phone number, but its do-not-call entry. Safe to repeat."""
    concerning("call", caller.call_ids)
    return await caller.erase()
