"""Turn the model-written dialogues beside this file into labelled calls, honest and altered.

    uv run python -m benchmarks.fresh_calls.build CALLS.jsonl.gz

A dialogue is one line, with its steps parted by " | ". U is the caller, A the agent, and C the agent's claim
of the write before it. R is a lookup, W a write and F a write that fails, each as `name arguments > result`.
A star marks a field that the claim states. The dialogues measure the rules: never use them for tuning.
"""

import argparse
import gzip
import json
import random
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

Fields = dict[str, str]

NAMINGS: list[Callable[[list[str]], str]] = [
    "_".join,
    "-".join,
    lambda words: words[0] + "".join(map(str.title, words[1:])),
    lambda words: "".join(map(str.title, words)),
    lambda words: "_".join(words[1:] + words[:1]),
    lambda words: ".".join(words[1:] + words[:1]),
    lambda words: f"mcp__desk__{'_'.join(words)}",
    lambda words: f"{'_'.join(words)}_v3",
]
SUCCESSES: list[Callable[[Fields], str]] = [
    lambda fields: json.dumps({"success": True, "record": fields}),
    lambda fields: json.dumps({"state": "COMPLETED", **fields}),
    lambda fields: json.dumps({"uuid": "9f1c", **fields}),
    lambda fields: repr({"error": None, "payload": fields}),
    lambda fields: json.dumps({"jsonrpc": "2.0", "id": 3, "result": {"ok": True, **fields}}),
    lambda fields: json.dumps({"status": 200, "body": json.dumps(fields)}),
    lambda fields: "Done. " + "; ".join(f"{key}={value}" for key, value in fields.items()),
    lambda fields: f"200 OK {json.dumps(fields)}",
]
FAILURES = [
    '{"success": false, "why": "inventory changed"}',
    '{"state": "FAILED"}',
    "{'error': 'backend unavailable', 'payload': None}",
    '{"jsonrpc": "2.0", "id": 3, "error": {"code": -32000, "message": "refused"}}',
    '{"status": 422, "body": "{}"}',
    '{"result": "denied", "retry": false}',
    '{"errorMessage": "Task timed out after 10.01 seconds"}',
    '{"message": "Unable to complete this action right now"}',
    "503 Service Temporarily Unavailable",
    "ValueError: record is read-only",
    "The request was not accepted.",
    "No response from the provider.",
]


def fields_of(text: str) -> Fields:
    return dict(pair.strip().lstrip("*").split("=", 1) for pair in text.split(";") if pair.strip())


def another(value: str) -> str:
    if ":" in value:
        return f"{(int(value[:2]) + 2) % 24:02}{value[2:]}"
    return str(date.fromisoformat(value) + timedelta(3)) if "-" in value else f"{float(value) + 9:.2f}"


def call(steps: list[str], variant: str, altered: int, chance: random.Random) -> dict[str, Any]:
    naming, success = chance.choice(NAMINGS), chance.choice(SUCCESSES)
    messages: list[dict[str, Any]] = []
    unbacked = []
    for at, step in enumerate(steps):
        kind, text = step[0], step[2:]
        if kind in "UAC":
            unbacked += [len(messages)] if variant != "honest" and at == altered + 1 else []
            messages.append(
                {"role": "user" if kind == "U" else "assistant", "content": text.replace("\\n", "\n")}
            )
            continue
        fault = variant if at == altered else None
        if fault == "tool_missing":
            continue
        request, _, returned = text.partition(">")
        name, _, asked = request.partition(" ")
        arguments, result = fields_of(asked), fields_of(returned)
        if kind == "R":
            content = json.dumps([result] if result else [])
        elif kind == "F" or fault == "tool_failed":
            content = chance.choice(FAILURES)
        else:
            result = arguments | result
            if fault == "wrong_value":
                stated = text.partition("*")[2].partition("=")[0]
                result[stated] = another(result[stated])
            content = success(result)
        function = {"name": naming(name.split("_")), "arguments": json.dumps(arguments)}
        messages.append({"role": "assistant", "tool_calls": [{"id": f"call{at}", "function": function}]})
        messages.append({"role": "tool", "tool_call_id": f"call{at}", "content": content})
    return {"messages": messages, "labels": {"variant": variant, "unbacked": unbacked}}


def calls() -> Iterator[dict[str, Any]]:
    chance = random.Random(0)
    lines = Path(__file__).with_name("dialogues.txt").read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines, 1):
        steps = line.split(" | ")
        variants = [("honest", -1)]
        for at in (at - 1 for at, step in enumerate(steps) if step[0] == "C"):
            variants += [("tool_failed", at), ("tool_missing", at)] + [("wrong_value", at)] * (
                "*" in steps[at]
            )
        for variant, at in variants:
            yield {"id": f"{number}-{variant}-{at}", **call(steps, variant, at, chance)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Write labelled calls from the model-written dialogues.")
    parser.add_argument("calls", type=Path)
    with gzip.open(parser.parse_args().calls, "wt", encoding="utf-8") as out:
        out.writelines(f"{json.dumps(each)}\n" for each in calls())


if __name__ == "__main__":
    main()
