from typing import Literal, NamedTuple
from uuid import UUID


class Difference(NamedTuple):
    """`detail` names tables, columns and numbers, and never quotes a call."""

    about: Literal["call", "agent"]
    id: UUID
    kind: Literal["projection", "report", "fold_version", "log"]
    detail: str

    @property
    def can_be_rebuilt(self) -> bool:
        """A report is an event, and the log is never rewritten."""
        return self.kind == "projection"
