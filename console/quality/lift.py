"""Supervised calls against the holdout."""

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from console.quality.scope import ScopeDep
from console.quality.verdicts import LIFT
from control_plane.lift.report import lift_report
from control_plane.web.dependencies import AccountId, NodeDep
from grading.lift import LEAST_CALLS

router = APIRouter()


@router.get("/lift")
async def show_lift(node: NodeDep, account_id: AccountId, page: PageDep, scope: ScopeDep) -> Response:
    asked = scope.whole
    return await page.show(
        "quality/lift.html",
        scope=scope,
        report=await lift_report(node.database, account_id, asked.agent, asked.since, asked.until),
        measures=LIFT,
        least_calls=LEAST_CALLS,
        holding_out=[
            agent
            for agent in scope.agents
            if 0 < agent.definition.holdout < 1 and agent.definition.mode != "observe"
        ],
    )
