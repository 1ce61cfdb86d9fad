"""A node in the test's own process, on a running server's database."""

from contextlib import asynccontextmanager
from uuid import UUID

from control_plane.node import open_node
from control_plane.settings import Settings
from sidecar_oracle.private.servers import running_urls
from tests.support.server import API_KEY


@asynccontextmanager
async def second_node(server):
    settings = Settings(
        database_url=running_urls(server.data_dir)[0], redis_url=None, allowed_hosts="127.0.0.1"
    )
    async with open_node(settings, [(server.data_dir / "secret.key").read_text().strip(), API_KEY]) as node:
        yield node


async def append(node, agent, *events, call_id="c1"):
    """Add events to a call's log as a worker would. Gives Σ after them."""
    held = await node.directory.get(UUID(agent.id))
    change = await node.log.append(held.call(call_id), lambda change: [change.add(each) for each in events])
    return change.state
