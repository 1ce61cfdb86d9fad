"""The long-running processes: an API node, a worker, a scheduler, and all of them together."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
import uvloop

from control_plane.limits import MAX_WEBHOOK_BYTES
from control_plane.node import Node
from control_plane.vendors.follower import Follower
from inference import language
from sidecar_oracle.agents.api import ADDRESS_FILE
from sidecar_oracle.deployment import Deployment, joined, owned
from sidecar_oracle.logs import configure_logging
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.tether import Tethered

logger = logging.getLogger(__name__)

# Nearly all that outlives a request is some call's Σ, which has no cycles. So it is passed on to the oldest
# generation in steps too small to delay a whisper, and that generation is seldom searched.
_COLLECTIONS = (2_000, 1, 1_000)
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_WORKER_GRACE_SECONDS = 10
_LAST_REQUESTS_SECONDS = 5
_IDLE_CONNECTION_SECONDS = 75  # Longer than a load balancer's usual minute, so that it closes first.


def serve_everything(host: str, port: int, data_dir: Path | None) -> None:
    deployment = Deployment.from_environment(data_dir)
    with listening(host, port) as listener, everything(_reached_at(deployment, listener)) as deployment:
        address = deployment.data_dir / ADDRESS_FILE
        address.write_text(address_of(listener))
        try:
            uvloop.run(_serve_until_stopped(deployment, listener))
        finally:
            address.unlink(missing_ok=True)


def serve_api(host: str, port: int, data_dir: Path | None) -> None:
    deployment = joined(data_dir)
    _begin(deployment)
    with listening(host, port) as listener:
        deployment.prepare_database(may_upgrade=False)
        if deployment.settings.redis_url is None:
            logger.warning(
                "SIDECAR_REDIS_URL is not set, so workers will find ended calls a few seconds late"
            )
        uvloop.run(_serve_until_stopped(deployment, listener))


def serve_worker(data_dir: Path | None, *, schedules: bool) -> int:
    from control_plane.work.worker import run_worker

    deployment, redis_url = _joined_with_broker(data_dir)
    # Celery writes its own asides there. Our log is on standard error.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return run_worker(redis_url, deployment.node(), schedules=schedules)


def serve_scheduler(data_dir: Path | None) -> None:
    deployment, _ = _joined_with_broker(data_dir)
    uvloop.run(_schedule_until_stopped(deployment))


def _joined_with_broker(data_dir: Path | None) -> tuple[Deployment, str]:
    deployment = joined(data_dir)
    _begin(deployment)
    deployment.prepare_database(may_upgrade=False)
    if deployment.settings.redis_url is None:
        raise StartupError("There is no broker: set SIDECAR_REDIS_URL, or run `sidecar serve`.")
    return deployment, deployment.settings.redis_url.get_secret_value()


@contextmanager
def everything(deployment: Deployment) -> Iterator[Deployment]:
    """All that an API node needs beside it: the servers and a worker."""
    _begin(deployment)
    with owned(deployment) as deployment:
        # -P keeps a folder's own `adapters/` from standing in for ours.
        command = [sys.executable, "-P", "-m", "sidecar_oracle", "worker"]
        with Tethered(
            command,
            name="the worker",
            env=deployment.environment(),
            restart=True,
            grace=_WORKER_GRACE_SECONDS,
        ):
            yield deployment


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "unknown host"
        raise StartupError(
            f"Cannot listen on {host}:{port}: {cause}. Pass another --port or --host."
        ) from None
    with listener:
        yield listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _reached_at(deployment: Deployment, listener: socket.socket) -> Deployment:
    return deployment.with_settings(public_url=deployment.settings.public_url or address_of(listener))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ours to handle: uvicorn would raise them again, ahead of the private servers' clean stop."""
        yield


@asynccontextmanager
async def api_node(
    deployment: Deployment, listener: socket.socket, *, is_demo: bool = False
) -> AsyncIterator[Node]:
    """Serve for as long as the block lasts, then drain."""
    from console.app import Console
    from control_plane.admission.connections import limited_protocol
    from control_plane.admission.door import admitting
    from control_plane.factory.conversation import Factory
    from control_plane.observability.requests import observed
    from control_plane.presence.draining import Drain
    from control_plane.presence.roll import Roll
    from control_plane.proxy.core import Proxy
    from control_plane.web.app import create_app

    async with _reached_at(deployment, listener).node() as node:
        configured = node.settings.api_key
        if made := await node.keys.ensure_first(configured.get_secret_value() if configured else None):
            print(f"Your first API key, shown only this once: {made}", flush=True)
        language.load()
        node.watch_live_calls()
        follower = Follower(node)
        follower.start()
        proxy = Proxy(node)
        proxy.start()
        factory = Factory(node, proxy)
        console = Console(create_app(node, proxy, factory), is_demo=is_demo)
        drain = Drain(observed(admitting(console, node), node))
        config = uvicorn.Config(
            drain,
            http=limited_protocol(node.settings.max_connections),
            log_config=None,
            access_log=False,  # Paths hold tokens.
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            ws_max_size=MAX_WEBHOOK_BYTES,
            timeout_keep_alive=_IDLE_CONNECTION_SECONDS,
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
        server = _Server(config)
        roll = Roll(node, f"{socket.gethostname()} {address_of(listener)}")
        await roll.join()
        serving = asyncio.create_task(server.serve([listener]))
        # What is loaded by now lasts. Leaving it out of collections keeps their pauses short.
        gc.freeze()
        gc.set_threshold(*_COLLECTIONS)
        try:
            yield node
        finally:
            await drain.run(notice=node.settings.drain_notice_seconds, patience=node.settings.drain_seconds)
            server.should_exit = True
            console.close()
            await asyncio.gather(serving, follower.stop())
            await factory.close()
            proxy.close()
            await roll.leave()


async def until_stopped() -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    try:
        await stop.wait()
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


async def _serve_until_stopped(deployment: Deployment, listener: socket.socket) -> None:
    async with api_node(deployment, listener):
        print(f"Sidecar Oracle is listening on {address_of(listener)}", flush=True)
        await until_stopped()


async def _schedule_until_stopped(deployment: Deployment) -> None:
    from control_plane.observability.processes import watch
    from control_plane.work.scheduler import Scheduler

    async with deployment.node() as node:
        Scheduler(node).start()
        watch(node, "scheduler")
        logger.info("the scheduler is running")
        await until_stopped()


def _begin(deployment: Deployment) -> None:
    configure_logging(deployment.settings.log_level, deployment.settings.log_format)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
