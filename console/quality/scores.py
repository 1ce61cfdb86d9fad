"""The distribution of scores, and the calls behind each of its figures."""

import asyncio
from dataclasses import replace
from uuid import UUID

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from console.quality.scope import SOURCES, ScopeDep
from control_plane.grading.distributions import Distributions
from control_plane.grading.reports import Reports
from control_plane.grading.routes import list_reports
from control_plane.web.dependencies import AccountId, NodeDep, PagingDep
from grading.ssr.table import LABELS, score_of

router = APIRouter()

_MOST_GROUPS = 50
_LABEL_SCORES = {label: score_of(label) for label in LABELS}


@router.get("")
async def show_scores(node: NodeDep, account_id: AccountId, page: PageDep, scope: ScopeDep) -> Response:
    distributions, selection = Distributions(node.database, account_id), scope.whole
    by_criterion, grouped = await asyncio.gather(
        distributions.grouped(selection, "criterion"),
        distributions.grouped(selection, "directive_version" if selection.agent else "agent"),
    )
    agent_id = selection.agent
    if agent_id is None and len(grouped.groups) == 1:
        agent_id = UUID(str(next(iter(grouped.groups))))
        grouped = await distributions.grouped(replace(selection, agent=agent_id), "directive_version")
    groups = list(grouped.groups.items())
    return await page.show(
        "quality/scores.html",
        scope=scope,
        whole=grouped.whole,
        criteria=sorted(by_criterion.groups.items(), key=lambda each: (each[1].mean is None, each[1].mean)),
        agent_id=agent_id,
        groups=groups[::-1] if agent_id else sorted(groups, key=lambda each: -each[1].calls),
        most_groups=_MOST_GROUPS,
        label_scores=_LABEL_SCORES,
        sources=SOURCES,
    )


@router.get("/calls")
async def show_calls(
    node: NodeDep, account_id: AccountId, page: PageDep, scope: ScopeDep, paging: PagingDep
) -> Response:
    reports = await list_reports(node, account_id, scope.listed, paging)
    return await page.show(
        "quality/calls.html",
        scope=scope,
        reports=reports,
        starts=await Reports(node.database, account_id).starts_of(reports.data),
        sources=SOURCES,
        label_scores=_LABEL_SCORES,
    )
