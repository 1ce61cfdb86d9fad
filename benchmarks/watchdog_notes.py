"""Every note that the watchdog sends over files of calls, with no model, and what it adds to ingest.

python -m benchmarks.watchdog_notes PATH...
"""

import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean, quantiles
from unittest.mock import patch
from uuid import uuid4

from adapters.files import FileCall
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.ledger import trigger
from control_plane.log.change import Change
from control_plane.storage.vault import Vault
from control_plane.supervision import steps
from reducer.decisions import Decision, unmarked
from reducer.events import Event
from reducer.state import CallState
from sidecar_oracle.audit.sources import find_files, read_files

AGENT = Agent(uuid4(), uuid4(), 1, datetime.now(UTC), Definition(name="Benchmark", provider="generic"), {})
VAULT = Vault(b"a data key for a benchmark")


def measure(path: str) -> None:
    on_news = trigger.on_news
    watching: list[float] = []
    ingesting: list[float] = []
    calls = kept = notes = 0

    def timed(change: Change, agent: Agent, news: Sequence[Event]) -> list[Decision]:
        began = time.thread_time()
        decisions = on_news(change, agent, news)
        watching.append(1e6 * (time.thread_time() - began))
        return decisions

    for call in read_files(find_files([path])):
        if not isinstance(call, FileCall):
            sys.exit(str(call))
        state = CallState()
        with patch.object(trigger, "on_news", timed):
            for event in call.events[:-1]:
                change = Change(AGENT.call(call.id), state, 0.0, set(), set())
                began = time.thread_time()
                steps.record(change, AGENT, [event], VAULT)
                ingesting.append(1e6 * (time.thread_time() - began))
                state = change.state
        calls += 1
        kept += len(state.ledger.entries)
        for decision in (whisper.decision for whisper in state.whispers_in_order()):
            if decision.source == "memory":
                notes += 1
                turn = state.turns.get(decision.turn_id or "")
                cause = turn.text if turn else state.runs[decision.tool_call_id or ""].arguments
                print(f"  {call.id}: {cause}\n    {unmarked(decision.text)}")
    print(
        f"{path}: {calls} calls, {kept} facts kept, {notes} notes. CPU for each event: watchdog mean "
        f"{fmean(watching):.0f} µs, p99 {quantiles(watching, n=100)[-1]:.0f} µs; "
        f"all of ingest but storage, mean {fmean(ingesting):.0f} µs"
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure(argument)
