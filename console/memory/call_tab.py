"""/console/calls/{id}/memory"""

import asyncio
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from adapters.chat_requests import is_proxied
from console.call.heading import Heading, HeadingDep, heading_of
from console.frame import live
from console.frame.page import PageDep
from console.frame.query import Filters
from console.memory.comparison import Comparison, compare_originals
from console.memory.requests import ModelRequest, chart_of, model_of, nearest, requests_in
from control_plane.agents.agent import Agent
from control_plane.calls.routes import OwnCall, Store
from control_plane.directives.assignment import withholding
from control_plane.log.reader import Stored, last_seq
from control_plane.memory.rebuilding import rebuild
from control_plane.memory.store import read_conversation
from control_plane.memory.views import fates_of
from control_plane.node import Node
from control_plane.web.dependencies import NodeDep, found

router = APIRouter()

_PAUSE_SECONDS = 0.5


class Choice(Filters):
    turn: int | None = Field(default=None, ge=0, le=10**9)
    step: int = Field(default=1, ge=1, le=10**9)


Chosen = Annotated[Choice, Query()]


def can_be_prompted(agent: Agent) -> bool:
    """Whether its requests to a model can pass through us."""
    return agent.definition.upstream is not None or agent.definition.conversation is not None


@router.get("/console/calls/{call_id}/memory")
async def memory_tab(page: PageDep, node: NodeDep, heading: HeadingDep, choice: Chosen) -> Response:
    return await page.show("memory/call.html", **await _values(node, heading, choice))


@router.get("/console/calls/{call_id}/memory/live")
async def follow_memory_tab(
    request: Request, page: PageDep, node: NodeDep, store: Store, call: OwnCall, choice: Chosen
) -> Response:
    async def regions() -> list[str]:
        heading = await heading_of(node, found(await store.get(call.id), "call"))
        values = await _values(node, heading, choice)
        return [await page.render(f"memory/{name}.html", **values) for name in ("call_heading", "turn")]

    probe = partial(last_seq, node.database, call.id)
    return live.stream(request, live.Subject(("memory", call.id), probe, _PAUSE_SECONDS), regions)


async def _values(node: Node, heading: Heading, choice: Choice) -> dict[str, Any]:
    state = heading.state
    log = await read_conversation(node.database, heading.call.id, state.seq) if is_proxied(state) else []
    requests = requests_in(log)
    values = {"heading": heading, "requests": requests, "choice": choice}
    if not requests:
        return values | {
            "is_proxied": is_proxied(state),
            "can_be_prompted": can_be_prompted(heading.agent),
            "is_withheld": withholding(heading.agent, state) is not None,
        }
    chosen = nearest(requests, choice.turn, choice.step)
    return values | {
        "chosen": chosen,
        "model": model_of(log, chosen),
        "chart": chart_of(requests, chosen),
        "shown": await asyncio.to_thread(_compared, node, heading, log, chosen),
        "fates": fates_of(chosen.record),
        "tokens_sent": sum(each.record.tokens_sent for each in requests),
        "tokens_full": sum(each.record.tokens_full for each in requests),
    }


def _compared(node: Node, heading: Heading, log: list[Stored], chosen: ModelRequest) -> Comparison | None:
    originals = rebuild(log, chosen.seq, chosen.record, node.vault)
    return None if originals is None else compare_originals(originals, chosen.record, heading.state.ledger)
