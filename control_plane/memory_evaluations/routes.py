"""/v1/memory-evaluations"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response

from adapters.payload import storable_text
from control_plane.limits import TooLarge
from control_plane.memory_evaluations.limits import LONGEST_NAME, MAX_RUN_BYTES
from control_plane.memory_evaluations.reading import read_run
from control_plane.memory_evaluations.store import EvaluationStore
from control_plane.memory_evaluations.views import EvaluationDetail, EvaluationView
from control_plane.paging import Position
from control_plane.web.bodies import JsonRoute, json_reply, read_body
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found
from reducer.redaction import redact_text

router = APIRouter(prefix="/v1/memory-evaluations", tags=["memory"], route_class=JsonRoute)

NOUN = "evaluation run"

_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}
# Masking a large run takes seconds, and live calls share this process, so uploads take turns.
_reader = ThreadPoolExecutor(1, thread_name_prefix="evaluations")


async def _store(node: NodeDep, account_id: AccountId) -> EvaluationStore:
    return EvaluationStore(node.database, account_id)


Store = Annotated[EvaluationStore, Depends(_store)]


@router.post("", status_code=201, openapi_extra=_BODY)
async def store_evaluation(
    request: Request, store: Store, name: Annotated[str, Query(max_length=LONGEST_NAME)] = ""
) -> EvaluationView:
    """The body is what `sidecar eval memory --format json` prints. Card numbers in it are masked."""
    try:
        body = await read_body(request, MAX_RUN_BYTES)
    except TooLarge as error:
        raise TooLarge(f"{error}: run the evaluation with fewer --calls or --runs") from None
    report = await asyncio.get_running_loop().run_in_executor(_reader, read_run, body)
    return await store.add(report, redact_text(storable_text(name)).strip() or None)


@router.get("")
async def list_evaluations(store: Store, paging: PagingDep) -> Page[EvaluationView]:
    runs = await store.page(paging.after, paging.limit + 1)
    return paging.page(runs, Position.of, lambda run: run)


@router.get("/{evaluation_id}", response_model=EvaluationDetail)
async def get_evaluation(store: Store, evaluation_id: UUID) -> Response:
    run, report = found(await store.get(evaluation_id), NOUN)
    return json_reply(run.model_dump(mode="json") | {"report": msgspec.Raw(report)})


@router.delete("/{evaluation_id}", status_code=204)
async def erase_evaluation(store: Store, evaluation_id: UUID) -> None:
    """Erase the run, with the calls' words that it holds."""
    found(await store.erase(evaluation_id), NOUN)
