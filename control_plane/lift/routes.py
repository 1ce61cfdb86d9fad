"""/v1/objective/lift, and the business outcome of a call."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, PlainValidator, ValidationError

from adapters.base import Malformed
from agent_factory.fields import Strict
from control_plane.calls.routes import OwnCall
from control_plane.calls.store import ref_of
from control_plane.grading.routes import check_agent
from control_plane.lift.report import LiftReport, lift_report
from control_plane.limits import MAX_API_BYTES
from control_plane.log.change import Change
from control_plane.web.bodies import read_body
from control_plane.web.dependencies import AccountId, Moment, NodeDep
from control_plane.web.problems import Problem
from reducer.events import OutcomePosted

router = APIRouter(prefix="/v1", tags=["lift"])

MAX_OUTCOME = 10**12


def _as_number(value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, int | float):
        raise ValueError("must be a number, true, false or null")
    if not abs(value) <= MAX_OUTCOME:
        raise ValueError(f"must be a finite number from -{MAX_OUTCOME:,} to {MAX_OUTCOME:,}")
    return float(value)


class NewOutcome(Strict):
    value: Annotated[float | None, PlainValidator(_as_number, json_schema_input_type=float | bool | None)]


class OutcomeView(BaseModel):
    call_id: UUID
    value: float | None


async def _new_outcome(request: Request) -> NewOutcome:
    """`JsonRoute` would read NaN as null, which takes an outcome back."""
    try:
        return NewOutcome.model_validate_json(await read_body(request, MAX_API_BYTES))
    except ValidationError as error:
        faults = error.errors()
        if faults[0]["type"] == "json_invalid":
            raise Malformed(faults[0]["msg"]) from None
        raise RequestValidationError([{**each, "loc": ("body", *each["loc"])} for each in faults]) from None


_OUTCOME_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": NewOutcome.model_json_schema()}},
    }
}


@router.get("/objective/lift")
async def get_lift(
    node: NodeDep,
    account_id: AccountId,
    agent: UUID | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
) -> LiftReport:
    """Supervised calls less held-out ones, among those first heard of from `since` and before `until`."""
    await check_agent(node, account_id, agent)
    if since is not None and until is not None and since > until:
        raise Problem(422, "since: must not be later than until")
    return await lift_report(node.database, account_id, agent, since, until)


@router.put("/calls/{call_id}/outcome", openapi_extra=_OUTCOME_BODY)
@router.post("/calls/{call_id}/outcome", openapi_extra=_OUTCOME_BODY)
async def post_outcome(
    node: NodeDep, call: OwnCall, body: Annotated[NewOutcome, Depends(_new_outcome)]
) -> OutcomeView:
    """Say what the call was worth. The latest value stands, and null takes it back."""

    def build(change: Change) -> None:
        if change.state.outcome != body.value:
            change.add(OutcomePosted(value=body.value))

    change = await node.log.append(ref_of(call), build, at_least=call.last_seq)
    return OutcomeView(call_id=call.id, value=change.state.outcome)
