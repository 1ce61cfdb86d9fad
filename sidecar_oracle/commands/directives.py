"""`sidecar directives`."""

import typer

app = typer.Typer(no_args_is_help=True, help="Read and change an agent's standing directive.")
