"""What the links to in-process frameworks share: notes that wait for the model's next request."""

import time
from dataclasses import dataclass, field
from typing import Any

from sidecar_client.link import Link, Whisper


@dataclass
class Note:
    """`kind` is `whisper`, `preamble` or `nudge`."""

    id: str
    kind: str
    text: str
    arrived_at: float = field(default_factory=time.time)
    shown: bool = False

    @classmethod
    def of(cls, whisper: Whisper) -> "Note":
        return cls(whisper.id, whisper.message["type"], whisper.message["text"])

    def confirm(self, link: Link) -> None:
        """Tell the server, once, that a model request held this note."""
        if not self.shown:
            self.shown = True
            link.received({"type": "note_shown", "id": self.id})


def call_start(
    caller_number: str | None, agent_number: str | None, *, shows_tools: bool = True, takes_notes: bool = True
) -> dict[str, Any]:
    return {
        "type": "start",
        "at": time.time(),
        "from": caller_number,
        "to": agent_number,
        "shows_tools": shows_tools,
        "takes_notes": takes_notes,
    }
