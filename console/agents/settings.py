"""An agent's Settings tab. Each part is a few forms that patch the agent."""

from fastapi import APIRouter, Response

from console.agents.platforms import option_fields
from console.frame.page import PageDep
from control_plane.proxy.settings import Target
from control_plane.web.dependencies import OwnAgent, found
from oracle.brief import KINDS

router = APIRouter(prefix="/settings")

PARTS = {
    "general": "General",
    "goals": "Goals and guardrails",
    "tools": "Tool results",
    "reflexes": "Reflexes",
    "oracle": "Oracle",
    "grading": "Grading",
    "memory": "Memory",
    "redaction": "Redaction",
    "model": "Model and proxy",
    "platform": "Secrets and relay",
}

_NO_MODEL = Target.model_construct(base_url="")


@router.get("")
@router.get("/{part}")
async def show_settings(page: PageDep, agent: OwnAgent, part: str = "general") -> Response:
    found(PARTS.get(part), "page of settings")
    return await page.show(
        f"agents/settings/{part}.html",
        agent=agent,
        own=agent.definition,
        api=f"PATCH /v1/agents/{agent.id}",
        part=part,
        parts=PARTS,
        options=option_fields(agent.adapter),
        oracle_kinds=KINDS,
        no_model=_NO_MODEL,
    )
