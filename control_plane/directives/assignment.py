"""Dealing a new call its arm and its directive."""

from hashlib import blake2b

from msgspec.structs import replace

from control_plane.agents.agent import Agent
from control_plane.directives.standing import Wording
from control_plane.log.ref import CallRef
from reducer.assignment import Assignment
from reducer.state import CallState


def assign(agent: Agent, call: CallRef) -> Assignment:
    if agent.definition.mode == "observe":
        return Assignment(arm="observed")
    share, canary = agent.definition.holdout, agent.standing.canary
    if share and _draw(call, b"holdout") < share:
        return Assignment(arm="holdout", holdout_share=share)
    if canary is None:
        return replace(undrawn(agent), holdout_share=share)
    is_canary = _draw(call, canary.trial_id.bytes) < canary.share
    dealt = supervised_with(canary.wording if is_canary else agent.standing.active)
    return replace(dealt, holdout_share=share, trial_id=str(canary.trial_id), is_canary=is_canary)


def undrawn(agent: Agent) -> Assignment:
    """For what takes part in no comparison."""
    return supervised_with(agent.standing.active)


def supervised_with(wording: Wording | None) -> Assignment:
    if wording is None:
        return Assignment()
    return Assignment(directive_version=wording.version, directive=wording.text)


def withholding(agent: Agent, state: CallState) -> str | None:
    """Why nothing of ours may reach this call, if that is so."""
    if agent.definition.mode == "observe":
        return "observe mode"
    return "holdout" if state.assignment and state.assignment.arm == "holdout" else None


def preamble_of(agent: Agent, state: CallState) -> str:
    """The operator's fixed note, and then the call's directive."""
    directive = state.assignment.directive if state.assignment else None
    return "\n".join(filter(None, (agent.definition.preamble, directive)))


def _draw(call: CallRef, purpose: bytes) -> float:
    """Uniform on [0, 1). A hash, so that nodes which cannot reach the log still deal a call alike."""
    return int.from_bytes(blake2b(call.id.bytes, digest_size=6, salt=purpose).digest()) / 2**48
