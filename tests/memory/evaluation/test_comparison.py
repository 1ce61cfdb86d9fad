"""The models here are scripted: these tests check the bookkeeping, not any model."""

import json

import pytest

from inference.models import Models
from memory.evaluation import costs
from memory.evaluation.cases import caller_places, plant
from memory.evaluation.comparison import Comparison, Plan
from memory.evaluation.costs import Step
from memory.evaluation.facts import CRITICAL, ORDINARY
from memory.evaluation.intervals import mean, share
from tests.support.model_server import ModelServer, Reply, error

PLAN = Plan(max_tokens=300, runs=2, turns_per_minute=1, talker="gpt-4.1")


def chat(turns):
    return [
        message
        for turn in range(turns)
        for message in (
            {"role": "user", "content": f"What is the weather like on day {turn} of the trip?"},
            {"role": "assistant", "content": f"On day {turn} it should stay mild, with a little cloud."},
        )
    ]


CASE = plant("a", chat(40), seed=0)
KEYS = [key for probe in CASE.probes for key in probe.must_contain]


def scripted(request):
    """The answerer repeats the keys in its prompt, and the judge looks for them."""
    system = request.messages[0]["content"]
    if "voice agent on a phone call" in system:
        return {"reply": " ".join(key for key in KEYS if key in request.prompt) or "No idea."}
    data = json.loads(request.messages[-1]["content"])
    if "new_turns" in data:
        entry = {"kind": "fact", "topic": "fact", "critical": False, "replaces": None}
        found = [(turn["turn"], key) for turn in data["new_turns"] for key in KEYS if key in turn["text"]]
        return {"entries": [{**entry, "turn": turn, "quote": key, "value": key} for turn, key in found]}
    [key] = data["fact"]
    [turn] = [turn["turn"] for turn in data["caller_turns"] if key in turn["text"]]
    return {"remembers": key in data["answer"], "turn": turn, "quote": key}


async def compare(answer, *roles):
    with ModelServer(answer) as server:
        models = server.models(*roles, model="gpt-4.1-nano")
        try:
            return await Comparison(PLAN, models, None).run([CASE]), server
        finally:
            await models.close()


@pytest.mark.parametrize("fact", CRITICAL + ORDINARY)
def test_only_the_right_turn_gives_a_key_away(fact):
    assert fact.key.casefold() in fact.statement.casefold()
    assert fact.key.casefold() not in f"{fact.question} {fact.correction}".casefold()
    assert fact.new_key in fact.correction


@pytest.mark.parametrize("seed", range(20))
def test_planting(seed):
    messages = chat(30)
    case = plant("a", messages, seed, anywhere=True)
    assert (case, messages) == (plant("a", messages, seed, anywhere=True), chat(30))
    assert [probe.kind for probe in case.probes] == ["critical", "ordinary", "corrected"]
    for probe in case.probes:
        assert probe.planted_at in caller_places(case.messages)
        assert probe.is_in(case.messages[probe.corrected_at or probe.planted_at]["content"])
    assert case.probes[2].planted_at < case.probes[2].corrected_at
    assert case.probes[2].is_stale_in(case.messages[case.probes[2].planted_at]["content"])


def test_intervals():
    estimate = share([1] * 8 + [0] * 2)
    assert (estimate.low, estimate.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert share([]) is None
    assert mean([3]).low is None
    assert mean([1, 2, 3, 4, 5]).high == pytest.approx(4.963, abs=1e-3)
    assert mean(range(30)).high == pytest.approx(17.787, abs=0.01)


def test_break_even_is_the_turn_from_which_an_arm_stays_cheaper():
    full = [Step(10 * turn, 0.1 * turn) for turn in range(1, 21)]
    ledger = [Step(5, None), Step(95, None), *[Step(5, None)] * 18]
    summary = costs.summary([{"full": full, "ledger": ledger}], turns_per_minute=1)
    assert (summary["ledger"].break_even_tokens, summary["ledger"].break_even_dollars) == (5, None)
    assert [total.tokens.value for total in summary["full"].totals] == [550, 1200, 2100]
    assert summary["ledger"].totals[0].dollars is None


async def test_without_a_model_presence_is_measured_and_the_ledger_is_not():
    report = await Comparison(PLAN, Models({}), None).run([CASE])
    assert list(report.arms) == ["full", "window", "fading"]
    assert set(report.not_measured) == {"ledger", "answers"}
    assert "ledger" not in report.projection.arms
    assert [report.arms[arm].present["critical"].value for arm in ("full", "window")] == [1, 0]
    assert 0 <= report.arms["fading"].tokens.value - report.arms["window"].tokens.value < 30


async def test_with_models_every_arm_is_judged_and_the_distiller_is_paid_for():
    report, server = await compare(scripted)
    remembered = {arm: result.remembered["critical"].value for arm, result in report.arms.items()}
    assert (remembered["full"], remembered["window"], remembered["ledger"]) == (1, 0, 1)
    assert {len(trial.verdicts) for trial in report.trials} == {PLAN.runs}
    assert report.dollars_spent == pytest.approx(len(server.requests) * (100 * 0.1 + 20 * 0.4) / 1e6)

    def dear(request):
        from_script = scripted(request)
        return Reply(
            from_script, usage={"prompt_tokens": 1100, "completion_tokens": 20, "total_tokens": 1120}
        )

    dearer, _ = await compare(dear, "distiller")
    before, after = (each.projection.arms["ledger"].totals[-1].tokens.value for each in (report, dearer))
    assert after - before == 5 * 1000


@pytest.mark.parametrize("fault", [{"turn": 999}, {"quote": "words never said"}])
async def test_a_yes_without_its_evidence_is_not_counted(fault):
    def careless(request):
        answer = scripted(request)
        return answer | fault if "remembers" in answer else answer

    report, _ = await compare(careless, "oracle", "judge")
    assert report.arms["full"].remembered["critical"] is None
    assert report.arms["full"].unjudged_runs == 3 * PLAN.runs


async def test_a_distiller_that_never_answers_is_not_reported_as_a_ledger():
    report, _ = await compare(error(401, "Bad key."), "distiller")
    assert "ledger" not in report.arms
    assert "never answered" in report.not_measured["ledger"]
