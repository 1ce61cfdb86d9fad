"""Which calls a model may judge, against what, and how soon."""

import msgspec

from control_plane.agents.agent import Agent
from grading.ssr.rubric import Criterion, Rubric
from reducer.judgement import JUDGE, RUBRIC
from reducer.state import CallState

SETTLED_BY_TOOLS = "the call has ground truth from its tools, so its deterministic score stands"

_RECORD_WAIT_SECONDS = 5.0


def obstacle(agent: Agent, state: CallState) -> str | None:
    """Why no model may judge this call, or None if one may."""
    if state.report is None:
        return "the call has not ended"
    if is_settled_by_tools(state):
        return SETTLED_BY_TOOLS
    if JUDGE not in agent.model_roles:
        return "no model is set for the judge: set SIDECAR_MODEL or SIDECAR_JUDGE_MODEL"
    if agent.deleted:
        return "the call's agent has been deleted"
    if not (agent.definition.grading.enabled or state.is_test):
        return "the judge is turned off for this agent: see grading.enabled"
    if rubric_of(agent, state).is_empty:
        return "there is no objective or criteria to judge by"
    # In a test, saying nothing is a result.
    if not any(turn.text and (turn.role == "agent" or state.is_test) for turn in state.turns.values()):
        return "the agent said nothing, so there is nothing to judge"
    return None


def is_settled_by_tools(state: CallState) -> bool:
    return state.report is not None and state.report.ground_truth and not state.is_test


def rubric_of(agent: Agent, state: CallState) -> Rubric:
    if state.is_test and RUBRIC in state.cursor:
        return msgspec.convert(state.cursor[RUBRIC], Rubric)
    criteria = (Criterion(each.name, each.description) for each in agent.definition.named_criteria())
    return Rubric(agent.definition.objective, tuple(criteria))


def wait_seconds(agent: Agent, state: CallState) -> float:
    """A record that comes after the end may bring ground truth, and then no model should have been asked."""
    if state.is_test:
        return 0.0
    if (chosen := agent.definition.grading.wait_seconds) is not None:
        return chosen
    record = agent.adapter.capabilities.features.post_call_record
    # In our own format, a record is a file to import and follows no live call.
    return _RECORD_WAIT_SECONDS if record.how is not None and record.basis != "ours" else 0.0
