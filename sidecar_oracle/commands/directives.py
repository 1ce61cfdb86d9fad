"""`sidecar directives`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sidecar_oracle.commands.options import DataDir, Url

if TYPE_CHECKING:
    from sidecar_oracle.agents.directives import Directives

app = typer.Typer(no_args_is_help=True, help="Read and change an agent's standing directive.")

AgentName = Annotated[str, typer.Argument(help="The agent's id or name.")]
Version = Annotated[int, typer.Argument(min=1)]
Reason = Annotated[str | None, typer.Option(help="Kept in the directive's history.")]

_ACTIONS = {
    "approve": "Try a version as a canary, on a share of new calls.",
    "reject": "Turn a proposed version down.",
    "activate": "Give a version to all new calls, with no trial.",
    "pin": "Activate a version, and stop trials and the optimizer.",
    "rollback": "Take the canary or the active version out of use.",
}


def _of(agent: str, url: str | None, data_dir: Path | None) -> "Directives":
    from sidecar_oracle.agents.api import Api
    from sidecar_oracle.agents.directives import Directives

    return Directives(Api(url, data_dir), agent)


@app.command("list")
def list_directives(agent: AgentName, url: Url = None, data_dir: DataDir = None) -> None:
    """Show each version with its measured score, and how the trial is going."""
    typer.echo(_of(agent, url, data_dir).listing())


@app.command()
def write(
    agent: AgentName, text: str, reason: Reason = None, url: Url = None, data_dir: DataDir = None
) -> None:
    """Propose a version of your own."""
    typer.echo(_of(agent, url, data_dir).write(text, reason))


@app.command()
def optimize(agent: AgentName, url: Url = None, data_dir: DataDir = None) -> None:
    """Have the critic propose the next version, and wait for it."""
    typer.echo(_of(agent, url, data_dir).optimize())


@app.command()
def diff(
    agent: AgentName, before: Version, after: Version, url: Url = None, data_dir: DataDir = None
) -> None:
    """Compare two versions."""
    typer.echo(_of(agent, url, data_dir).diff(before, after))


def _action(name: str) -> Callable[..., None]:
    def act(
        agent: AgentName, version: Version, reason: Reason = None, url: Url = None, data_dir: DataDir = None
    ) -> None:
        typer.echo(_of(agent, url, data_dir).act(name, version, reason))

    return act


for _name, _help in _ACTIONS.items():
    app.command(_name, help=_help)(_action(_name))


@app.command()
def unpin(agent: AgentName, url: Url = None, data_dir: DataDir = None) -> None:
    """Let trials and the optimizer run again."""
    typer.echo(_of(agent, url, data_dir).unpin())
