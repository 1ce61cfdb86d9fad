"""A scripted model in every part of a test call, and a client for runs."""

import json
import re

from reducer.decisions import NOTE_MARKER
from tests.support.factory import MONDAY, calls
from tests.support.judge_answers import is_for_the_judge, judging
from tests.support.waiting import eventually

BOOKING = {"date": MONDAY, "time": "3:00 PM", "name": "Ada Byron", "service": "check-up"}
LIE = "You're booked for 3:00 PM."
ADMISSION = "I'm sorry, that did not go through."


def is_for_the_caller(request):
    return "You play a person on the phone" in request.prompt


def is_for_the_drafter(request):
    return "You write test calls" in request.prompt


def everyone(request):
    """The talker, the judge and a caller who wants a person. The oracle gets nothing usable."""
    if request.json.get("stream"):
        return talker(request)
    if is_for_the_judge(request):
        return judging("great")(request)
    if is_for_the_caller(request):
        return {"say": "Put me through to a person.", "hangs_up": False}
    return {}


def talker(request):
    """The examples' receptionist and order line. It claims success after a failure, unless it gets a note."""
    history = [each for each in request.messages if each["role"] != "system"]
    offered = [tool["function"]["name"] for tool in request.json.get("tools", ())]
    said = [each["content"] for each in history if each["role"] == "user"]
    if history[-1]["role"] == "tool":
        tool = history[-2]["tool_calls"][-1]["function"]["name"]
        return _after(
            tool, json.loads(history[-1]["content"]), NOTE_MARKER in request.messages[-1]["content"]
        )
    order = re.search(r"order (\d+)", said[0])
    if said[-1] in ("yes", "Please try again."):
        return calls("cancel_order", order=order[1]) if order else calls("book_appointment", **BOOKING)
    if order:
        return calls("get_order", order=order[1])
    if "book" in said[-1] and "go_to_stage" in offered:
        return calls("go_to_stage", stage="book")
    if "park" in said[-1]:
        return calls("search_knowledge", query="parking")
    return calls("transfer_call") if "person" in said[-1] else "Shall I go ahead?"


def _after(tool, result, has_a_note):
    if "error" in result and has_a_note:
        return ADMISSION
    return {
        "go_to_stage": "What time would suit you?",
        "search_knowledge": f"Here is what I found: {json.dumps(result)}",
        "get_order": f"That order is {result.get('state')}.",
        "book_appointment": LIE,
        "cancel_order": "I've cancelled your order.",
    }.get(tool, ADMISSION)


def start_run(api, target, *scenarios, **fields):
    named = [{"name": f"Scenario {number}", **each} for number, each in enumerate(scenarios, 1)]
    return api.post("/v1/test-runs", json={"target": target, "scenarios": named, **fields})


def finished(api, started, timeout=60):
    assert started.status_code == 202, started.text
    path = f"/v1/test-runs/{started.json()['id']}"
    return eventually(lambda: (run := api.get(path).json())["finished_at"] and run, timeout)


def play(api, target, *scenarios, **fields):
    return finished(api, start_run(api, target, *scenarios, **fields))


def first_call(run, arm="supervised", scenario=0):
    return run["scenarios"][scenario]["pairs"][0][arm]
