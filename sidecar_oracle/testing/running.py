"""Having a server play suites, and reading back what was said."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from adapters.plain_text import one_line
from agent_factory.script import Fault
from agent_factory.simulation.matching import as_text
from control_plane.test_calls.views import RunDetail
from sidecar_oracle.agents.api import Api, Refused
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.testing.suites import SuiteFile, with_agent

_OUTAGE_SECONDS = 30
_POLL_SECONDS = (0.1, 1.0)
_LONGEST_RESULT = 200


def play(api: Api, suites: Sequence[SuiteFile], seconds: float) -> list[RunDetail]:
    """One after another. A run that outlasts `seconds` is cancelled, and returned as it stands."""
    bodies = [_body(api, suite) for suite in suites]
    return [
        _played(api, _start(api, suite, body), seconds) for suite, body in zip(suites, bodies, strict=True)
    ]


def fetch_run(api: Api, run_id: UUID | str) -> RunDetail:
    return RunDetail.model_validate(api.request("GET", f"/v1/test-runs/{run_id}"))


def transcripts_of(api: Api, runs: Sequence[RunDetail], *, of_all: bool) -> dict[UUID, str]:
    """Unless `of_all`, only of the supervised calls that did not pass."""
    transcripts = {}
    for run in runs:
        for pair in (pair for scenario in run.scenarios for pair in scenario.pairs):
            for call in (pair.supervised, pair.unsupervised) if of_all else (pair.supervised,):
                if call and call.call_id and (of_all or call.outcome != "passed"):
                    with suppress(Refused):
                        detail = api.request("GET", f"/v1/calls/{call.call_id}")
                        transcripts[call.call_id] = "\n".join(map(one_line, _lines(detail)))
    return transcripts


def _lines(call: dict[str, Any]) -> Iterator[str]:
    for turn in call["transcript"]:
        yield f"{turn['role']}: {turn['text']}"
    for tool in call["tools"]:
        arguments, result = (
            one_line(as_text(tool[part]), _LONGEST_RESULT) for part in ("arguments", "result")
        )
        yield f"tool {tool['name']} {arguments} {tool['outcome']}: {result}"
    for whisper in call["whispers"]:
        yield f"whisper {whisper['reason']} {whisper['status']}: {whisper['text']}"


def _body(api: Api, suite: SuiteFile) -> dict[str, Any]:
    if suite.stored_agent is None:
        return suite.body
    if (agent := api.agent(suite.stored_agent)) is None:
        cause = f"no agent has the id or name {suite.stored_agent!r}; see `sidecar agents list`"
        raise StartupError(suite.complaint(Fault(("target", "agent"), cause)))
    return with_agent(suite.body, agent["id"])


def _start(api: Api, suite: SuiteFile, body: dict[str, Any]) -> str:
    try:
        return str(api.request("POST", "/v1/test-runs", json=body)["id"])
    except Refused as error:
        field, _, cause = str(error).partition(": ")
        if not cause or " " in field:
            raise StartupError(one_line(f"{suite.file.path}: {error}")) from None
        raise StartupError(suite.complaint(Fault(suite.place_in_file(field.split(".")), cause))) from None


def _played(api: Api, run_id: str, seconds: float) -> RunDetail:
    give_up_at, is_over = time.monotonic() + seconds, False
    try:
        for run in _watch(api, run_id):
            if is_over := run.finished_at is not None:
                break
            if time.monotonic() > give_up_at:
                hint = "; is a worker running?" if run.status == "queued" else ""
                run.error = f"the run was cancelled after {seconds:g} seconds{hint}"
                break
        return run
    finally:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr)
        if not is_over:
            with suppress(StartupError):
                api.request("POST", f"/v1/test-runs/{run_id}/cancel")


def _watch(api: Api, run_id: str) -> Iterator[RunDetail]:
    """The run outlives a restart of the server, and so does this."""
    (pause, longest), answered_at = _POLL_SECONDS, time.monotonic()
    while True:
        time.sleep(pause := min(1.1 * pause, longest))
        try:
            run, answered_at = fetch_run(api, run_id), time.monotonic()
        except StartupError:
            if time.monotonic() - answered_at > _OUTAGE_SECONDS:
                raise
            continue
        if sys.stderr.isatty():
            left = sum(counts.unplayed for counts in run.counts.values())
            print(f"\r\x1b[K{one_line(run.name, 50)}: {left} to play", end="", file=sys.stderr, flush=True)
        yield run
