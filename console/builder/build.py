"""A new agent, from a template, from nothing or from a description."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from agent_factory.drafting import DRAFTER
from agent_factory.script import Script
from agent_factory.templates import TEMPLATE_NAMES, template
from console.builder.shared import talking_model, time_zones
from console.frame.page import PageDep
from control_plane.factory.routes import Wish, draft_agent
from control_plane.node import Node
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep

router = APIRouter(prefix="/console/agents/build", route_class=JsonRoute)


@router.get("")
async def choose_a_start(
    page: PageDep, node: NodeDep, start: Literal["template", "description"] = "template"
) -> Response:
    if start == "description":
        return await page.show("builder/describe.html", wish=None, draft=None, **_choices(node))
    templates = {name: template(name) for name in TEMPLATE_NAMES}
    scripts = {name: Script.model_validate(each["conversation"]) for name, each in templates.items()}
    return await page.show("builder/build.html", templates=templates, scripts=scripts, **_choices(node))


@router.post("/draft")
async def show_a_draft(page: PageDep, node: NodeDep, account_id: AccountId, wish: Wish) -> Response:
    """Nothing is stored until the draft's own form is sent."""
    draft = await draft_agent(node, account_id, wish)
    script = Script.model_validate(draft["conversation"])
    return await page.show("builder/draft.html", wish=wish, draft=draft, script=script, **_choices(node))


def _choices(node: Node) -> dict[str, Any]:
    drafter = node.settings.endpoints().get(DRAFTER)
    return {"talker": talking_model(node), "drafter": drafter and drafter.model, "zones": time_zones()}
