"""An agent on the operator's own site."""

from fastapi import APIRouter, Response

from console.builder.shared import AGENT, Built, talking_model
from console.frame.page import PageDep
from control_plane.web.dependencies import NodeDep
from control_plane.widget.routes import get_snippet

router = APIRouter(prefix=AGENT)


@router.get("/widget")
async def show_widget(page: PageDep, node: NodeDep, agent: Built) -> Response:
    widget = agent.definition.widget
    return await page.show(
        "builder/widget.html",
        agent=agent,
        widget=widget,
        embedding=await get_snippet(node, agent) if widget.origins else None,
        public_url=node.public_url,
        talker=talking_model(node, agent),
    )
