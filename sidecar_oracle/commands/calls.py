"""`sidecar replay`, `sidecar rebuild` and `sidecar import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sidecar_oracle.commands.options import Account, DataDir

if TYPE_CHECKING:
    from sidecar_oracle.verifying import Selection

Call = Annotated[str | None, typer.Argument(metavar="[CALL]", help="The call's id, ours or the provider's.")]
OfAgent = Annotated[str | None, typer.Option(help="Only the calls of the agent with this id or name.")]
StoredSince = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only calls stored since then: ISO 8601, UTC by default.")
]


def replay(
    call: Call = None,
    verifies: Annotated[
        bool, typer.Option("--verify", help="Report what differs from the log, in one call or in all.")
    ] = False,
    agent: OfAgent = None,
    since: StoredSince = None,
    as_json: Annotated[
        bool,
        typer.Option("--json", help="Print the call as the API shows it, or a line for each difference."),
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Fold a stored call again from its log, and show it. No call is changed, and nothing is delivered.

    Exit status with --verify: 0 all is as the log has it, 1 something differs.
    """
    if not verifies and (call is None or agent or since):
        raise typer.BadParameter("name one call, or pass --verify", param_hint="CALL")
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.replay import replay_call
    from sidecar_oracle.verifying import verify

    if call is not None and not verifies:
        with_node(data_dir, lambda node: replay_call(node, call, as_json=as_json))
        return
    selection = _selection(call, agent, since)
    raise typer.Exit(0 if with_node(data_dir, lambda node: verify(node, selection, as_json=as_json)) else 1)


def rebuild(
    call: Call = None, agent: OfAgent = None, since: StoredSince = None, data_dir: DataDir = None
) -> None:
    """Make the tables that follow from the log agree with it. Safe beside live traffic, and to run again.

    Exit status: 0 done, 1 some call's log cannot be read.
    """
    from sidecar_oracle import verifying
    from sidecar_oracle.deployment import with_node

    selection = _selection(call, agent, since)
    raise typer.Exit(0 if with_node(data_dir, lambda node: verifying.rebuild(node, selection)) else 1)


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


def _selection(call: str | None, agent: str | None, since: str | None) -> "Selection":
    from sidecar_oracle.verifying import Selection

    if call is not None and (agent is not None or since is not None):
        raise typer.BadParameter("give either one call, or --agent and --since", param_hint="CALL")
    return Selection(call, agent, None if since is None else _epoch_seconds(since))


def _epoch_seconds(date: str | None) -> float:
    from adapters.payload import iso_time

    seconds = iso_time(date)
    if seconds is None:
        raise typer.BadParameter("give a date such as 2026-10-01", param_hint="--since")
    return seconds
