"""`sidecar accounts`."""

import typer

app = typer.Typer(no_args_is_help=True, help="List accounts and set their rate limits.")
