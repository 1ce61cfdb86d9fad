"""The `sidecar` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import typer

from sidecar_oracle.commands import audit

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(audit.audit)


@app.callback()
def sidecar() -> None:
    """Supervise real-time voice agents."""


def main() -> None:
    app()
