"""/v1/calls/{id}/ledger"""

from typing import Literal

from fastapi import APIRouter
from msgspec.structs import asdict
from pydantic import BaseModel

from control_plane.agents.agent import Agent
from control_plane.calls.routes import OwnCall
from control_plane.ledger.trigger import is_distilling
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import NodeDep
from reducer.ledger import MOST_ENTRIES, EntryKind, Ledger

router = APIRouter(prefix="/v1/calls", tags=["memory"], route_class=JsonRoute)


class EntryView(BaseModel):
    id: int
    kind: EntryKind
    topic: str
    value: str
    quote: str
    turn: int
    turn_id: str
    language: str | None
    critical: bool
    origin: Literal["distiller", "pattern"]
    supersedes: int | None
    superseded_by: int | None


class LedgerView(BaseModel):
    """`detail` says why the distiller is not at work, where it is not."""

    entries: list[EntryView]
    turns_read: int
    rejected: int
    distiller: Literal["on", "off", "stopped"]
    detail: str | None


def ledger_view(agent: Agent, ledger: Ledger) -> LedgerView:
    successors = {entry.supersedes: entry.id for entry in ledger.entries}
    detail = _why_not_at_work(agent, ledger)
    return LedgerView(
        entries=[
            EntryView(**asdict(entry), superseded_by=successors.get(entry.id)) for entry in ledger.entries
        ],
        turns_read=sum(ledger.read.values()),
        rejected=ledger.rejected,
        distiller="off" if not is_distilling(agent) else "stopped" if detail else "on",
        detail=detail,
    )


def _why_not_at_work(agent: Agent, ledger: Ledger) -> str | None:
    if (mode := agent.definition.memory.mode) not in ("ledger", "both"):
        return f"memory.mode is {mode}"
    if not is_distilling(agent):
        return "no model is configured: set SIDECAR_MODEL"
    return (
        f"the ledger is full at {MOST_ENTRIES} entries"
        if len(ledger.entries) >= MOST_ENTRIES
        else ledger.failure
    )


@router.get("/{call_id}/ledger")
async def get_ledger(node: NodeDep, call: OwnCall) -> LedgerView:
    """Every entry, oldest first, superseded ones included."""
    state = await node.log.state(call.id, at_least=call.last_seq)
    return ledger_view(await node.directory.get(call.agent_id), state.ledger)
