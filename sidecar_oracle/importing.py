"""Loading files of past calls from the command line."""

from pathlib import Path

from adapters.files import Problem
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.imports.importer import Importer
from control_plane.node import Node
from sidecar_oracle.audit.plain import counted, one_line
from sidecar_oracle.audit.run import tell
from sidecar_oracle.audit.sources import find_files, read_files
from sidecar_oracle.private.errors import StartupError

_DEFAULT_AGENT = "Imported calls"


async def import_files(
    node: Node, paths: list[Path], account: str, agent_name: str | None, *, has_tool_data: bool
) -> bool:
    """Whether everything could be read."""
    agent = await _agent(node, account, agent_name)
    importer = Importer(node, agent, has_tool_data=has_tool_data)
    await importer.load_all(read_files(find_files(paths)))
    tally = importer.tally
    for problem in tally.problems:
        tell(Problem(problem.file, problem.line, problem.cause))
    print(
        f"Imported {counted(tally.imported, 'call')} for agent {agent.id} "
        f"({one_line(agent.definition.name)}); "
        f"{tally.existing:,} already there; {tally.unreadable:,} unreadable."
    )
    return not tally.unreadable


async def _agent(node: Node, account: str, name: str | None) -> Agent:
    account_id = await node.keys.account_named(account)
    if account_id is None:
        raise StartupError(f"There is no account {account!r}: see `sidecar keys list`.")
    wanted = name or _DEFAULT_AGENT
    matching = [
        agent
        for agent in node.directory.all()
        if agent.account_id == account_id and wanted in (str(agent.id), agent.definition.name)
    ]
    if not matching and name is None:
        return await node.agents.create(
            account_id, Definition(name=wanted, provider="generic", mode="observe")
        )
    if len(matching) != 1:
        ids = "".join(f" {agent.id}" for agent in matching)
        raise StartupError(f"{counted(len(matching), 'agent')} of the account match {wanted!r}.{ids}")
    return matching[0]
