from typing import NamedTuple, Self
from uuid import UUID, uuid5


class CallRef(NamedTuple):
    """A call's id follows from its agent and the provider's id, so every node and route agrees on it."""

    id: UUID
    account_id: UUID
    agent_id: UUID
    provider_call_id: str

    @classmethod
    def of(cls, account_id: UUID, agent_id: UUID, provider_call_id: str) -> Self:
        return cls(uuid5(agent_id, provider_call_id), account_id, agent_id, provider_call_id)
