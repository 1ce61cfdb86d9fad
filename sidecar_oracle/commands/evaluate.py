"""`sidecar eval`."""

import typer

app = typer.Typer(no_args_is_help=True, help="Measure a part of the product on calls of your own.")
