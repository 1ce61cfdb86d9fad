"""An agent's versions: all of them, one beside another, and the form for the next."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from console.frame.page import PageDep
from console.frame.query import Filters
from control_plane.directives import routes as api
from control_plane.directives import views
from control_plane.directives.prospects import prospects_of
from control_plane.web.dependencies import NodeDep, OwnAgent, PagingDep, found

router = APIRouter(prefix="/{agent_id}")


class Other(Filters):
    against: int | None = None


class Source(Filters):
    edit: int | None = None


@router.get("/versions")
async def show_versions(page: PageDep, agent: OwnAgent, store: api.Store, paging: PagingDep) -> Response:
    versions = await api.list_directives(store, paging)
    authors = await store.authors([each.version for each in versions.data])
    return await page.show("directives/versions.html", agent=agent, versions=versions, authors=authors)


@router.get("/versions/{number}")
async def show_version(
    node: NodeDep,
    page: PageDep,
    agent: OwnAgent,
    store: api.Store,
    number: int,
    asked: Annotated[Other, Query()],
) -> Response:
    row = found(await store.version(number), "version")
    if asked.against in (None, number):
        other = await store.version(row.parent_version or number - 1)
    else:
        other = found(await store.version(asked.against or 0), "version")
    measured = await store.measured([row, other] if other else [row])
    choices = {each.version: each for each in (*await store.versions(), other) if each is not None}
    return await page.show(
        "directives/version.html",
        agent=agent,
        version=views.directive_view(row, measured),
        other=views.directive_view(other, measured) if other else None,
        diff=await asyncio.to_thread(views.word_diff, other.text, row.text) if other else None,
        choices=[(each, f"Version {each}") for each in choices if each != number],
        prospects=await prospects_of(node.database, agent),
        authors=await store.authors([number, other.version] if other else [number]),
        trials=[views.trial_view(each) for each in await store.trials_of(number)],
        step=await store.step(row.step_id) if row.step_id else None,
        reports=await store.reports_read(row.step_id) if row.step_id else [],
    )


@router.get("/write")
async def show_form(
    node: NodeDep, page: PageDep, agent: OwnAgent, store: api.Store, asked: Annotated[Source, Query()]
) -> Response:
    return await page.show(
        "directives/write.html",
        agent=agent,
        source=None if asked.edit is None else found(await store.wording(asked.edit), "version"),
        prospects=await prospects_of(node.database, agent),
    )
