"""A stored memory evaluation. The answerer is scripted, and knows only what each arm's prompt holds."""

import json

import msgspec

from inference.endpoint import Endpoint
from inference.models import Models
from inference.prices import Prices
from memory.evaluation.cases import plant
from memory.evaluation.comparison import Comparison, Plan
from sidecar_oracle.demo.long_call import EXCHANGES
from sidecar_oracle.demo.model import MODEL, Message, Question, answering
from sidecar_oracle.demo.stage import Stage

_MESSAGES = [
    {"role": role, "content": words}
    for exchange in EXCHANGES
    for role, words in zip(("user", "assistant"), exchange, strict=True)
]
_PLAN = Plan(max_tokens=300, runs=1, turns_per_minute=4, talker=MODEL)
_CASES = [plant(f"new-patient-{seed}", _MESSAGES, seed) for seed in (1, 2, 3, 4)]


async def store_evaluation(stage: Stage, prices: Prices) -> None:
    answerer, judge = (Endpoint(MODEL, f"{stage.stand_ins}/{name}") for name in ("answerer", "examiner"))
    models = Models({"oracle": answerer, "judge": judge}, prices)
    try:
        report = await Comparison(_PLAN, models, None).run(_CASES)
    finally:
        await models.close()
    named = {"name": "New patient calls"}
    await stage.request("POST", "/memory-evaluations", params=named, data=msgspec.json.encode(report))


def answer(question: Question) -> Message:
    prompt = "\n".join(message["content"] for message in question.messages)
    for probe in (probe for case in _CASES for probe in case.probes):
        if probe.question == question.messages[-1]["content"] and probe.is_in(prompt):
            return answering(reply=f"You told me earlier: {probe.must_contain[0]}.")
    return answering(reply="Sorry, could you tell me that again?")


def examine(question: Question) -> Message:
    data = json.loads(question.messages[-1]["content"])
    key = data["fact"][0]
    turn = max(each["turn"] for each in data["caller_turns"] if key.casefold() in each["text"].casefold())
    remembers = key in data["answer"]
    return answering(remembers=remembers, turn=turn, quote=key if remembers else "")
