"""`sidecar keys`."""

from typing import Annotated
from uuid import UUID

import typer

from sidecar_oracle.commands.options import Account, DataDir
from sidecar_oracle.private.errors import StartupError

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke API keys, and sign in to the console.")


@app.command()
def create(
    account: Account = "default",
    name: Annotated[str, typer.Option(help="What the key is for.")] = "unnamed",
    data_dir: DataDir = None,
) -> None:
    """Print a new key, which cannot be shown again. A new account name makes a new account."""
    from sidecar_oracle.deployment import with_node

    typer.echo(with_node(data_dir, lambda node: node.keys.create(account, name)))


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """One line for each key: id, account, last four characters, state and name."""
    from sidecar_oracle.deployment import with_node

    for key in with_node(data_dir, lambda node: node.keys.every_key()):
        state = "revoked" if key["revoked_at"] else "active"
        typer.echo(f"{key['id']}\t{key['account']}\t…{key['last_four']}\t{state}\t{key['name']}")


@app.command()
def revoke(key_id: Annotated[UUID, typer.Argument(metavar="ID")], data_dir: DataDir = None) -> None:
    """Refuse a key from now on."""
    from sidecar_oracle.deployment import with_node

    if not with_node(data_dir, lambda node: node.keys.revoke(key_id)):
        raise StartupError(f"There is no key with the id {key_id}: see `sidecar keys list`.")
    typer.echo("Revoked.")


@app.command()
def link(
    account: Account = "default",
    key_id: Annotated[
        UUID | None,
        typer.Option(
            "--key", metavar="ID", help="The key to sign in as.", show_default="its oldest active key"
        ),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Print a link that signs in to the console, once and within the hour."""
    from sidecar_oracle.sign_in_link import print_link

    print_link(account, key_id, data_dir)
