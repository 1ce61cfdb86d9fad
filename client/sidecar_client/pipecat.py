"""Supervise a Pipecat pipeline."""

import time
from collections.abc import Awaitable, Iterator
from typing import Any

from pipecat.frames import frames
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_response_universal import LLMAssistantAggregator, LLMUserAggregator
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import LLMService

from sidecar_client._guard import harmless
from sidecar_client._notes import Note, call_start
from sidecar_client.link import Link, Whisper

_TOOL_FIELDS: dict[type, tuple[str, ...]] = {
    frames.FunctionCallInProgressFrame: ("function_name", "tool_call_id", "arguments"),
    frames.FunctionCallResultFrame: ("function_name", "tool_call_id", "result", "error"),
    frames.FunctionCallCancelFrame: ("function_name", "tool_call_id"),
}
_SPEAKING_FRAMES = {
    frames.UserStartedSpeakingFrame,
    frames.UserStoppedSpeakingFrame,
    frames.BotStartedSpeakingFrame,
    frames.BotStoppedSpeakingFrame,
}


def supervise(
    worker: PipelineWorker,
    stream_url: str,
    call_id: str,
    *,
    wait: float = 0.0,
    caller_number: str | None = None,
    agent_number: str | None = None,
) -> Link:
    """Call this on the pipeline's event loop, before the worker runs.

    A model request waits at most `wait` seconds for the whisper that a tool's result may draw.
    """
    link = Link(stream_url, call_id)
    _Supervision(worker, link, wait).attach(caller_number, agent_number)
    if link.on_whisper is None:
        link.close()
    return link


class _Supervision:
    def __init__(self, worker: PipelineWorker, link: Link, wait: float) -> None:
        self._worker = worker
        self._link = link
        self._wait = wait
        self._unshown: list[Note] = []
        self._turns = 0
        self._reply_started_at: float | None = None

    @harmless
    def attach(self, caller_number: str | None, agent_number: str | None) -> None:
        processors = list(_within(self._worker.pipeline))
        users = [each for each in processors if isinstance(each, LLMUserAggregator)]
        assistants = [each for each in processors if isinstance(each, LLMAssistantAggregator)]
        if not users or not assistants:
            raise ValueError("the pipeline needs both halves of an LLMContextAggregatorPair")
        self._contexts = list({id(user.context): user.context for user in users}.values())
        self._llms = [each for each in processors if isinstance(each, LLMService)]

        for user in users:
            user.add_event_handler("on_before_process_frame", self._on_user_frame)
            user.add_event_handler("on_user_turn_message_added", self._on_user_turn)
        for assistant in assistants:
            assistant.add_event_handler("on_before_process_frame", self._on_assistant_frame)
            assistant.add_event_handler("on_assistant_turn_started", self._on_reply_started)
            assistant.add_event_handler("on_assistant_turn_stopped", self._on_reply)
        # An observer is told later, from a queue. These run in step with the model's requests.
        for llm in self._llms:
            llm.add_event_handler("on_before_push_frame", self._on_llm_output)
            llm.add_event_handler("on_before_process_frame", self._on_llm_input)
        self._worker.add_event_handler("on_pipeline_error", self._on_error)
        self._worker.add_event_handler("on_pipeline_finished", self._on_finished)
        self._worker.add_event_handler("on_setup_timeout", lambda *_: self._link.close())

        # A speech-to-speech service keeps its own copy of the conversation, and would never see a note.
        is_realtime = any(llm.service_metadata_frame().is_realtime_service for llm in self._llms)
        start = call_start(
            caller_number, agent_number, shows_tools=bool(self._llms), takes_notes=not is_realtime
        )
        self._link.on_whisper = self._on_whisper
        self._link.received(start, settle=self._wait > 0)

    def _report(self, kind: str, *, settle: bool = False, **fields: Any) -> None:
        self._link.received({"type": kind, "at": time.time(), **fields}, settle=settle and self._wait > 0)

    def _on_user_frame(self, _: object, frame: frames.Frame) -> None:
        if isinstance(frame, frames.InterimTranscriptionFrame):
            self._report("InterimTranscriptionFrame", text=frame.text)

    def _on_assistant_frame(self, _: object, frame: frames.Frame) -> None:
        if type(frame) in _SPEAKING_FRAMES:
            self._report(type(frame).__name__)

    def _on_user_turn(self, _: object, message: Any) -> None:
        self._report("user_turn", id=self._turn_id(), content=message.content, timestamp=message.timestamp)

    def _on_reply_started(self, _: object) -> None:
        self._reply_started_at = time.time()

    def _on_reply(self, _: object, message: Any) -> None:
        if message.content:
            self._report(
                "assistant_turn",
                settle=True,
                id=self._turn_id(),
                content=message.content,
                interrupted=message.interrupted,
                started_at=self._reply_started_at,
            )

    def _turn_id(self) -> str:
        self._turns += 1
        return f"{self._turns}@{time.time():.3f}"

    def _on_llm_output(self, _: object, frame: frames.Frame) -> None:
        names = _TOOL_FIELDS.get(type(frame))
        # A tool's frame is pushed once in each direction.
        if names is None or (frame.broadcast_sibling_id or frame.id) < frame.id:
            return
        fields = {name: getattr(frame, name) for name in names}
        if isinstance(frame, frames.FunctionCallResultFrame) and frame.properties:
            fields["is_final"] = frame.properties.is_final
        is_outcome = not isinstance(frame, frames.FunctionCallInProgressFrame)
        self._report(type(frame).__name__, settle=is_outcome, **fields)

    async def _on_llm_input(self, _: object, frame: frames.Frame) -> None:
        if not isinstance(frame, frames.LLMContextFrame) or frame.speculation:
            return
        await self._link.asettle(self._wait)
        for note in self._unshown:
            if note.kind == "preamble" or _message(note) in frame.context.messages:
                note.confirm(self._link)
        self._unshown.clear()

    def _on_whisper(self, whisper: Whisper) -> Awaitable[None] | None:
        note = Note.of(whisper)
        self._unshown.append(note)
        if note.kind == "preamble" and self._llms:
            # There it outlasts a flow's change of context.
            for llm in self._llms:
                llm.append_system_instruction(note.text)
        else:
            # A queued frame would race the request that is waiting for this note.
            for context in self._contexts:
                context.add_message(_message(note))
        return self._worker.queue_frame(frames.LLMRunFrame()) if note.kind == "nudge" else None

    def _on_error(self, _: object, frame: frames.ErrorFrame) -> None:
        self._report("ErrorFrame", error=frame.error)

    def _on_finished(self, _: object, frame: frames.Frame) -> None:
        kind = "CancelFrame" if isinstance(frame, frames.CancelFrame) else "EndFrame"
        self._report(kind, reason=getattr(frame, "reason", None))
        self._link.close()


def _message(note: Note) -> Any:
    return {"role": "developer", "content": note.text}


def _within(processor: FrameProcessor) -> Iterator[FrameProcessor]:
    yield processor
    for inner in processor.processors:
        yield from _within(inner)
