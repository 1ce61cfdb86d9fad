"""/v1/agents/{id}/directives, the versions, and /v1/agents/{id}/directive, where things stand."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

from fastapi import APIRouter, Depends
from pydantic import AfterValidator, Field
from sqlalchemy import Row, Table, tuple_

from agent_factory.fields import Remark, Strict
from control_plane.directives import views
from control_plane.directives.lifecycle import Action, changing
from control_plane.directives.optimizing import request_step
from control_plane.directives.settings import MAX_DIRECTIVE_CHARACTERS
from control_plane.directives.store import MOST_SHOWN, DirectiveStore
from control_plane.directives.tables import directives, history, steps, trials
from control_plane.paging import Position
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import NodeDep, OwnAgent, Page, Paging, PagingDep, found
from control_plane.web.problems import Problem
from optimizer.critic import plain
from reducer.redaction import redact_text

router = APIRouter(prefix="/v1/agents/{agent_id}", tags=["directives"], route_class=JsonRoute)

Item = TypeVar("Item")


def _wording(text: str) -> str:
    if not (text := plain(text)):
        raise ValueError("must not be empty")
    if redact_text(text) != text:
        raise ValueError("must not hold a card number")
    return text


class NewDirective(Strict):
    """`status` is where it begins: waiting for approval, on trial, or active with no trial."""

    text: Annotated[str, Field(max_length=2 * MAX_DIRECTIVE_CHARACTERS), AfterValidator(_wording)]
    rationale: Remark | None = None
    status: Literal["proposed", "canary", "active"] = "proposed"


class Why(Strict):
    reason: Remark | None = None


async def _store(node: NodeDep, agent: OwnAgent) -> DirectiveStore:
    return DirectiveStore(node.database, agent)


Store = Annotated[DirectiveStore, Depends(_store)]


@router.post("/directives", status_code=201)
async def write_directive(
    node: NodeDep, agent: OwnAgent, store: Store, new: NewDirective
) -> views.DirectiveView:
    """A version written by hand. To edit one, write the next."""
    if len(new.text) > (most := agent.definition.directive.max_characters):
        raise Problem(
            422, f"text: has {len(new.text):,} characters, and directive.max_characters is {most:,}"
        )
    async with changing(node, agent) as lifecycle:
        version = await lifecycle.propose(new.text, new.rationale)
        if new.status == "canary":
            await lifecycle.approve(version, "operator", None)
        elif new.status == "active":
            await lifecycle.activate(version, new.rationale)
    return await get_directive(store, version)


@router.get("/directives")
async def list_directives(store: Store, paging: PagingDep) -> Page[views.DirectiveView]:
    rows = await store.page(directives, paging.after, paging.limit + 1)
    measured = await store.measured(rows)
    return paging.page(rows, Position.of, lambda row: views.directive_view(row, measured))


@router.get("/directives/{version}")
async def get_directive(store: Store, version: int) -> views.DirectiveView:
    row = found(await store.version(version), "version")
    return views.directive_view(row, await store.measured([row]))


@router.post("/directives/{version}/{action}")
async def act_on_directive(
    node: NodeDep,
    agent: OwnAgent,
    store: Store,
    version: int,
    action: Action,
    why: Why | None = None,
) -> views.DirectiveView:
    """`approve` begins a trial, and `activate` skips it. `pin` activates, and stops the optimizer."""
    found(await store.version(version), "version")
    reason = why.reason if why else None
    async with changing(node, agent) as lifecycle:
        match action:
            case "approve":
                await lifecycle.approve(version, "operator", reason)
            case "reject":
                await lifecycle.reject(version, reason)
            case "activate":
                await lifecycle.activate(version, reason)
            case "pin":
                await lifecycle.pin(version, reason)
            case "rollback":
                await lifecycle.roll_back(version, reason)
    return await get_directive(store, version)


@router.get("/directive")
async def get_standing(agent: OwnAgent, store: Store) -> views.StandingView:
    """What new calls get, the trial that is running, and what waits for approval."""
    active, trial = await store.versions("active"), await store.running_trial()
    return views.StandingView(
        active=views.directive_view(active[0], await store.measured(active)) if active else None,
        is_pinned=agent.standing.is_pinned,
        trial=views.trial_view(trial) if trial else None,
        proposed=[views.directive_view(row, {}) for row in await store.versions("proposed")],
    )


@router.delete("/directive/pin", status_code=204)
async def unpin(node: NodeDep, agent: OwnAgent) -> None:
    async with changing(node, agent) as lifecycle:
        await lifecycle.unpin()


@router.get("/directive/compare")
async def compare_directives(store: Store, before: int, after: int) -> views.Comparison:
    old, new = [found(await store.version(version), "version") for version in (before, after)]
    measured = await store.measured([old, new])
    between = tuple_(trials.c.version, trials.c.control_version).in_([(before, after), (after, before)])
    return views.Comparison(
        before=views.directive_view(old, measured),
        after=views.directive_view(new, measured),
        diff=views.word_diff(old.text, new.text),
        trials=[views.trial_view(row) for row in await store.page(trials, None, MOST_SHOWN, between)],
    )


@router.get("/directive/history")
async def list_history(store: Store, paging: PagingDep) -> Page[views.HappeningView]:
    return await _page(store, history, paging, views.HappeningView.model_validate)


@router.get("/directive/trials")
async def list_trials(store: Store, paging: PagingDep) -> Page[views.TrialView]:
    return await _page(store, trials, paging, views.trial_view)


@router.post("/directive/steps", status_code=202)
async def optimize(node: NodeDep, agent: OwnAgent, store: Store) -> views.StepDetail:
    """Ask the critic for the next version. While a step is pending, this gives that one."""
    return await get_step(store, await request_step(node, agent))


@router.get("/directive/steps")
async def list_steps(store: Store, paging: PagingDep) -> Page[views.StepView]:
    return await _page(store, steps, paging, views.StepView.model_validate)


@router.get("/directive/steps/{step_id}")
async def get_step(store: Store, step_id: UUID) -> views.StepDetail:
    step = found(await store.step(step_id), "step")
    return views.StepDetail.model_validate({**step._mapping, "reports": await store.reports_read(step_id)})


async def _page(
    store: DirectiveStore, table: Table, paging: Paging, view: Callable[[Row[Any]], Item]
) -> Page[Item]:
    rows = await store.page(table, paging.after, paging.limit + 1)
    return paging.page(rows, Position.of, view)
