from adapters.actions import Action, ApiRequest, Pull
from adapters.chat_requests import is_proxied
from control_plane.agents.agent import Agent
from reducer.decisions import Decision
from reducer.state import CallState


def native_form(agent: Agent, whisper_id: str, decision: Decision, state: CallState) -> Action | str:
    """The platform's action for a decision, or why there is none."""
    if is_proxied(state) and decision.kind != "nudge":
        return Pull()  # The model's next request carries it.
    action = agent.adapter.compile(whisper_id, decision, state, agent.options)
    if action is None:
        return f"this platform, as it is set up, cannot carry a {decision.kind}"
    if isinstance(action, ApiRequest) and agent.definition.provider_api_key is None:
        return "whispers go through the platform's API, and the agent has no provider_api_key"
    return action
