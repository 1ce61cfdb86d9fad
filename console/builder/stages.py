"""What an agent says, and the stages that its calls go through."""

from fastapi import APIRouter, Response

from agent_factory.script import AI_NOTICE, RECORDING_NOTICE
from agent_factory.tools import specs
from console.builder.shared import AGENT, Built, parts_of, talking_model
from console.frame.page import PageDep
from control_plane.web.dependencies import NodeDep

router = APIRouter(prefix=AGENT)


@router.get("/stages")
async def show_stages(page: PageDep, node: NodeDep, agent: Built) -> Response:
    script, toolbox = parts_of(agent)
    return await page.show(
        "builder/stages.html",
        agent=agent,
        script=script,
        stage_names=[(stage.name, stage.name) for stage in script.stages],
        tools=list(specs(toolbox)),
        talker=talking_model(node, agent),
        usual_notices={"ai": AI_NOTICE, "recording": RECORDING_NOTICE},
    )
