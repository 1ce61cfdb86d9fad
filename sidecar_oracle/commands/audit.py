"""`sidecar audit`."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def audit(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            readable=False,
            help="Files or folders of calls: JSON, JSON Lines or CSV, gzipped or not. - is standard input.",
        ),
    ],
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="A summary to read, or every call for a program.")
    ] = Format.table,
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML or JSON that declares what your tools do.")
    ] = None,
    no_tool_data: Annotated[
        bool,
        typer.Option(
            "--no-tool-data", help="The logs leave tool results out, so a missing one proves nothing."
        ),
    ] = False,
    fail_under: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Exit 1 if any call scores below this (0 to 1).")
    ] = None,
    oracle: Annotated[
        bool,
        typer.Option(
            "--oracle", help="Send the calls to SIDECAR_MODEL, and show what it would have whispered."
        ),
    ] = False,
    objective: Annotated[
        str | None, typer.Option(metavar="TEXT", help="For --oracle: what the calls should achieve.")
    ] = None,
    guardrail: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="For --oracle: a rule for the agent. Repeatable.")
    ] = None,
    agent: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="For --oracle: YAML or JSON with an agent's objective, guardrails and oracle.",
        ),
    ] = None,
) -> None:
    """Find false confirmations in past calls, and score each call.

    Exit status: 0 all read, 1 a call is below --fail-under or a test case failed, 2 some input unreadable or
    the model failed.
    """
    from sidecar_oracle.audit.run import run_audit

    if fail_under is not None and not 0 <= fail_under <= 1:
        raise typer.BadParameter("scores run from 0 to 1", param_hint="--fail-under")
    if not oracle and (objective or guardrail or agent):
        raise typer.BadParameter("--objective, --guardrail and --agent need it", param_hint="--oracle")
    with ExitStack() as stack:
        rehearsal = None
        if oracle:
            from sidecar_oracle.audit.rehearsal import Rehearsal

            try:
                rehearsal = Rehearsal(agent, objective, guardrail or [])
            except ValueError as error:
                raise typer.BadParameter(str(error), param_hint="--oracle") from None
            stack.callback(rehearsal.close)
        status = run_audit(
            paths,
            format=format.value,
            tools=tools,
            has_tool_data=not no_tool_data,
            fail_under=fail_under,
            rehearsal=rehearsal,
        )
    raise typer.Exit(status)
