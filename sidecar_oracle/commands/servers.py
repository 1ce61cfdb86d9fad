"""`sidecar serve`, its parts, and the demo."""

import sys
from typing import Annotated

import typer

from sidecar_oracle.commands.options import DataDir, Host, Port

_HOST, _PORT = "127.0.0.1", 8700


def serve(host: Host = _HOST, port: Port = _PORT, data_dir: DataDir = None) -> None:
    """Run everything: the API, a worker and, unless their URLs are set, private Postgres and Redis."""
    from sidecar_oracle.serving import serve_everything

    serve_everything(host, port, data_dir)


def demo(
    port: Port = 0,
    keeps_serving: Annotated[
        bool, typer.Option("--serve", help="Keep serving the console even when this is not a terminal.")
    ] = False,
) -> None:
    """Play scripted calls through a real server, show what happened, and open its console to you."""
    from sidecar_oracle.demo import run_demo

    run_demo(port, keeps_serving=keeps_serving or sys.stdout.isatty())


def api(host: Host = _HOST, port: Port = _PORT, data_dir: DataDir = None) -> None:
    """Run one API node."""
    from sidecar_oracle.serving import serve_api

    serve_api(host, port, data_dir)


def worker(
    has_no_scheduler: Annotated[
        bool, typer.Option("--no-scheduler", help="Leave the scheduler's work to `sidecar scheduler`.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Run one worker, with a scheduler."""
    from sidecar_oracle.serving import serve_worker

    raise typer.Exit(serve_worker(data_dir, schedules=not has_no_scheduler))


def scheduler(data_dir: DataDir = None) -> None:
    """Run one scheduler: it finds lost work, ends abandoned calls, dials lists and applies retention."""
    from sidecar_oracle.serving import serve_scheduler

    serve_scheduler(data_dir)


def migrate(data_dir: DataDir = None) -> None:
    """Bring the database's schema up to this release's."""
    from sidecar_oracle.deployment import visited

    with visited(data_dir, may_upgrade=True):
        typer.echo("The database is up to date.")


def doctor(data_dir: DataDir = None) -> None:
    """Check the settings and the servers. Exits 1 if something is wrong."""
    from sidecar_oracle.doctor import examine

    raise typer.Exit(0 if examine(data_dir) else 1)
