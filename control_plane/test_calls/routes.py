"""/v1/test-runs"""

import asyncio
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Response

from control_plane.paging import Position
from control_plane.test_calls import authoring
from control_plane.test_calls.junit import junit_xml
from control_plane.test_calls.starting import start_run
from control_plane.test_calls.store import Run, RunStore
from control_plane.test_calls.suite import Suite
from control_plane.test_calls.views import RunDetail, RunSummary, run_detail, run_summary
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1", tags=["test calls"], route_class=JsonRoute)
router.include_router(authoring.router)


async def _store(node: NodeDep, account_id: AccountId) -> RunStore:
    return RunStore(node.database, account_id)


Store = Annotated[RunStore, Depends(_store)]


async def _own_run(store: Store, run_id: UUID) -> Run:
    return found(await store.get(run_id), "test run")


OwnRun = Annotated[Run, Depends(_own_run)]


@router.post("/test-runs", status_code=202)
async def create_run(node: NodeDep, account_id: AccountId, suite: Suite) -> RunSummary:
    """A worker plays it. It is over when `finished_at` is set."""
    return run_summary(await start_run(node, account_id, suite))


@router.get("/test-runs")
async def list_runs(store: Store, paging: PagingDep, agent: UUID | None = None) -> Page[RunSummary]:
    runs = await store.page(agent, paging.after, paging.limit + 1)
    return paging.page(runs, Position.of, run_summary)


@router.get("/test-runs/{run_id}")
async def get_run(store: Store, run: OwnRun) -> RunDetail:
    return await asyncio.to_thread(run_detail, run, await store.results(run))


@router.get("/test-runs/{run_id}/junit", response_class=Response)
async def get_junit(store: Store, run: OwnRun) -> Response:
    _check_over(run)
    return Response(junit_xml([await get_run(store, run)]), media_type="application/xml")


@router.post("/test-runs/{run_id}/cancel")
async def cancel_run(store: Store, run: OwnRun) -> RunSummary:
    """Calls under way are played to their end, and no more begin."""
    return run_summary(found(await store.cancel(run), "test run"))


@router.delete("/test-runs/{run_id}", status_code=204)
async def erase_run(store: Store, run: OwnRun) -> None:
    """Erase the run and its calls for good."""
    _check_over(run)
    await store.erase(run)


def _check_over(run: Run) -> None:
    if run.finished_at is None:
        raise Problem(409, "the run is not over yet")
