from typing import Literal, NamedTuple
from uuid import UUID


class DirectiveChange(NamedTuple):
    """`version` was promoted or rolled back. `active_version` is what calls get from now on."""

    id: UUID
    account_id: UUID
    agent_id: UUID
    kind: Literal["promoted", "rolled_back"]
    version: int
    active_version: int | None
    by: Literal["trial", "operator"]
    reason: str
