"""Scripted calls through a real server. The agent, the caller and the vendor are stand-ins."""

import asyncio
import secrets
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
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
from sidecar_oracle.demo import factory, improvement, oracle, proxy, scenes, watchdog
from sidecar_oracle.demo.model import scripted_model
from sidecar_oracle.demo.scenes import Scene
from sidecar_oracle.demo.vendor import VapiStandIn
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.serving import address_of, api_node, everything, listening, until_stopped

_GRADING_SECONDS = 60


class _Listeners(NamedTuple):
    api: socket.socket
    vendor: socket.socket
    supervisor_model: socket.socket
    proxied_model: socket.socket
    factory_model: socket.socket


def run_demo(port: int) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 110)
    console.print("Starting a server with its own Postgres and Redis. The first run may fetch them.")
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="sidecar-demo-"))
        listeners = _Listeners(
            *(stack.enter_context(listening("127.0.0.1", each)) for each in (port, 0, 0, 0, 0))
        )
        guarded = (listeners.vendor, listeners.proxied_model, listeners.factory_model)
        # Built without the environment, so that the demo cannot touch a real deployment's data.
        settings = Settings.model_construct(
            api_key=SecretStr(f"sco_demo_{secrets.token_urlsafe(24)}"),
            allowed_hosts=",".join(address_of(each).removeprefix("http://") for each in guarded),
            oracle_model=oracle.MODEL,
            critic_model=oracle.MODEL,
            model_base_url=address_of(listeners.supervisor_model),
            embedding_model="none",
            log_level="WARNING",
        )
        deployment = stack.enter_context(everything(Deployment(settings, Path(folder))))
        uvloop.run(_play(console, deployment, listeners))


async def _play(console: Console, deployment: Deployment, listeners: _Listeners) -> None:
    assert deployment.settings.api_key is not None
    key, address = deployment.settings.api_key.get_secret_value(), address_of(listeners.api)
    async with (
        api_node(deployment, listeners.api) as node,
        scripted_model(
            listeners.supervisor_model, lambda asked: improvement.critique(asked) or oracle.advice(asked)
        ),
        VapiStandIn(listeners.vendor) as vendor,
        aiohttp.ClientSession(
            address, headers={"Authorization": f"Bearer {key}"}, raise_for_status=True
        ) as api,
    ):
        console.print(
            "\n[bold]These calls are scripted.[/] A stand-in for Vapi on this machine sends real webhooks "
            "and takes the whispers.\nThe server, its log, its reflexes and its scores are the real ones."
        )
        for scene in (*scenes.SCENES, watchdog.SCENE, *oracle.SCENES):
            await _show(console, node, api, scene.title, await _play_scene(api, vendor, scene))
        await _show(console, node, api, proxy.TITLE, await proxy.play(api, listeners.proxied_model))
        await _show(console, node, api, factory.TITLE, await factory.play(api, listeners.factory_model))
        _heading(console, improvement.TITLE)
        console.print(await improvement.play(api), markup=False)
        if sys.stdout.isatty():
            console.print(Rule())
            console.print("The server is still running, until Ctrl-C. Its data is then deleted. Try:\n")
            console.print(f'  curl -H "Authorization: Bearer {key}" {address}/v1/calls', soft_wrap=True)
            await until_stopped()


async def _play_scene(api: aiohttp.ClientSession, vendor: VapiStandIn, scene: Scene) -> str:
    """Returns the id of the scene's agent."""
    fields = {"name": scene.title, "provider": "vapi", "oracle": {"enabled": False}, **scene.agent}
    agent = await (await api.post("/v1/agents", json=fields)).json()
    await scene.play(vendor.call(agent["webhook_url"]))
    return str(agent["id"])


async def _show(console: Console, node: Node, api: aiohttp.ClientSession, title: str, agent_id: str) -> None:
    try:
        async with asyncio.timeout(_GRADING_SECONDS):
            while True:
                calls = (await (await api.get("/v1/calls", params={"agent": agent_id})).json())["data"]
                if calls and calls[0]["score"] is not None:
                    break
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise StartupError(f"The worker did not grade a call within {_GRADING_SECONDS} seconds.") from None
    _heading(console, title)
    show_call(console, await read_log(node.database, UUID(calls[0]["id"])))


def _heading(console: Console, title: str) -> None:
    console.print()
    console.print(Rule(f"[bold]{title}", align="left"))
