"""`sidecar encryption`."""

from typing import Annotated

import typer

from sidecar_oracle.commands.options import DataDir

app = typer.Typer(no_args_is_help=True, help="Rotate the key that encrypts secrets.")


@app.command()
def rotate(
    forget_other_secrets: Annotated[
        bool,
        typer.Option(
            "--forget-other-secrets", help="From now on, only this command's secrets open the database."
        ),
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Make a new data key and encrypt every stored secret with it. Servers keep running."""
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.rotation import rotate_data_key

    with_node(data_dir, lambda node: rotate_data_key(node, forget_other_secrets=forget_other_secrets))


@app.command()
def status(data_dir: DataDir = None) -> None:
    """Say which data key is in use, and whether an older one still encrypts a stored secret."""
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.rotation import print_status

    with_node(data_dir, print_status)
