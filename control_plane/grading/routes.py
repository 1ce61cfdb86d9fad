"""/v1/objective, /v1/reports, and a person's say in a call's grade."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from control_plane.calls.routes import OwnCall, Store, Text
from control_plane.grading import exports, review
from control_plane.grading.agreement import AgreementReport, agreement
from control_plane.grading.distributions import Distributions, GroupBy, Key
from control_plane.grading.reports import ReportDetail, Reports, ReportSummary, position_of, report_detail
from control_plane.grading.selection import Selection
from control_plane.oracle.routes import Moment
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem
from grading.distribution import Distribution
from reducer.judgement import ScoreSource

router = APIRouter(prefix="/v1", tags=["grading"], route_class=JsonRoute)

_FORMATS = {"csv": (exports.csv_rows, "text/csv"), "jsonl": (exports.json_lines, "application/x-ndjson")}


class Group(Distribution):
    key: Key


class DistributionReport(Distribution):
    groups: list[Group] | None = None


async def _selection(
    node: NodeDep,
    account_id: AccountId,
    agent: UUID | None = None,
    criterion: Text = None,
    directive_version: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    since: Moment | None = None,
    until: Moment | None = None,
    arm: Literal["supervised", "holdout", "observed", "canary", "control"] | None = None,
    trial: UUID | None = None,
    source: ScoreSource | None = None,
    test: bool = False,
) -> Selection:
    if agent is not None:
        # A deleted agent's calls are kept, and so are their grades.
        owned = [each for each in await node.agents.load([agent]) if each.account_id == account_id]
        found(next(iter(owned), None), "agent")
    if since is not None and until is not None and until < since:
        raise Problem(422, "until: must not be before since")
    return Selection(
        agent=agent,
        criterion=criterion,
        directive_version=directive_version,
        since=_in_utc("since", since),
        until=_in_utc("until", until),
        arm=arm,
        trial=trial,
        source=source,
        is_test=test,
    )


def _in_utc(name: str, moment: datetime | None) -> datetime | None:
    """Postgres refuses offsets that Python reads."""
    try:
        return moment and moment.astimezone(UTC)
    except OverflowError:
        raise Problem(422, f"{name}: the time is out of range") from None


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
    lines = write(Reports(node.database, account_id).in_batches(selection))
    # Read before the status goes out, so that a database that is down gives 503 and not an empty file.
    first = await anext(lines, "")

    async def whole_file() -> AsyncIterator[str]:
        yield first
        async for text in lines:
            yield text

    headers = {"Content-Disposition": f'attachment; filename="reports.{format}"'}
    return StreamingResponse(whole_file(), media_type=media_type, headers=headers)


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
