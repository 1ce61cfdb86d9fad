"""One piece of news, before it is addressed to any endpoint."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Final, Literal, get_args
from uuid import UUID

EventType = Literal[
    "call.graded",
    "call.false_claim",
    "call.urgent_phrase",
    "call.human_request",
    "directive.promoted",
    "directive.rolled_back",
]
MessageType = Literal[EventType, "webhook.test"]
Payload = dict[str, Any]

EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)
TEST: Final = "webhook.test"
# By the reflex that raises each.
ALERTS: dict[str, EventType] = {"urgent_phrase": "call.urgent_phrase", "human_request": "call.human_request"}

# A delivery's row is what keeps its news from going twice, so news must be stale before the row is pruned.
OLDEST_NEWS = timedelta(days=7)
DELIVERIES_KEPT = timedelta(days=30)


@dataclass(frozen=True, kw_only=True)
class Message:
    """`key` is the same whenever the same news is worked out. Only `details` may say anything of a caller."""

    type: MessageType
    key: str
    at: float
    data: Payload
    details: Payload | None = None
    agent_id: UUID | None = None
    call_id: UUID | None = None

    @property
    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.at, UTC)

    def payload(self, *, with_details: bool) -> Payload:
        details = {"details": self.details} if with_details and self.details is not None else {}
        timestamp = self.moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return {"type": self.type, "timestamp": timestamp, "data": self.data | details}


def without_details(payload: Payload) -> Payload:
    return payload | {"data": {name: value for name, value in payload["data"].items() if name != "details"}}


def webhook_id(delivery_id: UUID) -> str:
    return f"msg_{delivery_id.hex}"
