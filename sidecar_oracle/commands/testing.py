"""`sidecar test` and `sidecar scenarios`."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any
from uuid import UUID

import typer

from sidecar_oracle.commands.options import DataDir, Url
from sidecar_oracle.private.errors import StartupError

scenarios = typer.Typer(no_args_is_help=True, help="Write scenarios for test calls.")

Private = Annotated[bool, typer.Option("--private", help="Start a temporary server even if one is running.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", readable=False, help="Write the suite to this new file.")
]


class Format(StrEnum):
    text = "text"
    json = "json"


def test(
    files: Annotated[list[Path], typer.Argument(readable=False, help="Suites in YAML, or folders of them.")],
    paired: Annotated[
        bool | None, typer.Option("--paired/--unpaired", help="Play each call without supervision too.")
    ] = None,
    repeats: Annotated[int | None, typer.Option(min=1, help="How often to play each scenario.")] = None,
    scenario: Annotated[
        list[str] | None, typer.Option("--scenario", "-k", help="Only those whose name has this, or fits it.")
    ] = None,
    directive: Annotated[str | None, typer.Option(help="A directive to try. '' tries none.")] = None,
    directive_version: Annotated[int | None, typer.Option(min=1, help="A stored directive to try.")] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE|RUN", help="Saved results, or a run's id. Only what is worse then fails."),
    ] = None,
    save: Annotated[Path | None, typer.Option(readable=False, help="Write the results here as JSON.")] = None,
    junit: Annotated[Path | None, typer.Option(readable=False, help="Write JUnit XML here.")] = None,
    output_format: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.text,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show every call's transcript.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only look for faults. Needs no server.")] = False,
    timeout: Annotated[
        float, typer.Option(min=1, help="The seconds after which a suite is given up.")
    ] = 3600,
    private: Private = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Play scenarios against an agent or a prompt. Exits 1 on a regression, and 2 if it could not tell."""
    from adapters.plain_text import counted
    from control_plane.test_calls.junit import junit_xml
    from sidecar_oracle.testing.outputs import check_writable, write_file
    from sidecar_oracle.testing.running import fetch_run, play, transcripts_of
    from sidecar_oracle.testing.server import server
    from sidecar_oracle.testing.showing import results_as_text
    from sidecar_oracle.testing.suites import is_yaml, read_suites
    from sidecar_oracle.testing.verdict import EXIT_STATUS, check_comparable, compare, read_baseline

    overrides: dict[str, Any] = {"paired": paired, "repeats": repeats}
    overrides = {name: value for name, value in overrides.items() if value is not None}
    if directive is not None or directive_version is not None:
        overrides |= {"directive": directive, "directive_version": directive_version}
    with _exiting_2():
        suites = read_suites(files, overrides, scenario or ())
        earlier_runs = [each for each in baseline or () if _is_run_id(each)]
        before = [
            run for each in baseline or () if each not in earlier_runs for run in read_baseline(Path(each))
        ]
        if check:
            typer.echo(
                f"{counted(sum(len(each.body['scenarios']) for each in suites), 'scenario')}: no faults"
            )
            return
        for path in filter(None, (junit, save)):
            # `--junit *.yaml` would take the first suite for the report's name.
            if is_yaml(path):
                raise StartupError(f"{path} is named like a suite, and results are not written over one.")
            check_writable(path)
        needs = [f"{each.file.path}: a target given as `agent`" for each in suites if each.stored_agent]
        needs += [f"The baseline {each}" for each in earlier_runs]
        with server(url, data_dir, is_private=private, needed_for=next(iter(needs), None)) as api:
            before += [fetch_run(api, each) for each in earlier_runs]
            check_comparable(before, [each.name for each in suites])
            results = compare(play(api, suites, timeout), before)
            results.transcripts = transcripts_of(api, results.runs, of_all=verbose)
        if output_format is Format.json:
            typer.echo(results.as_json())
        else:
            typer.echo(results_as_text(results, has_baseline=bool(baseline), is_verbose=verbose))
        if junit is not None:
            write_file(junit, junit_xml(results.runs, results.is_known, results.transcripts))
        if save is not None:
            write_file(save, f"{results.as_json()}\n".encode())
    raise typer.Exit(EXIT_STATUS[results.outcome])


@scenarios.command()
def draft(
    agent: Annotated[
        str | None, typer.Option(help="The id or name of a factory agent on the server.")
    ] = None,
    agent_file: Annotated[Path | None, typer.Option(readable=False, help="A factory agent's file.")] = None,
    prompt: Annotated[Path | None, typer.Option(readable=False, help="A file that holds a prompt.")] = None,
    tools: Annotated[Path | None, typer.Option(readable=False, help="The prompt's tool schemas.")] = None,
    count: Annotated[int, typer.Option(min=1, max=10, help="How many scenarios to ask for.")] = 5,
    focus: Annotated[str | None, typer.Option(help="What to test, in your own words.")] = None,
    output: Output = None,
    private: Private = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Have the server's model draft a suite from an agent's prompt."""
    from agent_factory.simulation.writing import suite_as_yaml
    from sidecar_oracle.testing.authoring import Drafted, target_of_agent_file, target_of_prompt
    from sidecar_oracle.testing.server import server

    if sum(each is not None for each in (agent, agent_file, prompt)) != 1:
        raise typer.BadParameter("give one of --agent, --agent-file and --prompt")
    if tools is not None and prompt is None:
        raise typer.BadParameter("goes only with --prompt", param_hint="--tools")
    with _exiting_2():
        _check_new(output)
        target = agent_file and target_of_agent_file(agent_file, output)
        target = target or (prompt and target_of_prompt(prompt, tools))
        with server(url, data_dir, is_private=private, needed_for=None if target else "--agent") as api:
            target = target or Drafted({"agent": api.existing_agent(agent or "")["id"]}, {"agent": agent})
            wish = {"target": target.sent, "count": count, "focus": focus}
            drafted = api.request("POST", "/v1/scenario-drafts", json=wish)
        _put(suite_as_yaml(drafted["suite"] | {"target": target.written}, drafted["notes"]), output)


@scenarios.command("from-call")
def from_call(
    call: Annotated[str, typer.Argument(help="The call's id, or its provider's.")],
    output: Output = None,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Make a suite that replays a real call. It holds the caller's own words."""
    from adapters.plain_text import one_line
    from sidecar_oracle.agents.api import Api
    from sidecar_oracle.testing.authoring import call_id_of

    with _exiting_2():
        _check_new(output)
        api = Api(url, data_dir)
        written = api.request("GET", f"/v1/calls/{call_id_of(api, call)}/scenario")
        _put(written["yaml"], output)
    for note in written["notes"]:
        typer.echo(one_line(note), err=True)


@contextmanager
def _exiting_2() -> Iterator[None]:
    """The status 1 is kept for a regression."""
    try:
        yield
    except StartupError as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from None
    except Exception:
        traceback.print_exc()
        raise typer.Exit(2) from None


def _is_run_id(text: str) -> bool:
    try:
        UUID(text)
    except ValueError:
        return False
    return not Path(text).exists()


def _check_new(output: Path | None) -> None:
    from sidecar_oracle.testing.outputs import check_writable

    if output is not None:
        if output.exists():
            raise StartupError(f"{output} exists already, and may hold your edits. Name a new file.")
        check_writable(output)


def _put(text: str, output: Path | None) -> None:
    from sidecar_oracle.testing.outputs import write_file

    if output is None:
        typer.echo(text, nl=False)
    else:
        write_file(output, text.encode())
