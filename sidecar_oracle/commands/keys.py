"""`sidecar keys`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from control_plane.accounts.scopes import KeyScope
from sidecar_oracle.commands.options import Account, DataDir
from sidecar_oracle.private.errors import StartupError

if TYPE_CHECKING:
    from control_plane.node import Node

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke API keys, and sign in to the console.")


@app.command()
def create(
    account: Account = "default",
    name: Annotated[str, typer.Option(help="What the key is for.")] = "unnamed",
    scope: Annotated[KeyScope, typer.Option(help="What it may do.")] = "admin",
    expires_in_days: Annotated[
        int | None,
        typer.Option(min=1, max=36_500, metavar="DAYS", help="How long it works.", show_default="for ever"),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Print a new key, which cannot be shown again. A new account name makes a new account."""
    from control_plane.audit_trail.commands import record_command
    from sidecar_oracle.deployment import with_node

    async def make(node: "Node") -> str:
        expires_at = datetime.now(UTC) + timedelta(days=expires_in_days) if expires_in_days else None
        row, key = await node.keys.create(account, name, scope, expires_at)
        await record_command(node.database, row.account_id, "key.create", key=row.id)
        return key

    typer.echo(with_node(data_dir, make))


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """One line for each key: id, account, last four characters, state, name, scope and expiry."""
    from sidecar_oracle.deployment import with_node

    for key in with_node(data_dir, lambda node: node.keys.every_key()):
        state = "active" if key["is_active"] else "revoked" if key["revoked_at"] else "expired"
        expiry = key["expires_at"].isoformat(timespec="seconds") if key["expires_at"] else "never"
        columns = (
            key["id"],
            key["account"],
            f"…{key['last_four']}",
            state,
            key["name"],
            key["scope"],
            expiry,
        )
        typer.echo("\t".join(map(str, columns)))


@app.command()
def revoke(key_id: Annotated[UUID, typer.Argument(metavar="ID")], data_dir: DataDir = None) -> None:
    """Refuse a key from now on."""
    from control_plane.audit_trail.commands import record_command
    from sidecar_oracle.deployment import with_node

    async def refuse(node: "Node") -> None:
        if (row := await node.keys.revoke(key_id)) is None:
            raise StartupError(f"There is no key with the id {key_id}: see `sidecar keys list`.")
        await record_command(node.database, row.account_id, "key.revoke", key=key_id)

    with_node(data_dir, refuse)
    typer.echo("Revoked.")


@app.command()
def link(
    account: Account = "default",
    key_id: Annotated[
        UUID | None,
        typer.Option(
            "--key",
            metavar="ID",
            help="The key to sign in as.",
            show_default="its oldest active key of the widest scope",
        ),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Print a link that signs in to the console, once and within the hour."""
    from sidecar_oracle.sign_in_link import print_link

    print_link(account, key_id, data_dir)
