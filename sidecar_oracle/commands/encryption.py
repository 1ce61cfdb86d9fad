"""`sidecar encryption`."""

import typer

app = typer.Typer(no_args_is_help=True, help="Rotate the key that encrypts secrets.")
