"""/console/playground. The page keeps the script, and is answered with what comes of it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from console.frame.page import PageDep
from console.playground.examples import EXAMPLES
from console.playground.view import outcome_of
from control_plane.playground import script as limits
from control_plane.playground.remembering import USUAL_TOKENS
from control_plane.playground.script import Script
from control_plane.proxy.core import Proxy
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, found

router = APIRouter(prefix="/console/playground", route_class=JsonRoute)

_MOST_AGENTS = 200
# One script at a time, so that typing cannot crowd out live calls.
_player = ThreadPoolExecutor(1, thread_name_prefix="playground")


@router.get("")
async def show_playground(page: PageDep, node: NodeDep, account_id: AccountId) -> HTMLResponse:
    agents = await node.agents.page(account_id, None, _MOST_AGENTS)
    return await page.show(
        "playground/page.html",
        agents=[(agent.id, agent.definition.name) for agent in agents],
        examples=EXAMPLES,
        limits=limits,
        usual_tokens=USUAL_TOKENS,
        outcome=None,
    )


@router.post("")
async def play_script(page: PageDep, node: NodeDep, account_id: AccountId, script: Script) -> HTMLResponse:
    lender = found(await node.agents.get(account_id, script.agent), "agent") if script.agent else None
    proxy: Proxy = page.request.app.state.api.state.proxy
    outcome = None
    if script.steps:
        outcome = await asyncio.get_running_loop().run_in_executor(
            _player, outcome_of, script, lender, node.vault, proxy.encoder
        )
    return await page.show("playground/answer.html", outcome=outcome)
