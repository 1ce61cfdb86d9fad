"""The way from a call's Σ to a supervisor model's prompt."""

import asyncio
from uuid import UUID

from control_plane.agents.agent import Agent
from control_plane.log.masking import digest_for
from control_plane.storage.vault import Vault
from reducer.redaction.personal.view import ModelView
from reducer.state import CallState


async def model_view(agent: Agent, call_id: UUID, state: CallState, vault: Vault) -> ModelView:
    """Masking reads the whole call, so it is done beside the event loop."""
    digest = digest_for(call_id, vault)
    if state.config.redaction or agent.call_config.redaction:
        return await asyncio.to_thread(ModelView, state, agent.call_config, digest)
    return ModelView(state, agent.call_config, digest)
