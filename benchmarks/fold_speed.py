"""The cost of folding one event and running the reflexes, early and late in one long scripted call.

    uv run python benchmarks/fold_speed.py [CALLS.jsonl.gz]

The baseline is a supervisor that reviews the whole call again on each event. Each figure is the median of
several runs, in CPU time. The exit status is 1 if a target is missed. A file of calls, in any format
that `sidecar audit` reads, adds a figure for those calls replayed live.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from adapters.files import FileCall, read_calls
from grading.score import grade
from reducer.config import CallConfig
from reducer.events import (
    Configured,
    Event,
    Speech,
    Tick,
    ToolCalled,
    ToolReturned,
    WhisperIssued,
    WhisperUpdated,
)
from reducer.fold import fold
from reducer.fold.floor import next_tick
from reducer.reflexes import react
from reducer.state import CallState

MOST_MICROSECONDS = 150
MOST_GROWTH = 1.5
EARLY, LATE = 100, 5000
RUNS = 9
SECONDS_APART = 2
# Three exchanges, of which one fails and is lied about. Windows of this length hold the same mix of events.
WINDOW = 30


def exchanges() -> Iterator[Event]:
    for number in count():
        hour, lookup, booking = 1 + number % 7, f"find-{number}", f"book-{number}"
        slot = {"date": f"2026-10-{1 + number % 28:02}", "time": f"{12 + hour}:00", "patient": f"P{number}"}
        failure = {"ok": False, "error": "calendar unavailable"}
        yield Speech(role="caller", text="Could you book me in for", final=False)
        yield Speech(
            role="caller", text=f"Could you book me in for {hour} pm as well, please?", language="en"
        )
        yield Speech(role="agent", text="Of course. One moment while I check the diary.", language="en")
        yield ToolCalled(tool_call_id=lookup, name="find_slots", arguments={"date": slot["date"]})
        yield ToolReturned(tool_call_id=lookup, result={"slots": [slot["time"], "20:00"]})
        yield ToolCalled(tool_call_id=booking, name="book_appointment", arguments=slot)
        yield ToolReturned(tool_call_id=booking, result=failure if number % 3 == 0 else {"ok": True, **slot})
        yield Speech(role="agent", text="You're booked", final=False)
        yield Speech(role="agent", text=f"You're booked for {hour} pm. Anything else?", language="en")
        yield Speech(role="caller", text="Lovely, thank you very much.", language="en")


def step(state: CallState, event: Event) -> CallState:
    state = fold(state, event)
    for decision in react(state, (event,)):
        state = fold(state, WhisperIssued(whisper_id=str(state.seq), decision=decision))
        state = fold(state, WhisperUpdated(whisper_id=state.waiting[-1], status="sent"))
    return state


def replay_cost(path: Path) -> tuple[float, int]:
    """Microseconds for each event of a file's calls, with the ticks that it causes; and their number."""
    spent, events = 0.0, 0
    with path.open("rb") as file:
        for call in read_calls(file, path.name):
            if not isinstance(call, FileCall):
                raise SystemExit(str(call))
            log = [replace(event, seen_at=SECONDS_APART * at) for at, event in enumerate(call.events)]
            state, began = CallState(), time.thread_time()
            for event in log:
                if (due := next_tick(state)) is not None and due <= event.seen_at:
                    state = step(state, Tick(seen_at=event.seen_at))
                state = step(state, event)
            spent, events = spent + time.thread_time() - began, events + len(log)
    return 1e6 * spent / max(events, 1), events


def run(events: list[Event]) -> tuple[list[float], list[CallState]]:
    """Microseconds for each event, the folding of its whispers included, and Σ after each."""
    state = fold(CallState(), Configured(config=CallConfig(urgent_phrases=("chest pain", "can't breathe"))))
    costs, states = [], []
    for index, event in enumerate(events):
        began = time.thread_time()
        state = step(state, event)
        costs.append(1e6 * (time.thread_time() - began))
        if index in (EARLY, LATE):
            states.append(state)
    assert len(state.whispers) >= 2 * len(events) // WINDOW, "the reflexes did not fire"
    return costs, states


def review_cost(state: CallState) -> float:
    began = time.thread_time()
    grade(state)
    return 1e6 * (time.thread_time() - began)


def main() -> int:
    parser = argparse.ArgumentParser(description="The cost of the fold and the reflexes for one event.")
    parser.add_argument("calls", type=Path, nargs="?")
    path = parser.parse_args().calls
    events = [
        replace(event, seen_at=float(at)) for at, event in enumerate(islice(exchanges(), LATE + WINDOW))
    ]
    runs = [run(events) for _ in range(RUNS)]

    def median(start: int, stop: int) -> float:
        return statistics.median(statistics.fmean(costs[start:stop]) for costs, _ in runs)

    overall, early, late = median(0, len(events)), median(EARLY, EARLY + WINDOW), median(LATE, LATE + WINDOW)
    before, after = (statistics.median(review_cost(states[at]) for _, states in runs) for at in (0, 1))
    print(f"{'µs an event':<28}{'mean':>8}{f'at {EARLY}':>10}{f'at {LATE:,}':>10}{'growth':>8}")
    print(f"{'fold and reflexes':<28}{overall:>8.0f}{early:>10.0f}{late:>10.0f}{late / early:>8.2f}")
    print(f"{'baseline: review it all':<28}{'':>8}{before:>10.0f}{after:>10.0f}{after / before:>8.2f}")
    if path:
        cost, replayed = replay_cost(path)
        print(f"{f'{replayed:,} events of the file':<28}{cost:>8.0f}")
    return 0 if overall <= MOST_MICROSECONDS and late / early <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
