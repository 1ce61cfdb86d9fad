"""`sidecar test` and `sidecar scenarios`."""

import typer

scenarios = typer.Typer(no_args_is_help=True, help="Write scenarios for test calls.")


def test() -> None:
    """Play scenarios against an agent."""
