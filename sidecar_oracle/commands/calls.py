"""`sidecar replay` and `sidecar import`."""

from pathlib import Path
from typing import Annotated

import typer

from sidecar_oracle.commands.options import Account, DataDir


def replay(
    call: Annotated[str, typer.Argument(help="The call's id, ours or the provider's.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the call as the API shows it.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Fold a stored call again from its log, and show it. Nothing is written or delivered."""
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.replay import replay_call

    with_node(data_dir, lambda node: replay_call(node, call, as_json=as_json))


def import_calls(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Files or folders, as for `sidecar audit`."),
    ],
    agent: Annotated[
        str | None, typer.Option(help="The agent's id or name.", show_default="one named Imported calls")
    ] = None,
    account: Account = "default",
    no_tool_data: Annotated[
        bool, typer.Option("--no-tool-data", help="The logs leave tool results out.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Load past calls into the log and score them. Nothing is whispered, and a repeat changes nothing.

    Exit status: 0 all read, 2 some input unreadable.
    """
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.importing import import_files

    is_whole = with_node(
        data_dir, lambda node: import_files(node, paths, account, agent, has_tool_data=not no_tool_data)
    )
    raise typer.Exit(0 if is_whole else 2)
