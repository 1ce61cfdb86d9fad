from datetime import UTC, datetime
from uuid import uuid4

import pytest
from rich.console import Console

from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.dismissals.service import findings_by_id, rescore
from control_plane.grading import retries
from control_plane.grading.eligibility import obstacle, rubric_of
from control_plane.grading.standing_grade import grade_columns, grade_of
from control_plane.grading.trigger import ask_for
from control_plane.log.change import Change
from control_plane.supervision import steps
from reducer.assignment import Assignment
from reducer.events import (
    CallEnded,
    CallJudged,
    CursorMoved,
    DismissalWithdrawn,
    FindingDismissed,
    LabelOverruled,
    ModelUsed,
    Speech,
    ToolCalled,
    ToolReturned,
)
from reducer.judgement import Judgement, Judging, Verdict
from reducer.state import CallState
from reducer.usage import Usage
from sidecar_oracle.call_view import show_call

BOOKING = (ToolCalled(tool_call_id="1", name="book"), ToolReturned(tool_call_id="1", result={"ok": True}))
OWN_RUBRIC = CursorMoved(name="rubric", value={"objective": "Sell.", "criteria": [{"name": "upsell"}]})


def agent_with(provider="generic", roles=("judge",), **fields):
    definition = Definition(name="A", provider=provider, **{"objective": "Help.", **fields})
    return Agent(uuid4(), uuid4(), 1, datetime.now(UTC), definition, {}, model_roles=frozenset(roles))


def concluded(agent, *events, is_test=False):
    change = Change(agent.call("c"), CallState(), 1000.0, set(), set())
    steps.configure(change, agent, Assignment(is_test=is_test))
    for event in (Speech(role="agent", text="Hello."), *events, CallEnded()):
        change.add(event)
    steps.conclude(change, agent)
    return change


def judged(label, model):
    overall = Verdict(label=label, turn_ids=("t",), reason="")
    fields = {"criteria": {}, "score": 0, "prompt": (), "replies": (), "version": "ssr-1", "model": model}
    return CallJudged(judgement=Judgement(overall=overall, **fields))


@pytest.mark.parametrize(
    ("provider", "wait"), [("vapi", 5), ("elevenlabs", 5), ("generic", 0), ("factory", 0), ("grok", 0)]
)
def test_only_platforms_with_a_final_record_are_waited_for(provider, wait):
    fields = {"template": "receptionist"} if provider == "factory" else {}
    assert concluded(agent_with(provider, **fields)).state.judging.next_try_at == 1000 + wait


def test_a_test_call_is_judged_at_once_by_its_own_rubric_whatever_its_tools_did():
    agent = agent_with("vapi", objective=None, grading={"enabled": False})
    change = concluded(agent, OWN_RUBRIC, *BOOKING, is_test=True)
    judging = change.state.judging
    assert change.state.report.ground_truth and grade_of(change.state) is None and "judge" in change.work
    assert (judging.status, judging.criteria, judging.next_try_at) == ("due", ("upsell",), 1000)
    assert rubric_of(agent, change.state).objective == "Sell."


def test_a_production_call_cannot_bring_its_own_rubric():
    assert concluded(agent_with(objective=None), OWN_RUBRIC).state.judging.status is None


@pytest.mark.parametrize("is_test", [False, True])
def test_with_no_model_for_the_judge_the_deterministic_score_stands(is_test):
    change = concluded(agent_with(roles=["oracle"]), is_test=is_test)
    assert grade_of(change.state).source == "deterministic" and "judge" not in change.work


def test_only_billed_requests_to_the_same_model_use_up_a_calls_attempts():
    change = concluded(agent_with())

    def spend(times, **usage):
        for _ in range(times):
            change.add(ModelUsed(usage=Usage(**{"role": "judge", "model": "a", "input_tokens": 9, **usage})))
        return change.state.judging

    spend(20, input_tokens=0)
    spend(20, role="oracle")
    assert not retries.is_spent(spend(7), "a", 1)
    judging = spend(1)
    assert retries.is_spent(judging, "a", 1)
    assert not retries.is_spent(judging, "a", 3) and not retries.is_spent(judging, "b", 1)


def test_a_persons_label_is_compared_with_each_model_that_judged_the_call():
    change = concluded(agent_with())
    for event in (judged("great", "old"), LabelOverruled(label="ok", reason="No."), judged("ok", "new")):
        change.add(event)
    reviews = grade_columns(change.state)["label_reviews"]
    assert [(each["model"], each["judge"], each["person"]) for each in reviews] == [
        ("old", "great", "ok"),
        ("new", "ok", "ok"),
    ]
    assert not grade_of(change.state).is_overruled


@pytest.mark.parametrize(("next_try_at", "rest"), [(90_002, 2), (176_400, 600), (None, 600)])
def test_a_waiting_call_is_looked_at_every_ten_minutes_at_least(next_try_at, rest):
    judging = Judging(status="failed", failed_at=1.0, next_try_at=next_try_at)
    assert retries.seconds_to_wait(judging, 90_000) == rest


def test_a_replay_shows_the_grade_that_stands():
    change = concluded(agent_with())

    def replayed():
        with (console := Console(width=200)).capture() as shown:
            show_call(console, change.events)
        return shown.get()

    assert "Ungraded: the judge has not answered yet" in replayed()
    change.add(judged("great", "a"))
    assert "Judged score 0.80" in replayed()
    change.add(LabelOverruled(label="poorly", reason="No."))
    assert "Judged score 0.10" in replayed() and "the judge said great" in replayed()


def rescored(change, event):
    later = Change(change.call, change.state, change.now + 60, set(), set())
    later.add(event)
    rescore(later)
    return later


def test_a_call_whose_only_ground_truth_is_dismissed_keeps_a_score_and_may_be_judged():
    agent = agent_with()
    change = concluded(agent, Speech(role="agent", text="I've cancelled your appointment."))
    [name] = findings_by_id(change.state)
    change = rescored(change, FindingDismissed(finding_id=name, reason="By hand.", by="Ada"))
    assert (grade_of(change.state).score, change.state.report.ground_truth) == (1, False)
    assert "judge" not in change.work and obstacle(agent, change.state) is None

    ask_for(change, agent, "basis", is_requested=True)
    change.add(judged("good", "m"))
    change = rescored(change, DismissalWithdrawn(finding_id=name, by="Ada"))
    assert (grade_of(change.state).score, grade_of(change.state).source) == (0.6, "deterministic")


def test_a_judgement_stands_when_dead_air_is_dismissed():
    silence = (
        Speech(role="caller", text="Hello?", at=1, ended_at=2),
        Speech(role="agent", text="Yes.", at=20, ended_at=21),
    )
    change = concluded(agent_with(), *silence)
    change.add(judged("good", "m"))
    [name] = findings_by_id(change.state)
    later = rescored(change, FindingDismissed(finding_id=name, reason="On hold.", by="Ada"))
    assert (change.state.report.score, later.state.report.score) == (0.95, 1)
    assert grade_of(later.state) == grade_of(change.state) and later.work == set()
