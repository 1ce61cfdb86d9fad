"""/v1/agents/{id}/imports"""

from tempfile import SpooledTemporaryFile
from typing import Annotated, BinaryIO, cast

from fastapi import APIRouter, Query, Request, Response

from adapters.files import read_calls
from control_plane.admission.errors import Busy, counted
from control_plane.imports.importer import Importer, ImportTally
from control_plane.limits import MAX_IMPORT_BYTES, MAX_UNPACKED_IMPORT_BYTES
from control_plane.web.bodies import upload
from control_plane.web.dependencies import NodeDep, OwnAgent
from control_plane.web.problems import MOST_ERRORS, Problem, problem

router = APIRouter(tags=["calls"])

_KEPT_IN_MEMORY_BYTES = 16 * 2**20


@router.post("/v1/agents/{agent_id}/imports", response_model=ImportTally)
async def import_calls(
    request: Request,
    node: NodeDep,
    agent: OwnAgent,
    name: Annotated[str, Query(max_length=200)] = "upload",
    tool_data: bool = True,
) -> ImportTally | Response:
    """The body is one file of any kind that `sidecar audit` reads. Sending it again changes nothing."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Problem(415, "send the file itself as the body, not a form")
    importer = Importer(node, agent, has_tool_data=tool_data)
    lane = node.capacity.share_of(agent.account_id).imports
    try:
        await lane.enter()
    except Busy as refusal:
        raise counted(refusal) from None
    try:
        with SpooledTemporaryFile(_KEPT_IN_MEMORY_BYTES) as file:
            async for chunk in upload(request, MAX_IMPORT_BYTES):
                file.write(chunk)
            file.seek(0)
            await importer.load_all(
                read_calls(cast(BinaryIO, file), name, max_bytes=MAX_UNPACKED_IMPORT_BYTES)
            )
    finally:
        lane.leave()
    tally = importer.tally
    if not tally.imported and not tally.existing:
        causes = [
            f"{each.file}{f', line {each.line}' if each.line else ''}: {each.cause}"
            for each in tally.problems[:MOST_ERRORS]
        ]
        return problem(422, causes[0], errors=[{"field": "file", "message": cause} for cause in causes])
    return tally
