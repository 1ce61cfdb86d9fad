"""/v1/agents/{id}/refusals"""

from fastapi import APIRouter

from control_plane.refusals.store import Refusal, forget_refusals, refusals_of
from control_plane.web.dependencies import NodeDep, OwnAgent, Page

router = APIRouter(prefix="/v1/agents/{agent_id}/refusals", tags=["agents"])


@router.get("")
async def list_refusals(node: NodeDep, agent: OwnAgent) -> Page[Refusal]:
    """Why requests to the agent's URLs were refused, latest first. One shows here within about a second."""
    return Page(data=await refusals_of(node.database, agent.id), next_cursor=None)


@router.delete("", status_code=204)
async def clear_refusals(node: NodeDep, agent: OwnAgent) -> None:
    """Count afresh, as after a cure."""
    await forget_refusals(node.database, agent.id)
