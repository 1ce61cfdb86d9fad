"""What fading memory would send to the talking model for a typed call's latest reply."""

from dataclasses import replace
from typing import NamedTuple

from control_plane.agents.agent import Agent
from inference.embeddings import Encoder
from memory.prompt import Message, Prompt, assemble
from oracle.prompt import as_text
from reducer.records import Called, Moment, Turn
from reducer.state import CallState
from reducer.timeline import timeline

USUAL_TOKENS = 200


class Remembered(NamedTuple):
    history: list[Message]
    prompt: Prompt


def remember(
    state: CallState, agent: Agent, max_tokens: int | None, encoder: Encoder | None
) -> Remembered | None:
    """None until there is something to reply to. The mode is always fading, since a ledger needs a model."""
    history = [_message(moment) for moment in timeline(state)]
    while history and history[-1]["role"] == "assistant":
        history.pop()
    if not history:
        return None
    own = agent.definition.memory.policy()
    policy = replace(own, mode="fading", max_tokens=max_tokens or own.max_tokens or USUAL_TOKENS)
    return Remembered(history, assemble(history, policy, encoder=encoder))


def _message(moment: Moment) -> Message:
    if isinstance(moment, Turn):
        return {"role": "user" if moment.role == "caller" else "assistant", "content": moment.text}
    run = moment.run
    if not isinstance(moment, Called):
        return {"role": "tool", "tool_call_id": run.id, "content": as_text(run.result)}
    function = {"name": run.name, "arguments": as_text(run.arguments)}
    return {"role": "assistant", "tool_calls": [{"id": run.id, "type": "function", "function": function}]}
