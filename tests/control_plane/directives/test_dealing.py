from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import UUID

import pytest

from control_plane.directives.assignment import assign
from control_plane.directives.settings import Terms
from control_plane.directives.standing import Canary, Standing, Wording
from control_plane.directives.trials import is_settled, observation
from tests.support.offline import OfflineCall

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def dealt(trial=1, **definition):
    canary = Canary(trial_id=UUID(int=trial), share=0.2, wording=Wording(version=2, text="New."))
    standing = Standing(active=Wording(version=1, text="Old."), canary=canary)
    agent = replace(OfflineCall(**definition).agent, id=UUID(int=7), standing=standing)
    return [assign(agent, agent.call(f"call-{number}")) for number in range(4000)]


def test_the_canary_is_a_share_of_the_calls_that_are_not_held_out():
    calls = dealt(holdout=0.25)
    held = [call for call in calls if call.arm == "holdout"]
    tried = [call for call in calls if call.arm == "supervised"]

    assert len(held) / len(calls) == pytest.approx(0.25, abs=0.02)
    assert {(call.trial_id, call.directive) for call in held} == {(None, None)}
    assert sum(call.is_canary for call in tried) / len(tried) == pytest.approx(0.2, abs=0.02)
    assert {(call.is_canary, call.directive_version) for call in tried} == {(True, 2), (False, 1)}


def test_each_trial_draws_afresh():
    in_both = sum(
        first.is_canary and second.is_canary for first, second in zip(dealt(1), dealt(2), strict=True)
    )
    assert in_both / 4000 == pytest.approx(0.04, abs=0.01)


def test_an_observed_call_is_in_no_comparison():
    assert {(call.arm, call.trial_id, call.holdout_share) for call in dealt(mode="observe", holdout=0.5)} == {
        ("observed", None, 0)
    }


def call(age=10, quiet=5, **columns):
    times = {"created_at": NOW - timedelta(minutes=age), "updated_at": NOW - timedelta(minutes=quiet)}
    measures = {"deterministic_score": 1.0, "score": 1.0, "outcome": None, "completed": True}
    return SimpleNamespace(is_canary=True, **times, **measures | columns)


@pytest.mark.parametrize(
    ("row", "metric", "expected"),
    [
        (call(), "deterministic_score", True),
        (call(quiet=1), "deterministic_score", False),
        (call(deterministic_score=None), "deterministic_score", False),
        (call(age=130, quiet=0, deterministic_score=None), "deterministic_score", True),
        (call(score=None), "deterministic_score", True),
        (call(score=None), "score", False),
        (call(age=30, quiet=20, score=None), "score", True),
        (call(quiet=1), "outcome", False),
        (call(quiet=1, outcome=0.0), "outcome", False),
        (call(outcome=0.0), "outcome", True),
    ],
)
def test_when_a_call_is_counted(row, metric, expected):
    assert is_settled(row, Terms(metric=metric), NOW) is expected


@pytest.mark.parametrize(("outcome", "value"), [(None, 0), (-3, 0), (0.5, 0.5), (250, 1)])
def test_every_call_has_a_bounded_value(outcome, value):
    assert observation(call(outcome=outcome), Terms(metric="outcome")).value == value
