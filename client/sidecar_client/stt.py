"""Supervise a stack of your own from its raw speech-to-text messages."""

import json
from collections.abc import Callable
from typing import Any, Literal
from uuid import uuid4

from sidecar_client._guard import harmless
from sidecar_client.link import Link

Role = Literal["caller", "agent"]


class Transcription(Link):
    """A link for an agent whose provider is `stt`. `on_note` is given the text of each whisper."""

    def __init__(self, stream_url: str, call_id: str, on_note: Callable[[str], object] | None = None) -> None:
        super().__init__(stream_url, call_id, on_note and (lambda whisper: on_note(whisper.message["text"])))
        self.received({"type": "call.started"})

    @harmless
    def heard(self, message: Any, role: Role | None = None) -> None:
        """The callback for a transcriber's messages. Give `role` where each speaker has a socket."""
        if role is not None:
            if isinstance(message, str | bytes):
                message = json.loads(message)
            elif hasattr(message, "model_dump"):
                message = message.model_dump(by_alias=True, exclude_none=True, warnings=False)
            message = {**message, "role": role}
        self.received(message)

    def agent_said(self, text: str) -> None:
        """For an agent whose speech is not transcribed."""
        self.received({"type": "speech", "role": "agent", "text": text})

    def tool_called(self, name: str, arguments: Any = None) -> str:
        """Gives the id to pass to `tool_returned`."""
        run_id = uuid4().hex
        self.received({"type": "tool.called", "tool_call_id": run_id, "name": name, "arguments": arguments})
        return run_id

    def tool_returned(self, run_id: str, result: Any = None, *, error: object = None) -> None:
        """Follow this with `settle` or `asettle` to wait for the whisper that a failure draws."""
        outcome = {"result": result} if error is None else {"result": error, "status": "error"}
        self.received({"type": "tool.returned", "tool_call_id": run_id, **outcome}, settle=True)
