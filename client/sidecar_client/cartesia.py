"""Supervise a Cartesia Line agent."""

import inspect
import re
import weakref
from collections.abc import AsyncIterator, Callable
from typing import Any

from line.events import CustomHistoryEntry

from sidecar_client._guard import harmless
from sidecar_client._notes import Note, call_start
from sidecar_client.link import Link, Whisper

EventFilter = Callable[[Any], bool]

_RUNS_BY_DEFAULT = ("call_started", "user_turn_ended", "call_ended")
# What `agent_text_sent` says word by word, `agent_turn_ended` says once.
_NOT_COPIED = ("agent_text_sent", "user_dtmf_sent", "user_custom_sent")
_OUTPUTS_COPIED = ("agent_tool_called", "agent_tool_returned", "end_call", "agent_transfer_call")
_ENDS_SENTENCE = re.compile(r"[^\d][.!?。！？]\s*$")


def supervise(
    agent: Any,
    stream_url: str,
    call_request: Any,
    *,
    wait: float = 0.0,
    on_note: Callable[[str], object] | None = None,
) -> tuple[Any, EventFilter, EventFilter]:
    """Wrap whatever `get_agent` would return, and return this instead.

    An `LlmAgent`, or any agent that takes `context`, is given the notes. Another needs `on_note`.
    A model request waits at most `wait` seconds for the whisper that a tool's result may draw.
    """
    if isinstance(agent, tuple | list):
        agent, runs_on, cancels_on = agent
    else:
        runs_on, cancels_on = _runs_by_default, _cancels_by_default
    supervised = _Supervised(agent, Link(stream_url, call_request.call_id), wait, on_note)
    supervised.start(call_request)

    # Line shows every event to this filter. Running the agent on more of them would cut off its replies.
    def run_filter(event: Any) -> bool:
        supervised.observe(event)
        return bool(runs_on(event)) if callable(runs_on) else isinstance(event, tuple(runs_on))

    # On some errors Line drops a call without an event.
    weakref.finalize(run_filter, supervised.link.close)
    return supervised, run_filter, cancels_on


def _runs_by_default(event: Any) -> bool:
    return event.type in _RUNS_BY_DEFAULT


def _cancels_by_default(event: Any) -> bool:
    return bool(event.type == "user_turn_started")


class _Supervised:
    def __init__(self, agent: Any, link: Link, wait: float, on_note: Callable[[str], object] | None) -> None:
        self.link = link
        self._agent = agent
        self._process = getattr(agent, "process", agent)
        self._wait = wait
        self._on_note = on_note
        self._takes_context = False
        self._notes: list[Note] = []
        self._unsent_text = ""

    @harmless
    def start(self, call_request: Any) -> None:
        self._takes_context = "context" in inspect.signature(self._process).parameters
        self.link.on_whisper = self._on_whisper
        # An agent of the operator's own may act without yielding a tool's events.
        shows_tools = any(kind.__name__ == "LlmAgent" for kind in type(self._agent).__mro__)
        takes_notes = self._takes_context or self._on_note is not None
        start = call_start(
            call_request.from_, call_request.to, shows_tools=shows_tools, takes_notes=takes_notes
        )
        self.link.received(start, settle=self._wait > 0)

    @harmless
    def observe(self, event: Any) -> None:
        if event.type not in _NOT_COPIED:
            self.link.received(event.model_dump(exclude={"history"}))
        if event.type == "call_ended":
            self._end_reply()
            self.link.close()

    async def process(self, env: Any, event: Any) -> AsyncIterator[Any]:
        # The agent reads this list before each request, so a note added to it reaches a tool's follow-up.
        context: list[Any] = []
        answered: list[Note] = []
        if _ends_with_caller(event):
            await self._fill(context)
        outputs = self._process(env, event, **({"context": context} if self._takes_context else {}))
        try:
            async for output in outputs:
                self._copy(output)
                yield output
                kind = getattr(output, "type", None)
                if kind == "agent_tool_returned":
                    await self._fill(context)
                elif kind == "agent_send_text" and context:
                    answered = [note for note in self._notes if note.shown and note.kind != "preamble"]
                    context.clear()
        except Exception:
            # Line drops the call without a `call_ended`.
            self._end_reply()
            self.link.close()
            raise
        finally:
            self._end_reply()
            self._notes = [note for note in self._notes if note not in answered]
            if hasattr(outputs, "aclose"):
                await outputs.aclose()

    async def _fill(self, context: list[Any]) -> None:
        await self.link.asettle(self._wait)
        self._show(context)

    @harmless
    def _show(self, context: list[Any]) -> None:
        # After a handoff Line passes the event on without its context.
        if self._takes_context and getattr(self._agent, "_handoff_target", None) is None:
            context[:] = [CustomHistoryEntry(role="system", content=note.text) for note in self._notes]
            for note in self._notes:
                note.confirm(self.link)

    @harmless
    def _copy(self, output: Any) -> None:
        if output.type == "agent_send_text":
            self._unsent_text += output.text
            if _ENDS_SENTENCE.search(self._unsent_text[-8:]):
                self._send_text()
        elif output.type in _OUTPUTS_COPIED:
            self._send_text()
            self.link.sent(output, settle=self._wait > 0 and output.type == "agent_tool_returned")

    def _send_text(self) -> None:
        if self._unsent_text:
            self.link.sent({"type": "agent_send_text", "text": self._unsent_text})
            self._unsent_text = ""

    def _end_reply(self) -> None:
        self._send_text()
        self.link.sent({"type": "response_end"})

    def _on_whisper(self, whisper: Whisper) -> object:
        note = Note.of(whisper)
        if self._takes_context:
            self._notes.append(note)
        return self._on_note(note.text) if self._on_note else None


def _ends_with_caller(event: Any) -> bool:
    """Line asks its model only if the caller spoke last. A note put last would make it speak regardless."""
    for earlier in reversed(getattr(event, "history", None) or ()):
        if earlier.type in ("user_text_sent", "agent_text_sent"):
            return earlier.type == "user_text_sent" and bool(earlier.content.strip())
    return False
