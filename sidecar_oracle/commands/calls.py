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
        list[Path] | None,
        typer.Argument(metavar="PATH...", readable=False, help="Files or folders, as for `sidecar audit`."),
    ] = None,
    provider: Annotated[
        str | None, typer.Option("--from", help="Fetch from vapi, retell, elevenlabs, bland or ultravox.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="With --from: ISO 8601, in UTC unless it has a zone.")
    ] = None,
    api_url: Annotated[
        str | None, typer.Option(help="With --from: another address for the vendor's API.")
    ] = None,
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

    With --from, the key is the agent's provider_api_key, or one such as VAPI_API_KEY in the environment.

    Exit status: 0 all read, 2 some input unreadable.
    """
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.importing import Destination, import_files, import_from_vendor, importable

    if bool(paths) == bool(provider):
        raise typer.BadParameter("give either files or --from", param_hint="PATH")
    destination = Destination(account, agent, has_tool_data=not no_tool_data)
    if provider is None:
        is_whole = with_node(data_dir, lambda node: import_files(node, paths or [], destination))
    elif provider in importable():
        start = _epoch_seconds(since)
        is_whole = with_node(
            data_dir, lambda node: import_from_vendor(node, provider, start, api_url, destination)
        )
    else:
        raise typer.BadParameter(f"must be one of {', '.join(importable())}", param_hint="--from")
    raise typer.Exit(0 if is_whole else 2)


def _epoch_seconds(date: str | None) -> float:
    from adapters.payload import iso_time

    seconds = iso_time(date)
    if seconds is None:
        raise typer.BadParameter("give a date such as 2026-10-01", param_hint="--since")
    return seconds


def rebuild() -> None: ...
