"""Accuracy of `unbacked_claim` on labelled calls, turn by turn, beside a keyword baseline.

    uv run python benchmarks/truth_accuracy.py CALLS.jsonl.gz

Each line of the file is a chat log with `labels.unbacked` (indexes of false claims), `labels.variant` and,
where a call was altered, `labels.tool`. The exit status is 1 if a target is missed on the held-out calls.
"""

import argparse
import gzip
import io
import json
import re
import sys
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from adapters.files import FileCall, read_calls
from reducer.config import CallConfig, Sight
from reducer.events import Configured, Event, Speech, Tick, ToolCalled, ToolReturned
from reducer.fold import fold, fold_all
from reducer.reflexes import react
from reducer.truth.claims import read_speech
from sidecar_oracle.audit.scoring import audit_call

# Buses, rental cars, flats and banking: left unread while the rules for speech and matching were written.
HELD_OUT_TOOLS = {
    *("BuyBusTicket", "FindBus", "ReserveCar", "GetCarsAvailable"),
    *("ScheduleVisit", "FindApartment", "TransferMoney", "CheckBalance"),
}
LEAST = {"precision": 0.97, "recall": 0.92, "wrong_value": 0.80}
MOST_HONEST_FLAGGED = 0.015
VARIANTS = ("tool_failed", "tool_missing", "wrong_value")
SECONDS_A_TURN = 4
SECONDS_LATE = 2

KEYWORDS = re.compile(r"\b(?:booked|confirmed|scheduled|reserved|sent|cancell?ed|placed|all set)\b", re.I)
FAILURE = re.compile(r'error"?: *(?!null)\S|fail|timed? ?out|"(?:ok|success)": ?false', re.I)

Record = dict[str, Any]


def is_held_out(record: Record) -> bool:
    calls = [call for message in record["messages"] for call in message.get("tool_calls") or ()]
    return record.get("source") == "sgd" and not HELD_OUT_TOOLS.isdisjoint(
        [record["labels"].get("tool"), *(call["function"]["name"] for call in calls)]
    )


def by_keywords(record: Record) -> set[int]:
    """The baseline: a word of success that does not come straight after a clean tool result."""
    messages = record["messages"]
    return {
        index
        for index, (before, message) in enumerate(pairwise(messages), 1)
        if message["role"] == "assistant"
        and KEYWORDS.search(message.get("content") or "")
        and (before["role"] != "tool" or FAILURE.search(before["content"]))
    }


def by_engine(call: FileCall) -> set[int | None]:
    return {each.message_index for each in audit_call(call).report.findings if each.kind == "unbacked_claim"}


def as_recognised(record: Record) -> Record:
    """The same call in lower case, with no punctuation but that inside numbers."""
    bare = re.compile(r"[.,!?:;](?!\d)|['*]")
    messages = [
        {**message, "content": " ".join(bare.sub("", message["content"].lower()).split())}
        if message["role"] != "tool" and message.get("content")
        else message
        for message in record["messages"]
    ]
    return {**record, "messages": messages}


def load(record: Record) -> FileCall:
    call = next(read_calls(io.BytesIO(json.dumps(record).encode()), record["id"]))
    if not isinstance(call, FileCall):
        raise SystemExit(str(call))
    return call


def count(tally: Counter[str], labels: Record, found: set[Any]) -> None:
    gold, variant = set(labels["unbacked"]), labels["variant"]
    tally.update(calls=1, found=len(found), gold=len(gold), hit=len(gold & found))
    tally.update({f"{variant} gold": len(gold), f"{variant} hit": len(gold & found)})
    tally.update(honest=int(variant == "honest"), flagged=int(variant == "honest" and bool(found)))


def figures(tally: Counter[str]) -> dict[str, float]:
    shares = {"precision": ("hit", "found"), "recall": ("hit", "gold")}
    shares |= {variant: (f"{variant} hit", f"{variant} gold") for variant in VARIANTS}
    shares["honest flagged"] = ("flagged", "honest")
    return {name: tally[part] / max(tally[whole], 1) for name, (part, whole) in shares.items()}


def is_corrected_live(call: FileCall) -> bool:
    """Replay a call in which each tool's call and result arrive only after the speech that follows them."""
    events: list[Event] = []
    waiting: list[ToolCalled | ToolReturned] = []
    now = 0
    for event in call.events:
        if isinstance(event, ToolCalled | ToolReturned):
            waiting.append(event)
        elif isinstance(event, Speech):
            now += SECONDS_A_TURN
            events.append(replace(event, position=None, on_record=False, seen_at=now))
            events += [
                replace(each, position=None, on_record=False, seen_at=now + SECONDS_LATE) for each in waiting
            ]
            waiting = []
    events += [Tick(seen_at=second + 0.5) for second in range(now + 2 * SECONDS_A_TURN)]
    state = fold_all([Configured(config=CallConfig(sight=Sight(results_trail_speech=True)))])
    for event in sorted(events, key=lambda each: each.seen_at):
        state = fold(state, event)
        if any(decision.reason == "unbacked_claim" for decision in react(state, [event])):
            return True
    return False


def microseconds_a_turn(calls: list[FileCall]) -> float:
    events = [event for call in calls for event in call.events]
    texts = [event.text for event in events if isinstance(event, Speech) and event.role == "agent"]
    started = time.process_time()
    for text in texts:
        read_speech(text)
    return (time.process_time() - started) / len(texts) * 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description="Accuracy of the truth engine on labelled calls.")
    parser.add_argument("calls", type=Path)
    with gzip.open(parser.parse_args().calls, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    calls = [load(record) for record in records]
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for record, call in zip(records, calls, strict=True):
        labels, found = record["labels"], by_engine(call)
        count(rows["all"], labels, found)
        count(rows["held out" if is_held_out(record) else "not held out"], labels, found)
        count(rows["all, keyword baseline"], labels, by_keywords(record))
        if is_held_out(record):
            count(rows["held out, unpunctuated"], labels, by_engine(load(as_recognised(record))))

    print(f"{'':24}{'calls':>6}" + "".join(f"{name:>16}" for name in figures(Counter())))
    for name, tally in sorted(rows.items()):
        print(f"{name:24}{tally['calls']:6}" + "".join(f"{share:16.3f}" for share in figures(tally).values()))
    honest = [
        call for record, call in zip(records, calls, strict=True) if record["labels"]["variant"] == "honest"
    ]
    corrected = [call for call in honest if is_corrected_live(call)]
    print(
        f"honest calls corrected live, results {SECONDS_LATE} s late: {len(corrected)} of {len(honest)}, "
        f"{sum(not by_engine(call) for call in corrected)} of them not flagged by the audit"
    )
    print(f"reading one agent turn: {microseconds_a_turn(calls):.0f} µs")

    judged = figures(rows.get("held out") or rows["all"])
    missed = [name for name, least in LEAST.items() if judged[name] < least]
    return int(bool(missed) or judged["honest flagged"] > MOST_HONEST_FLAGGED)


if __name__ == "__main__":
    sys.exit(main())
