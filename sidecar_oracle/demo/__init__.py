"""Scripted calls through a real server. The agent, the caller and the vendor are stand-ins."""

import asyncio
import secrets
import socket
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import aiohttp
import uvloop
from pydantic import SecretStr
from rich.console import Console
from rich.rule import Rule

from control_plane.log.reader import read_log
from control_plane.node import Node
from control_plane.settings import Settings
from sidecar_oracle.call_view import show_call
from sidecar_oracle.demo import oracle, scenes, watchdog
from sidecar_oracle.demo.scenes import Scene
from sidecar_oracle.demo.vendor import VapiStandIn
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.serving import address_of, api_node, everything, listening, until_stopped

_GRADING_SECONDS = 60


def run_demo(port: int) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 110)
    console.print("Starting a server with its own Postgres and Redis. The first run may fetch them.")
    with (
        TemporaryDirectory(prefix="sidecar-demo-") as folder,
        listening("127.0.0.1", port) as listener,
        listening("127.0.0.1", 0) as vendor_listener,
        listening("127.0.0.1", 0) as model_listener,
    ):
        # Built without the environment, so that the demo cannot touch a real deployment's data.
        settings = Settings.model_construct(
            api_key=SecretStr(f"sco_demo_{secrets.token_urlsafe(24)}"),
            allowed_hosts=address_of(vendor_listener).removeprefix("http://"),
            oracle_model=oracle.MODEL,
            model_base_url=address_of(model_listener),
            embedding_model="none",
            log_level="WARNING",
        )
        with everything(Deployment(settings, Path(folder))) as deployment:
            uvloop.run(_play(console, deployment, listener, vendor_listener, model_listener))


async def _play(
    console: Console,
    deployment: Deployment,
    listener: socket.socket,
    vendor_listener: socket.socket,
    model_listener: socket.socket,
) -> None:
    assert deployment.settings.api_key is not None
    key, address = deployment.settings.api_key.get_secret_value(), address_of(listener)
    async with (
        api_node(deployment, listener) as node,
        oracle.scripted_model(model_listener),
        VapiStandIn(vendor_listener) as vendor,
        aiohttp.ClientSession(
            address, headers={"Authorization": f"Bearer {key}"}, raise_for_status=True
        ) as api,
    ):
        console.print(
            "\n[bold]These calls are scripted.[/] A stand-in for Vapi on this machine sends real webhooks "
            "and takes the whispers.\nThe server, its log, its reflexes and its scores are the real ones."
        )
        for scene in (*scenes.SCENES, watchdog.SCENE, *oracle.SCENES):
            await _show_scene(console, node, api, vendor, scene)
        if sys.stdout.isatty():
            console.print(Rule())
            console.print("The server is still running, until Ctrl-C. Its data is then deleted. Try:\n")
            console.print(f'  curl -H "Authorization: Bearer {key}" {address}/v1/calls', soft_wrap=True)
            await until_stopped()


async def _show_scene(
    console: Console, node: Node, api: aiohttp.ClientSession, vendor: VapiStandIn, scene: Scene
) -> None:
    fields = {"name": scene.title, "provider": "vapi", "oracle": {"enabled": False}, **scene.agent}
    created = await api.post("/v1/agents", json=fields)
    agent = await created.json()
    await scene.play(vendor.call(agent["webhook_url"]))
    try:
        async with asyncio.timeout(_GRADING_SECONDS):
            while True:
                [call] = (await (await api.get("/v1/calls", params={"agent": agent["id"]})).json())["data"]
                if call["score"] is not None:
                    break
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise StartupError(f"The worker did not grade a call within {_GRADING_SECONDS} seconds.") from None
    console.print()
    console.print(Rule(f"[bold]{scene.title}", align="left"))
    show_call(console, await read_log(node.database, UUID(call["id"])))
