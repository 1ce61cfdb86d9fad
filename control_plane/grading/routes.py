"""/v1/objective, /v1/reports, and a person's say in a call's grade."""

from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from control_plane.calls.downloads import download, in_batches
from control_plane.calls.routes import OwnCall, Store, Text
from control_plane.grading import exports, review
from control_plane.grading.agreement import AgreementReport, agreement
from control_plane.grading.distributions import Distributions, GroupBy, Key
from control_plane.grading.reports import ReportDetail, Reports, ReportSummary, position_of, report_detail
from control_plane.grading.selection import DatedBy, Review, Selection
from control_plane.node import Node
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, Moment, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem
from grading.distribution import Distribution
from grading.ssr.table import BUCKETS
from reducer.judgement import Label, ScoreSource

router = APIRouter(prefix="/v1", tags=["grading"], route_class=JsonRoute)

_FORMATS = {"csv": (exports.csv_rows, "text/csv"), "jsonl": (exports.json_lines, "application/x-ndjson")}


class Group(Distribution):
    key: Key


class DistributionReport(Distribution):
    groups: list[Group] | None = None


async def check_agent(node: Node, account_id: UUID, agent_id: UUID | None) -> None:
    """It must be the account's, or have been: a deleted agent's calls are kept, and so are their grades."""
    if agent_id is not None:
        owned = [each for each in await node.agents.load([agent_id]) if each.account_id == account_id]
        found(next(iter(owned), None), "agent")


async def _selection(
    node: NodeDep,
    account_id: AccountId,
    agent: UUID | None = None,
    criterion: Text = None,
    directive_version: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    since: Moment | None = None,
    until: Moment | None = None,
    dated_by: DatedBy = "arrival",
    arm: Literal["supervised", "holdout", "observed", "canary", "control"] | None = None,
    trial: UUID | None = None,
    source: ScoreSource | None = None,
    label: Label | None = None,
    bucket: Annotated[int | None, Query(ge=0, lt=BUCKETS)] = None,
    review: Review | None = None,
    graded: bool | None = None,
    test: bool = False,
) -> Selection:
    await check_agent(node, account_id, agent)
    if since is not None and until is not None and until < since:
        raise Problem(422, "until: must not be before since")
    return Selection(
        agent=agent,
        criterion=criterion,
        directive_version=directive_version,
        since=since,
        until=until,
        dated_by=dated_by,
        arm=arm,
        trial=trial,
        source=source,
        label=label,
        bucket=bucket,
        review=review,
        is_graded=graded,
        is_test=test,
    )


Selected = Annotated[Selection, Depends(_selection)]


@router.get("/objective/distribution")
async def get_distribution(
    node: NodeDep, account_id: AccountId, selection: Selected, group_by: GroupBy | None = None
) -> DistributionReport:
    """The scores of ended calls. With `criterion`, the scores for that criterion."""
    distributions = Distributions(node.database, account_id)
    if group_by is None:
        return DistributionReport(**dict(await distributions.of(selection)))
    whole, groups = await distributions.grouped(selection, group_by)
    return DistributionReport(
        **dict(whole), groups=[Group(key=key, **dict(each)) for key, each in groups.items()]
    )


@router.get("/objective/agreement")
async def get_agreement(node: NodeDep, account_id: AccountId, selection: Selected) -> AgreementReport:
    """The judge's agreement with the labels that people have set or confirmed."""
    return await agreement(node.database, account_id, selection)


@router.get("/reports")
async def list_reports(
    node: NodeDep, account_id: AccountId, selection: Selected, paging: PagingDep
) -> Page[ReportSummary]:
    """One for each ended call, newest first."""
    reports = await Reports(node.database, account_id).page(selection, paging.after, paging.limit + 1)
    return paging.page(reports, position_of, lambda report: report)


@router.get("/reports/export")
async def export_reports(
    node: NodeDep, account_id: AccountId, selection: Selected, format: Literal["csv", "jsonl"] = "csv"
) -> StreamingResponse:
    write, media_type = _FORMATS[format]
    lines = write(in_batches(partial(Reports(node.database, account_id).page, selection), position_of))
    return await download(lines, f"reports.{format}", media_type)


@router.get("/reports/{call_id}")
async def get_report(node: NodeDep, call: OwnCall) -> ReportDetail:
    """With the judge's prompt, replies and version."""
    state = await node.log.state(call.id, at_least=call.last_seq)
    if state.report is None:
        raise Problem(404, "the call has no report yet" if state.ended else "the call has not ended")
    return report_detail(call, state)


@router.post("/calls/{call_id}/judge", status_code=202)
async def judge_call(node: NodeDep, store: Store, call: OwnCall) -> ReportDetail:
    """Judge a call now: an imported one, one whose judge failed, or one that was judged before."""
    await review.request_judgement(node, call)
    return await get_report(node, found(await store.get(call.id), "call"))


@router.post("/calls/{call_id}/labels")
async def label_call(node: NodeDep, store: Store, call: OwnCall, body: review.PersonsLabel) -> ReportDetail:
    """Overrule or confirm one of the judge's labels, or withdraw that."""
    await review.set_label(node, call, body)
    return await get_report(node, found(await store.get(call.id), "call"))
