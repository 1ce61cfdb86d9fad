"""/console/memory, and a call's Memory tab."""

from fastapi import APIRouter, Response

from console.frame.page import PageDep
from console.frame.query import RosterDep
from console.memory import call_tab, evaluations
from control_plane.agents.agent import Agent
from control_plane.memory.store import CALLS_SEARCHED, recent_prompted_calls
from control_plane.memory_evaluations.limits import LONGEST_NAME, MAX_RUN_BYTES
from control_plane.memory_evaluations.routes import Store, list_evaluations
from control_plane.web.dependencies import AccountId, NodeDep, Paging, PagingDep

router = APIRouter()
router.include_router(call_tab.router)
router.include_router(evaluations.router)

_CALLS = 15
_RUNS = 15
_AGENTS = 50


@router.get("/console/memory")
async def front_page(
    page: PageDep, node: NodeDep, account_id: AccountId, roster: RosterDep, store: Store, paging: PagingDep
) -> Response:
    proxied = [agent for agent in roster.agents.values() if call_tab.can_be_prompted(agent)]
    return await page.show(
        "memory/index.html",
        roster=roster,
        calls=await recent_prompted_calls(node.database, account_id, [each.id for each in proxied], _CALLS),
        calls_searched=CALLS_SEARCHED,
        agents=sorted(proxied, key=lambda agent: not _has_memory_on(agent))[:_AGENTS],
        proxied=len(proxied),
        with_memory=sum(map(_has_memory_on, proxied)),
        runs=await list_evaluations(store, Paging(paging.after, _RUNS)),
        longest_name=LONGEST_NAME,
        most_mebibytes=MAX_RUN_BYTES // 2**20,
    )


def _has_memory_on(agent: Agent) -> bool:
    return agent.definition.mode != "observe" and agent.definition.memory.policy().cap is not None
