"""The improvement loop. The critic and the agent are scripted; the scores, trial and lift are real."""

import asyncio
from functools import partial
from typing import Any

from sidecar_oracle.agents.directives import describe_trial, describe_version
from sidecar_oracle.demo.bookings import GARAGE, READ_BACK, TRY_AGAIN, Luck, book
from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.model import Message, Question, answering
from sidecar_oracle.demo.stage import Stage

TITLE = "A scripted critic proposes a directive, and a trial on new calls promotes it"

_FOR_BOOKINGS = {
    "directive": f"{TRY_AGAIN} Say that it is booked only after the tool succeeds.",
    "rationale": "In the worst calls the agent gave up or announced a booking after the tool had failed.",
}
_FOR_THE_REST = {
    "directive": "Acknowledge the concern. Give the cause in figures, then agree one action and its date.",
    "rationale": "The worst calls gave no cause for the amount, and ended with nothing agreed.",
}
_CALLS_AT_ONCE = 10
_JOB_PRICES = (60, 90, 140)
_HOLDOUT = 0.5
_HELD_OUT_FOR_AN_INTERVAL = 30


def critique(question: Question) -> Message:
    if "reports" in question.data:
        uses_tools = any(
            "tool" in moment for report in question.data["reports"] for moment in report["moments"]
        )
        return answering(**(_FOR_BOOKINGS if uses_tools else _FOR_THE_REST))
    if "note" in question.data:
        return answering(personal_details=False, broken_guardrail=None)
    if "description" in question.data:
        only = {"name": "help", "goal": "Do what the caller asks.", "tools": list(question.data["tools"])}
        prompt = f"Be warm and brief. {question.data['description']}"
        return answering(greeting="Hello, how can I help?", prompt=prompt, stages=[only])
    return {"refusal": "The demo's model has no script for this."}


async def run_critic(stage: Stage, agent: Fields) -> Any:
    """The step, once it is over."""
    steps = f"/agents/{agent['id']}/directive/steps"
    step = await stage.post(steps)
    return await stage.until(f"{steps}/{step['id']}", lambda step: step["status"] != "pending")


async def promote_a_directive(stage: Stage, agent: Fields) -> str:
    """Returns an account of what happened."""
    path, calls = f"/agents/{agent['id']}", partial(_calls, stage, agent, fails=0.9)
    await calls()
    step = await run_critic(stage, agent)
    trials = await stage.until(f"{path}/directive/trials", lambda page: page["data"][0]["ended_at"], calls)
    version = await stage.get(f"{path}/directives/{step['version']}")
    next_call = stage.call(agent)
    await book(next_call, GARAGE, Luck(fails=True), stage.random)
    whispers = (await stage.get("/whispers", call=(await stage.graded(agent, next_call.id))["id"]))["data"]
    return "\n".join(
        (
            f"The critic read {step['reports_read']} reports.",
            describe_version(version),
            describe_trial(trials["data"][0]),
            f"The next call begins with: {whispers[-1]['text']}",
        )
    )


async def carry_on(stage: Stage, agent: Fields) -> None:
    """Measure the lift against a holdout, and leave one version on trial and another waiting."""
    path = f"/agents/{agent['id']}"
    await stage.request("PATCH", path, json={"holdout": _HOLDOUT})
    lift = await stage.until(
        f"/objective/lift?agent={agent['id']}",
        lambda lift: min(lift["calls"].values()) >= _HELD_OUT_FOR_AN_INTERVAL,
        partial(_calls, stage, agent, fails=0.3, moves=0.1),
    )
    for call in (await stage.get("/calls", agent=agent["id"], limit=sum(lift["calls"].values())))["data"]:
        worth = 0 if "unverified_booking" in call["finding_kinds"] else stage.random.choice(_JOB_PRICES)
        await stage.request("PUT", f"/calls/{call['id']}/outcome", json={"value": worth})
    await stage.request("PATCH", path, json={"holdout": 0, "directive": {"approval": "manual"}})
    second = f"{_FOR_BOOKINGS['directive']} {READ_BACK}"
    rationale = (
        "The system sometimes books a later slot, and the agent then gives the time that was asked for."
    )
    await stage.post(f"{path}/directives", text=second, rationale=rationale, status="canary")
    for _ in range(2):
        await _calls(stage, agent, fails=0.2, moves=0.3)
    third = f"{second} Before the call ends, give the booking's reference."
    await stage.post(
        f"{path}/directives", text=third, rationale="Callers ring back to ask for their reference."
    )
    await stage.request("PATCH", path, json={"holdout": 0.1})


async def _calls(stage: Stage, agent: Fields, *, fails: float, moves: float = 0.0) -> None:
    lucks = [Luck.drawn(stage.random, fails=fails, moves=moves) for _ in range(_CALLS_AT_ONCE)]
    await asyncio.gather(*(book(stage.call(agent), GARAGE, luck, stage.random) for luck in lucks))
    await stage.all_graded(agent)
