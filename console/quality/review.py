"""Judged calls for a person to confirm or overrule, and how often the judge agreed."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from console.quality.scope import ScopeDep
from console.quality.transcripts import Transcript, transcript_of
from control_plane.audit_trail.watching import concerning
from control_plane.calls.judgement_view import JudgementView
from control_plane.grading.agreement import agreement
from control_plane.grading.reports import Reports, ReportSummary
from control_plane.grading.routes import list_reports
from control_plane.log.call_log import Erased
from control_plane.web.dependencies import AccountId, NodeDep, PagingDep
from grading.ssr.table import LABELS

router = APIRouter()

# Each is read from its log.
_CALLS_A_PAGE = 10
_MOST_LINES = 60


@dataclass(frozen=True)
class Judged:
    report: ReportSummary
    judgement: JudgementView
    transcript: Transcript


@router.get("/review")
async def show_review(
    node: NodeDep, account_id: AccountId, page: PageDep, scope: ScopeDep, paging: PagingDep
) -> Response:
    listed = replace(scope.listed, source="judged", is_graded=True)
    reports, agreed = await asyncio.gather(
        list_reports(node, account_id, listed, replace(paging, limit=_CALLS_A_PAGE)),
        agreement(node.database, account_id, replace(scope.whole, source=None)),
    )
    calls = []
    for report in reports.data:
        with suppress(Erased):
            state = await node.log.state(report.call_id)
            if judgement := JudgementView.of(state.judging):
                # The judge is shown no whisper, so neither is the person whom it is compared with.
                transcript = await asyncio.to_thread(transcript_of, state, _MOST_LINES, with_whispers=False)
                calls.append(Judged(report, judgement, transcript))
    concerning("call", (each.report.call_id for each in calls))
    return await page.show(
        "quality/review.html",
        scope=scope,
        listed=listed,
        calls=calls,
        starts=await Reports(node.database, account_id).starts_of(reports.data),
        next_cursor=reports.next_cursor,
        agreement=agreed,
        labels=LABELS,
    )
