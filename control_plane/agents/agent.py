"""An agent as a node holds it in memory, secrets included."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from adapters.base import Adapter
from adapters.guide import TokenUse
from adapters.registry import ADAPTERS
from adapters.vendor_api import Options
from control_plane.agents.definition import Definition
from control_plane.directives.standing import Standing
from control_plane.log.ref import CallRef
from inference.models import Role
from reducer.config import CallConfig

_PATHS: dict[TokenUse, str] = {"webhook": "hooks", "stream": "streams", "llm": "llm", "pull": "pulls"}


@dataclass(frozen=True)
class Agent:
    id: UUID
    account_id: UUID
    version: int
    created_at: datetime
    definition: Definition
    tokens: dict[TokenUse, str] = field(repr=False)
    deleted: bool = False
    # The roles that this deployment has a model for.
    model_roles: frozenset[Role] = frozenset()
    standing: Standing = field(default_factory=Standing)
    # Tokens from before a rotation, each with the time until which it is still let in.
    retiring: dict[TokenUse, dict[str, float]] = field(default_factory=dict, repr=False)

    @property
    def revision(self) -> tuple[int, int]:
        return self.version, self.standing.revision

    @cached_property
    def adapter(self) -> Adapter[Any]:
        return ADAPTERS[self.definition.provider]

    @cached_property
    def options(self) -> Options:
        return self.definition.options()

    @cached_property
    def call_config(self) -> CallConfig:
        return self.definition.call_config()

    def call(self, provider_call_id: str) -> CallRef:
        return CallRef.of(self.account_id, self.id, provider_call_id)

    def url(self, use: TokenUse, public_url: str) -> str:
        base = public_url.replace("http", "ws", 1) if use == "stream" else public_url
        return f"{base}/v1/{_PATHS[use]}/{self.id}/{self.tokens[use]}"
