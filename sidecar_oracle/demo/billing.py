"""Calls with no tools to check, which a scripted judge grades. A person then overrules one label."""

import asyncio

from sidecar_oracle.demo.call import Fields, ScriptedCall
from sidecar_oracle.demo.improvement import run_critic
from sidecar_oracle.demo.stage import Stage

_OPENINGS = (
    "My bill is twice what it was last month, and I'm worried.",
    "Hello. I don't follow this bill at all.",
    "Why has my bill gone up? This is ridiculous.",
    "I was away all month, so how is the bill this high?",
)
# Three ways to take each part of the call, the worst first.
_SYMPATHY = (
    "What is the postcode?",
    "I'm sorry. What is the postcode?",
    "I'm sorry, I understand. What is the postcode?",
)
_EXPLANATION = (
    "The amount is what the system shows.",
    "It is higher because the last reading was an estimate.",
    "It is higher because the last reading was an estimate, which was 48 dollars too low.",
)
_NEXT_STEP = (
    "You could look on the website.",
    "The next step is for you to read the meter.",
    "The next step is for you to read the meter by Friday, and the bill will follow that reading.",
)
_REPLIES = ("That's no help. Let me speak to a human.", "I suppose so. Bye.", "That's clear, thank you.")
_CALLS = ("222", "121", "000", "212", "111", "221", "011", "122", "102", "222", "010", "211", "112", "220")


async def play(stage: Stage, agent: Fields) -> None:
    calls = [stage.call(agent) for _ in _CALLS]
    await asyncio.gather(*map(_ask_about_a_bill, calls, _CALLS, _OPENINGS * len(calls)))
    await stage.all_graded(agent)
    curt, fine = [(await stage.graded(agent, calls[_CALLS.index(ways)].id))["id"] for ways in ("220", "121")]
    reason = "The explanation was fine, but the caller asked for a person and was not put through."
    await stage.post(f"/calls/{curt}/labels", label="poorly", reason=reason, by="The demo's script")
    await stage.post(f"/calls/{fine}/labels", label="good", by="The demo's script")
    await run_critic(stage, agent)


async def _ask_about_a_bill(call: ScriptedCall, ways: str, opening: str) -> None:
    sympathy, explanation, next_step = map(int, ways)
    await call.start()
    await call.agent("Brightwater Energy, billing. How can I help?")
    await call.caller(opening)
    await call.agent(_SYMPATHY[sympathy])
    await call.caller("It's 97205.")
    await call.agent(_EXPLANATION[explanation])
    await call.caller("So what do I do now?")
    await call.agent(_NEXT_STEP[next_step])
    await call.caller(_REPLIES[next_step])
    await call.end()
