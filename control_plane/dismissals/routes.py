"""/v1/calls/{id}/findings"""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import AfterValidator

from agent_factory.fields import Name, Remark, Strict
from control_plane.calls.routes import OwnCall, Store
from control_plane.calls.views import CallDetail, call_detail
from control_plane.dismissals import service
from control_plane.log.reader import read_log
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import Holder, NodeDep, found
from grading.false_alarm import false_alarm_of, written
from reducer.fold import fold_all
from reducer.redaction import redact_text

router = APIRouter(prefix="/v1/calls/{call_id}/findings/{finding_id}", tags=["calls"], route_class=JsonRoute)


class NewDismissal(Strict):
    """`by` is the key's name unless it is given."""

    reason: Remark
    by: Annotated[Name, AfterValidator(redact_text)] | None = None


@router.put("/dismissal")
async def dismiss_finding(
    node: NodeDep, store: Store, holder: Holder, call: OwnCall, finding_id: str, body: NewDismissal
) -> CallDetail:
    """Mark a finding as a false alarm. It stays listed and counts for nothing. Gives the rescored call."""
    await service.dismiss(node, call, finding_id, body.reason, body.by or redact_text(holder.key_name))
    row = found(await store.get(call.id), "call")
    return await asyncio.to_thread(call_detail, row, await node.log.state(row.id, at_least=row.last_seq))


@router.delete("/dismissal", status_code=204)
async def withdraw_dismissal(node: NodeDep, holder: Holder, call: OwnCall, finding_id: str) -> None:
    """The finding counts again."""
    await service.withdraw(node, call, finding_id, redact_text(holder.key_name))


@router.get("/test-case", response_class=Response)
async def export_test_case(node: NodeDep, call: OwnCall, finding_id: str) -> Response:
    """A file on which `sidecar audit` fails while it makes this finding. It holds the call's words."""
    log = await read_log(node.database, call.id)

    def write() -> bytes:
        state = fold_all(log)
        finding = found(service.findings_by_id(state).get(finding_id), "finding")
        return written(false_alarm_of(str(call.id), log, state, finding, state.dismissals.get(finding_id)))

    content = await asyncio.to_thread(write)
    name = f"false-alarm-{call.id.hex[:8]}-{finding_id}.json"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/json", headers=headers)
