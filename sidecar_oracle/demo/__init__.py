"""Scripted calls through a real server. The agents, the callers, the vendors and the models are stand-ins."""

import asyncio
import secrets
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import uvloop
from pydantic import SecretStr
from rich.console import Console

from console.frame.sign_in import one_time_link
from control_plane.node import Node
from control_plane.settings import Settings
from sidecar_oracle.demo import evaluation, improvement, judge, operations, oracle, proxy, receptionist
from sidecar_oracle.demo.cast import Cast, create_cast
from sidecar_oracle.demo.filling import fill_console, play_live_calls
from sidecar_oracle.demo.model import MADE_UP_PRICE, MODEL, Script, model_routes, serving
from sidecar_oracle.demo.past_calls import upload_past_calls
from sidecar_oracle.demo.stage import Stage
from sidecar_oracle.demo.tour import show_scenes
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.serving import address_of, api_node, everything, listening, until_stopped

_ROLES: dict[str, Script] = {
    "oracle": oracle.advice,
    "distiller": oracle.distil,
    "judge": judge.verdicts,
    "critic": improvement.critique,
    "talker": receptionist.reply,
}
_SCRIPTS = _ROLES | {"clinic": proxy.reply, "answerer": evaluation.answer, "examiner": evaluation.examine}


def run_demo(port: int, *, keeps_serving: bool) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 110)
    console.print("Starting a server with its own Postgres and Redis. The first run may fetch them.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="sidecar-demo-")))
        ours, stand_ins = (stack.enter_context(listening("127.0.0.1", each)) for each in (port, 0))
        settings = _settings(folder, ours=address_of(ours), stand_ins=address_of(stand_ins))
        deployment = stack.enter_context(everything(Deployment(settings, folder)))
        uvloop.run(_play(console, deployment, ours, stand_ins, keeps_serving=keeps_serving))


def _settings(folder: Path, *, ours: str, stand_ins: str) -> Settings:
    """Built without the environment, so that the demo cannot touch a real deployment's data or models."""
    (prices := folder / "prices.toml").write_text(MADE_UP_PRICE)
    models: dict[str, Any] = {}
    for role in _ROLES:
        models |= {f"{role}_model": MODEL, f"{role}_model_base_url": f"{stand_ins}/{role}"}
    return Settings.model_construct(
        api_key=SecretStr(f"sco_demo_{secrets.token_urlsafe(24)}"),
        public_url=ours,
        allowed_hosts=stand_ins.removeprefix("http://"),
        model_prices=prices,
        embedding_model="none",
        log_level="WARNING",
        **models,
    )


async def _play(
    console: Console,
    deployment: Deployment,
    ours: socket.socket,
    stand_ins: socket.socket,
    *,
    keeps_serving: bool,
) -> None:
    assert deployment.settings.api_key is not None
    key = deployment.settings.api_key.get_secret_value()
    async with (
        aiohttp.ClientSession(address_of(ours), headers={"Authorization": f"Bearer {key}"}) as api,
        aiohttp.ClientSession(raise_for_status=True) as wire,
    ):
        stage = Stage(api, wire, address_of(stand_ins))
        routes = [*model_routes(_SCRIPTS), *operations.receiver_routes(), *stage.switchboard.routes()]
        async with serving(stand_ins, routes), api_node(deployment, ours, is_demo=True) as node:
            cast = await create_cast(stage)
            await operations.add_webhooks(stage, cast)
            if keeps_serving:
                await upload_past_calls(stage, cast)
            await show_scenes(console, node, stage, cast)
            if keeps_serving:
                await _serve(console, node, stage, cast, key)
            else:
                console.print(
                    "For a link to the web console, with these calls and more: sidecar demo --serve"
                )


async def _serve(console: Console, node: Node, stage: Stage, cast: Cast, key: str) -> None:
    async def live_calls() -> None:
        with suppress(StartupError, aiohttp.ClientError):
            await play_live_calls(stage, cast)

    console.print("Playing more calls, to fill the web console.")
    await fill_console(stage, cast, node.models.prices)
    holder = await node.keys.holder_of(key)
    assert holder is not None
    link = await one_time_link(node, holder.key_id)
    console.print(f"This link signs you in to it, once:\n\n  [bold]{link}[/]\n", soft_wrap=True)
    console.print(f"To sign in again, or to call {node.public_url}/v1, use the key {key}", soft_wrap=True)
    console.print("The server runs until Ctrl-C. Its data is then deleted.")
    playing = asyncio.create_task(live_calls())
    try:
        await until_stopped()
    finally:
        playing.cancel()
