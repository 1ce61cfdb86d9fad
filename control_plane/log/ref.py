from functools import lru_cache
from typing import NamedTuple, Self
from uuid import UUID, uuid5

# Each message of a call asks for the same id.
_call_id = lru_cache(maxsize=4096)(uuid5)


class CallRef(NamedTuple):
    """A call's id follows from its agent and the provider's id, so every node and route agrees on it."""

    id: UUID
    account_id: UUID
    agent_id: UUID
    provider_call_id: str

    @classmethod
    def of(cls, account_id: UUID, agent_id: UUID, provider_call_id: str) -> Self:
        return cls(_call_id(agent_id, provider_call_id), account_id, agent_id, provider_call_id)
