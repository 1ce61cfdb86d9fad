"""Loading past calls from the command line."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from adapters.files import Problem
from adapters.plain_text import counted, one_line
from adapters.registry import ADAPTERS
from adapters.vendor_api import ApiOptions
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.audit_trail.commands import record_command
from control_plane.imports.importer import Importer
from control_plane.node import Node
from control_plane.vendors.client import VendorClient, VendorError
from control_plane.vendors.past_calls import past_calls
from sidecar_oracle.audit.run import tell
from sidecar_oracle.audit.sources import find_files, read_files
from sidecar_oracle.names import named_account
from sidecar_oracle.private.errors import StartupError

_DEFAULT_AGENT = "Imported calls"


class Destination(NamedTuple):
    account: str
    agent: str | None
    has_tool_data: bool


def importable() -> list[str]:
    return [name for name, adapter in ADAPTERS.items() if adapter.api and adapter.api.past_calls(0, None)]


async def import_files(node: Node, paths: list[Path], destination: Destination) -> bool:
    """Whether everything could be read."""
    agent = await _agent(node, destination)
    importer = await _begin(node, agent, destination)
    await importer.load_all(read_files(find_files(paths)))
    return _sum_up(importer, agent)


async def import_from_vendor(
    node: Node, provider: str, since: float, api_url: str | None, destination: Destination
) -> bool:
    adapter, agent = ADAPTERS[provider], await _agent(node, destination)
    is_its_own = agent.definition.provider == provider
    variable = f"{provider.upper()}_API_KEY"
    key = (agent.definition.provider_api_key if is_its_own else None) or os.environ.get(variable, "").strip()
    if not key or adapter.api is None:
        raise StartupError(
            f"Set {variable}, or name an --agent of that platform that has a provider_api_key."
        )
    options = agent.options if is_its_own else adapter.options_type()
    if api_url is not None and isinstance(options, ApiOptions):
        options = replace(options, api_url=api_url)
    client = VendorClient(node.outbound, adapter.api, key, options)
    importer = await _begin(node, agent, destination)
    try:
        async for item in past_calls(client, adapter, since, importer.is_wanted):
            await importer.load(item)
    except VendorError as error:
        await importer.load(Problem(f"{adapter.capabilities.title}'s list of calls", None, str(error)))
    return _sum_up(importer, agent)


async def _begin(node: Node, agent: Agent, destination: Destination) -> Importer:
    await record_command(node.database, agent.account_id, "calls.import", agent=agent.id)
    return Importer(node, agent, has_tool_data=destination.has_tool_data)


def _sum_up(importer: Importer, agent: Agent) -> bool:
    tally = importer.tally
    for problem in tally.problems:
        tell(Problem(problem.file, problem.line, problem.cause))
    print(
        f"Imported {counted(tally.imported, 'call')} for agent {agent.id} "
        f"({one_line(agent.definition.name)}); "
        f"{tally.existing:,} already there; {tally.unreadable:,} unreadable."
    )
    return not tally.unreadable


async def _agent(node: Node, destination: Destination) -> Agent:
    account_id = await named_account(node, destination.account)
    wanted = destination.agent or _DEFAULT_AGENT
    matching = [
        agent
        for agent in node.directory.all()
        if agent.account_id == account_id and wanted in (str(agent.id), agent.definition.name)
    ]
    if not matching and destination.agent is None:
        return await node.agents.create(
            account_id, Definition(name=wanted, provider="generic", mode="observe")
        )
    if len(matching) != 1:
        ids = "".join(f" {agent.id}" for agent in matching)
        raise StartupError(f"{counted(len(matching), 'agent')} of the account match {wanted!r}.{ids}")
    return matching[0]
