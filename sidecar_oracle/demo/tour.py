"""What the demo shows on the terminal."""

from uuid import UUID

from rich.console import Console
from rich.rule import Rule

from control_plane.log.reader import read_log
from control_plane.node import Node
from sidecar_oracle.call_view import show_call
from sidecar_oracle.demo import factory, improvement, proxy
from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.cast import Cast
from sidecar_oracle.demo.scenes import SCENES
from sidecar_oracle.demo.stage import Stage


async def show_scenes(console: Console, node: Node, stage: Stage, cast: Cast) -> None:
    def heading(title: str) -> None:
        console.print()
        console.print(Rule(f"[bold]{title}", align="left"))

    async def show(title: str, agent: Fields, provider_call_id: str) -> None:
        call = await stage.graded(agent, provider_call_id)
        heading(title)
        show_call(console, await read_log(node.database, UUID(call["id"])))

    console.print(
        "\n[bold]These calls are scripted.[/] A stand-in for Vapi on this machine sends real webhooks "
        "and takes the whispers.\nThe server, its log, its reflexes and its scores are the real ones."
    )
    for scene in SCENES:
        agent = getattr(cast, scene.agent)
        if (await stage.get(path := f"/agents/{agent['id']}"))["mode"] != scene.mode:
            await stage.request("PATCH", path, json={"mode": scene.mode})
        call = stage.call(agent)
        if scene.mode == "observe":
            call.patience = 0
        await scene.play(call)
        await show(scene.title, agent, call.id)
    await show(proxy.TITLE, cast.clinic, await proxy.held_back(stage, cast.clinic))
    await show(factory.TITLE, cast.physio, await factory.chat(stage, cast.physio, factory.SUNDAY))
    heading(improvement.TITLE)
    console.print(await improvement.promote_a_directive(stage, cast.garage), markup=False)
    console.print(Rule())
