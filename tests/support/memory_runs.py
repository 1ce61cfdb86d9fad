"""Small runs of the memory evaluation, as `sidecar eval memory --format json` prints them."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import msgspec

from inference.models import Models
from memory.evaluation.cases import Case, Probe
from memory.evaluation.comparison import Comparison, Plan
from tests.support.chats import small_talk, user
from tests.support.model_server import ModelServer

PATH = "/v1/memory-evaluations"
FORGOT = "Could you tell me that again?"

_CASE = Case(
    "clinic-1",
    [user("I am allergic to penicillin."), user("My locker code is 5520."), *small_talk(12)],
    (
        Probe(kind="critical", question="What must I avoid?", must_contain=("penicillin",), planted_at=0),
        Probe(kind="ordinary", question="What is my locker code?", must_contain=("5520",), planted_at=1),
    ),
)


def run(*, is_judged=False):
    """When judged, the judge cites the wrong turn for a locker code that was remembered."""
    return json.loads(_printed(is_judged))


def stored(server, report, **query):
    response = server.api.post(PATH, json=report, params=query)
    assert response.status_code == 201, response.text
    return response.json()


def as_first_released(report):
    """Without the calls and the prompts."""
    later = ("cases", "case", "probe", "sent")
    trials = [{name: each[name] for name in each if name not in later} for each in report["trials"]]
    return {name: report[name] for name in report if name not in later} | {"trials": trials}


@cache
def _printed(is_judged):
    async def compare(models):
        try:
            plan = Plan(max_tokens=150, runs=2, turns_per_minute=1, talker="gpt-4.1")
            return await Comparison(plan, models, None).run([_CASE])
        finally:
            await models.close()

    # On a thread, since a browser may hold this one's event loop.
    with ModelServer(_answer) as server, ThreadPoolExecutor(1) as thread:
        models = server.models("oracle", "judge") if is_judged else Models({})
        return msgspec.json.encode(thread.submit(asyncio.run, compare(models)).result())


def _answer(request):
    if "voice agent on a phone call" in request.messages[0]["content"]:
        [probe] = [each for each in _CASE.probes if each.question == request.messages[-1]["content"]]
        return {"reply": f"You said {probe.must_contain[0]}." if probe.is_in(request.prompt) else FORGOT}
    data = json.loads(request.messages[-1]["content"])
    [key] = data["fact"]
    if "5520" in data["answer"]:
        return {"remembers": True, "turn": 3, "quote": key}
    return {"remembers": key in data["answer"], "turn": 1, "quote": key if key in data["answer"] else ""}
