"""Templates, drafts and typed chat."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, StringConstraints

from agent_factory.drafting import DRAFTER, draft_script
from agent_factory.fields import Name, Strict
from agent_factory.templates import TEMPLATE_NAMES, template
from agent_factory.tools import ToolSettings, specs
from control_plane.factory.chat import serve_chat
from control_plane.factory.talker import shown_cause
from control_plane.node import Node
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, Page
from control_plane.web.problems import Problem
from inference.models import ModelFailure

router = APIRouter(prefix="/v1", tags=["factory"], route_class=JsonRoute)
router.add_api_websocket_route("/agents/{agent_id}/chat", serve_chat)


class Template(BaseModel):
    name: str
    definition: dict[str, Any]


class Wish(Strict):
    """The draft may use the tools that `toolbox` turns on."""

    name: Name = "Drafted agent"
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
    toolbox: ToolSettings | None = None


@router.get("/agent-templates")
async def list_templates(account_id: AccountId) -> Page[Template]:
    templates = [Template(name=name, definition=template(name)) for name in TEMPLATE_NAMES]
    return Page(data=templates, next_cursor=None)


@router.post("/agent-drafts")
async def draft_agent(node: NodeDep, account_id: AccountId, wish: Wish) -> dict[str, Any]:
    """A definition to edit and send to `POST /v1/agents`. Nothing is stored."""
    toolbox = wish.toolbox or ToolSettings(appointments=template("receptionist")["toolbox"]["appointments"])
    with drafting(node):
        script = await draft_script(node.models, wish.description, specs(toolbox))
    named = {tool for stage in script["stages"] for tool in stage.get("tools", ())}
    if wish.toolbox is None and named <= specs(ToolSettings()).keys():
        toolbox = ToolSettings()
    settings = toolbox.model_dump(exclude_defaults=True)
    return {"name": wish.name, "provider": "factory", "conversation": script, "toolbox": settings}


@contextmanager
def drafting(node: Node) -> Iterator[None]:
    if DRAFTER not in node.models.roles:
        raise Problem(409, f"drafting needs a model: set SIDECAR_MODEL or SIDECAR_{DRAFTER.upper()}_MODEL")
    try:
        yield
    except ModelFailure as error:
        raise Problem(502, f"the model gave no usable draft: {shown_cause(error)}") from None
