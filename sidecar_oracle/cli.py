"""The `sidecar` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys

import typer

from sidecar_oracle.commands import (
    accounts,
    agents,
    audit,
    calls,
    connect,
    data,
    directives,
    encryption,
    evaluate,
    keys,
    servers,
    testing,
)
from sidecar_oracle.private.errors import StartupError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(servers.demo)
app.command()(audit.audit)
app.command()(servers.serve)
app.command()(connect.connect)
app.command("import")(calls.import_calls)
app.command()(calls.replay)
app.command()(agents.chat)
app.add_typer(agents.app, name="agents")
app.command()(testing.test)
app.add_typer(testing.scenarios, name="scenarios")
app.add_typer(directives.app, name="directives")
app.add_typer(keys.app, name="keys")
app.add_typer(evaluate.app, name="eval")
app.add_typer(accounts.app, name="accounts", rich_help_panel="Stored data")
app.add_typer(encryption.app, name="encryption", rich_help_panel="Stored data")
for chore in (data.export, data.erase, data.backup, data.restore, calls.rebuild):
    app.command(rich_help_panel="Stored data")(chore)
for part in (servers.api, servers.worker, servers.scheduler, servers.migrate, servers.doctor):
    app.command(rich_help_panel="Parts of a deployment")(part)


@app.callback()
def sidecar() -> None:
    """Supervise real-time voice agents."""


def main() -> None:
    try:
        app(prog_name="sidecar")
    except StartupError as error:
        sys.exit(str(error))
