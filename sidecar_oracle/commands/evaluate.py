"""`sidecar eval`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sidecar_oracle.commands.options import DataDir, Url

app = typer.Typer(no_args_is_help=True, help="Measure a part of the product on calls of your own.")


class Format(StrEnum):
    table = "table"
    json = "json"


@app.command()
def memory(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Files or folders of calls, as for audit."),
    ],
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="Tables to read, or every trial for a program.")
    ] = Format.table,
    max_tokens: Annotated[int, typer.Option(min=1, help="The budget, as in memory.max_tokens.")] = 600,
    calls: Annotated[
        int | None, typer.Option(min=1, help="How many calls to use. All by default, or 10 with a model.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=100, help="Judged answers for each probe and arm.")] = 10,
    no_model: Annotated[bool, typer.Option("--no-model", help="Ask no model, even if one is set.")] = False,
    anywhere: Annotated[
        bool, typer.Option("--anywhere", help="Plant facts in any turn, not only in the first ten.")
    ] = False,
    talker: Annotated[
        str, typer.Option(metavar="MODEL", help="Your agent's model, for its prices.")
    ] = "gpt-4.1",
    turns_per_minute: Annotated[float, typer.Option(help="Caller turns a minute, from 1 to 30.")] = 6,
    seed: Annotated[int, typer.Option(help="Decides which facts go where.")] = 0,
    store: Annotated[
        bool,
        typer.Option("--store", help="Store the run on a server, with SIDECAR_API_KEY, for the console."),
    ] = False,
    name: Annotated[str | None, typer.Option(help="With --store: what to call the run.")] = None,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Plant facts in calls, and compare full history, a recent window, fading and the ledger.

    With SIDECAR_MODEL set, the calls are sent to that model, and the run costs money.
    """
    from memory.evaluation.comparison import Plan
    from sidecar_oracle.agents.api import Api
    from sidecar_oracle.evaluation.run import run_evaluation
    from sidecar_oracle.evaluation.storing import Destination
    from sidecar_oracle.private.errors import StartupError

    if not 1 <= turns_per_minute <= 30:
        raise typer.BadParameter("must be from 1 to 30", param_hint="--turns-per-minute")
    if name is not None and not store:
        raise typer.BadParameter("goes only with --store", param_hint="--name")
    destination = None
    if store:
        try:
            destination = Destination(Api(url, data_dir), name)
            destination.check()
        except StartupError as error:
            typer.echo(error, err=True)
            raise typer.Exit(2) from None
    plan = Plan(max_tokens=max_tokens, runs=runs, turns_per_minute=turns_per_minute, talker=talker)
    raise typer.Exit(
        run_evaluation(
            paths,
            plan,
            as_json=format is Format.json,
            calls=calls,
            seed=seed,
            anywhere=anywhere,
            use_model=not no_model,
            destination=destination,
        )
    )
