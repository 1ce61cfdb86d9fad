"""Runs of test calls: the list, one run, and one pair of its calls."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters
from console.quality.scope import ScopeDep
from console.quality.transcripts import Transcript, transcript_of
from console.quality.verdicts import PAIRED
from control_plane.log.call_log import Erased
from control_plane.node import Node
from control_plane.test_calls.routes import OwnRun, Store, get_run, list_runs
from control_plane.test_calls.store import Run, RunStore
from control_plane.test_calls.views import CallResult, Pair, RunDetail, RunSummary, ScenarioResult
from control_plane.web.dependencies import AccountId, NodeDep, Page, Paging, PagingDep, found

router = APIRouter(prefix="/test-runs")

_RUNS_A_PAGE = 25
_PAIRS_A_PAGE = 50
_MOST_LINES = 400


class PairFilters(Filters):
    show: Literal["failed", "different"] | None = None
    cursor: int = Field(default=0, ge=0)


Shown = Annotated[PairFilters, Query()]


@dataclass(frozen=True)
class Placed:
    """A pair, and its scenario with that one's `number`, from 1."""

    number: int
    scenario: ScenarioResult
    pair: Pair

    def is_wanted(self, filters: PairFilters) -> bool:
        ours, theirs = self.pair.supervised, self.pair.unsupervised
        if filters.show == "failed":
            return ours is not None and ours.outcome != "passed"
        if filters.show == "different":
            return ours is not None and theirs is not None and _grade(ours) != _grade(theirs)
        return True


@router.get("")
async def show_runs(page: PageDep, scope: ScopeDep, store: Store, paging: PagingDep) -> Response:
    runs = await _runs(store, paging, scope.filters.agent)
    return await page.show("quality/runs.html", scope=scope, runs=runs)


@router.get("/live")
async def follow_runs(
    request: Request, account_id: AccountId, page: PageDep, scope: ScopeDep, store: Store, paging: PagingDep
) -> Response:
    agent_id = scope.filters.agent

    async def probe() -> object:
        return [_progress(run) for run in await store.page(agent_id, paging.after, _RUNS_A_PAGE)]

    async def regions() -> list[str]:
        runs = await _runs(store, paging, agent_id)
        return [await page.render("quality/runs_region.html", scope=scope, runs=runs)]

    return live.stream(request, live.Subject(("runs", account_id, agent_id, paging.after), probe, 1), regions)


@router.get("/{run_id}")
async def show_run(page: PageDep, store: Store, run: OwnRun, filters: Shown) -> Response:
    return await page.show("quality/run.html", **await _run_values(store, run, filters))


@router.get("/{run_id}/live")
async def follow_run(request: Request, page: PageDep, store: Store, run: OwnRun, filters: Shown) -> Response:
    async def probe() -> object:
        return (now := await store.get(run.id)) and _progress(now)

    async def regions() -> list[str]:
        now = found(await store.get(run.id), "test run")
        return [await page.render("quality/run_region.html", **await _run_values(store, now, filters))]

    return live.stream(request, live.Subject(("run", run.id), probe, 0.5), regions)


@router.get("/{run_id}/{number}/{repeat}")
async def show_pair(
    node: NodeDep, page: PageDep, store: Store, run: OwnRun, number: int, repeat: int
) -> Response:
    detail = await get_run(store, run)
    pairs = _pairs(detail)
    places = {(each.number, each.pair.repeat): at for at, each in enumerate(pairs)}
    at = found(places.get((number, repeat)), "scenario or repeat")
    return await page.show(
        "quality/pair.html",
        run=detail,
        placed=pairs[at],
        earlier=pairs[at - 1] if at else None,
        later=next(iter(pairs[at + 1 :]), None),
        transcripts={arm: await _transcript(node, getattr(pairs[at].pair, arm)) for arm in detail.counts},
    )


async def _runs(store: RunStore, paging: Paging, agent_id: UUID | None) -> Page[RunSummary]:
    return await list_runs(store, replace(paging, limit=_RUNS_A_PAGE), agent_id)


async def _run_values(store: RunStore, run: Run, filters: PairFilters) -> dict[str, Any]:
    detail = await get_run(store, run)
    wanted = [each for each in _pairs(detail) if each.is_wanted(filters)]
    end = filters.cursor + _PAIRS_A_PAGE
    return {
        "run": detail,
        "filters": filters,
        "pairs": wanted[filters.cursor : end],
        "next_cursor": end if end < len(wanted) else None,
        "measures": PAIRED,
    }


async def _transcript(node: Node, call: CallResult | None) -> Transcript | None:
    if call is not None and call.call_id is not None:
        with suppress(Erased):
            state = await node.log.state(call.call_id)
            return await asyncio.to_thread(transcript_of, state, _MOST_LINES, with_whispers=True)
    return None


def _pairs(run: RunDetail) -> list[Placed]:
    return [Placed(number, each, pair) for number, each in enumerate(run.scenarios, 1) for pair in each.pairs]


def _grade(call: CallResult) -> object:
    return call.outcome, call.deterministic_score


def _progress(run: Run) -> object:
    return run.id, run.status, len(run.tally), run.finished_at
