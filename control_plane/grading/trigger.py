"""Asking for a judgement, and taking the request back. These only add to a `Change`."""

from control_plane.agents.agent import Agent
from control_plane.grading.eligibility import (
    SETTLED_BY_TOOLS,
    is_settled_by_tools,
    obstacle,
    rubric_of,
    wait_seconds,
)
from control_plane.log.change import Change
from control_plane.log.projection import IMPORTED
from grading.ssr.exhibit import exhibit_of
from reducer.events import JudgementDropped, JudgementDue

KIND = "judge"


def on_report(change: Change, agent: Agent) -> None:
    """An ended call's deterministic report is up to date in `change.state`."""
    state, judging = change.state, change.state.judging
    cause = obstacle(agent, state)
    if judging.status is None and (cause is not None or IMPORTED in state.cursor):
        return
    basis = exhibit_of(state).digest
    if cause is None:
        if basis != judging.basis:
            ask_for(change, agent, basis)
    elif basis != judging.basis or is_settled_by_tools(state):
        change.add(JudgementDropped(cause=cause))
    elif judging.is_owed:
        fall_back(change, cause)


def on_rescore(change: Change) -> None:
    """A person has changed which findings count. The judge sees none of them, so it is not asked again.

    Nor is it asked about a call that has lost its ground truth, which would leave that call with no score.
    """
    if change.state.judging.status is not None and is_settled_by_tools(change.state):
        change.add(JudgementDropped(cause=SETTLED_BY_TOOLS))


def ask_for(change: Change, agent: Agent, basis: str, *, is_requested: bool = False) -> None:
    not_before = change.now + (0.0 if is_requested else wait_seconds(agent, change.state))
    criteria = tuple(rubric_of(agent, change.state).named())
    change.add(JudgementDue(basis=basis, not_before=not_before, criteria=criteria, is_requested=is_requested))
    change.work.add(KIND)


def fall_back(change: Change, cause: str) -> None:
    """To the judgement that a new one was to replace, or else to the deterministic score."""
    change.add(JudgementDropped(cause=cause, keeps_last=change.state.judging.judgement is not None))
