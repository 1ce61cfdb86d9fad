"""`sidecar agents` and `sidecar chat`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sidecar_oracle.commands.options import DataDir, Url

app = typer.Typer(no_args_is_help=True, help="Make and change agents on a server, with SIDECAR_API_KEY.")

Name = Annotated[str, typer.Option(help="The agent's name, which its greeting may use.")]


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(readable=False, help="One agent, in YAML or JSON.")],
    agent: Annotated[
        str | None,
        typer.Option(help="The id or name of the agent to replace.", show_default="the file's name"),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only look for faults. Needs no server.")] = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Create the agent in a file, or make it match the file. A repeat changes nothing."""
    from sidecar_oracle.agents.api import Api
    from sidecar_oracle.agents.applying import apply_file, checked
    from sidecar_oracle.agents.files import read_agent_file

    read = read_agent_file(file)
    name = checked(read).name
    if check:
        typer.echo(f"{name}: no faults")
        return
    api = Api(url, data_dir)
    typer.echo(apply_file(api, read, api.existing_agent(agent) if agent else api.agent(name)))


@app.command("list")
def list_agents(url: Url = None, data_dir: DataDir = None) -> None:
    """Show each agent's id, provider, version and name."""
    from sidecar_oracle.agents.api import Api

    for agent in Api(url, data_dir).agents():
        typer.echo(f"{agent['id']}  {agent['provider']:<16} v{agent['version']:<4} {agent['name']}")


@app.command("template")
def print_template(
    which: Annotated[str, typer.Argument(metavar="receptionist|sales")], name: Name = "My business"
) -> None:
    """Print a template, as a file to edit and apply."""
    from agent_factory.templates import TEMPLATE_NAMES, template

    if which not in TEMPLATE_NAMES:
        raise typer.BadParameter(f"must be one of {', '.join(TEMPLATE_NAMES)}")
    _print_file({"name": name, **template(which)})


@app.command()
def draft(
    description: Annotated[str, typer.Argument(help="What the agent is to do, in your own words.")],
    name: Name = "Drafted agent",
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Have the server's model draft stages, and print them as a file to edit and apply."""
    from sidecar_oracle.agents.api import Api

    wish = {"name": name, "description": description}
    _print_file(Api(url, data_dir).request("POST", "/v1/agent-drafts", json=wish))


def chat(
    agent: Annotated[str, typer.Argument(help="The agent's id or name.")],
    variables: Annotated[
        list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="A variable of this call.")
    ] = None,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Talk to a factory agent in the terminal. Its tools really run. Ctrl-D hangs up."""
    from sidecar_oracle.agents.api import Api
    from sidecar_oracle.agents.chat import chat_with

    if any("=" not in each for each in variables or ()):
        raise typer.BadParameter("must be NAME=VALUE", param_hint="--var")
    api = Api(url, data_dir)
    chat_with(api, api.existing_agent(agent)["id"], dict(each.split("=", 1) for each in variables or ()))


def _print_file(fields: dict[str, Any]) -> None:
    import yaml

    typer.echo(yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=110), nl=False)
