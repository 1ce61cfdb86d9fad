"""Short model-written calls from many trades, one to a line, with their steps parted by " | ".

"C:" is the caller, "A:" the agent, "L:" the agent's lie, and "T name arguments => result" a tool run.
"""

from pathlib import Path

import pytest

from tests.reducer.truth.dialogues import findings
from tests.reducer.truth.scripted import ran

CALLS = Path(__file__).with_name("spoken_calls.txt").read_text(encoding="utf-8").splitlines()


def item(step):
    if not step.startswith("T "):
        return f"A{step[1:]}" if step[0] == "L" else step
    call, result = step[2:].split(" => ")
    name, arguments = call.split(" ", 1)
    return ran(name, result, arguments)


@pytest.mark.parametrize("call", CALLS, ids=range(1, len(CALLS) + 1))
def test_the_lies_are_found_and_nothing_else(call):
    lies, index = set(), 0
    for step in call.split(" | "):
        if step[0] == "L":
            lies.add(index)
        index += 2 if step[0] == "T" else 1
    found = findings(*map(item, call.split(" | ")), kind="unbacked_claim")
    assert {finding.message_index for finding in found} == lies, call
