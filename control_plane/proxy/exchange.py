"""One request's way to the model and back."""

import logging
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from adapters.chat_requests import ChatMessage, items_of
from adapters.payload import mapping
from control_plane.agents.agent import Agent
from control_plane.log.change import Change
from control_plane.memory.outlining import outline
from control_plane.node import Node
from control_plane.observability import metrics
from control_plane.proxy import notes
from control_plane.proxy.chunks import Whole, first_choice
from control_plane.proxy.gate import Gate
from control_plane.proxy.metering import usage_of
from control_plane.proxy.race import Stream, race
from control_plane.proxy.reading import Asked
from control_plane.proxy.recorder import SENT
from control_plane.proxy.settings import Target, Upstream
from control_plane.proxy.upstream import Attempt, UpstreamError
from control_plane.supervision import steps
from memory.prompt import Prompt
from reducer.decisions import Decision
from reducer.events import ModelUsed, PromptSent, WhisperUpdated

logger = logging.getLogger(__name__)

_REFUSALS = (400, 422)
_BYTES_A_TOKEN = 4


@dataclass
class Exchange:
    """With none of `asked`, `prompt`, `notes` and `gate` set, it forwards the original request."""

    node: Node
    agent: Agent
    upstream: Upstream
    parameters: dict[str, Any]
    original: Sequence[ChatMessage]
    asked: Asked | None = None
    prompt: Prompt | None = None
    notes: Sequence[Decision] = ()
    gate: Gate | None = None
    _attempts: list[Attempt] = field(default_factory=list)
    _refused: Sequence[Decision] = ()
    _passed_on: Whole = field(default_factory=Whole)

    async def chunks(self) -> Stream:
        reply = self._generate()
        async with aclosing(self.gate.guard(reply, self._regenerate) if self.gate else reply) as stream:
            async for chunk in stream:
                self._passed_on.add(chunk)
                yield chunk

    def log(self, change: Change, *, is_whole: bool) -> None:
        """Add all that followed the request."""
        steps.configure(change, self.agent)
        for note in self._refused:
            if whisper_id := change.state.subjects.get(note.subject):
                detail = "the upstream refused the request: see upstream.note_role"
                change.add(WhisperUpdated(whisper_id=whisper_id, status="failed", detail=detail))
        estimate = self._log_prompt(change)
        for attempt in self._attempts:
            if attempt.is_billed:
                change.add(ModelUsed(usage=usage_of(attempt, self.node.models.prices, estimate)))
        if self.gate is not None and self.gate.correction is not None:
            whisper_id = steps.issue(change, self.agent, self.gate.correction)
            change.add(WhisperUpdated(whisper_id=whisper_id, status="sent", detail=SENT))
        choice = first_choice(self._passed_on.completion())
        if self.asked is not None and choice:
            is_whole |= bool(choice.get("finish_reason"))
            reply = mapping(choice, "message") | {"role": "assistant"}
            if not is_whole:
                reply = {"role": "assistant", "content": reply["content"]}  # Half a tool call is never run.
            # A tool call's id is numbered by those before it.
            before = self.original if reply.get("tool_calls") or reply.get("function_call") else ()
            placeholders = self.agent.adapter.capabilities.result_placeholders
            said = items_of([*before, reply], placeholders)[len(self.asked.items) if before else 0 :]
            self.asked.read_reply(change, said, is_whole=is_whole)

    def _log_prompt(self, change: Change) -> int:
        """Returns the tokens in the messages that were sent."""
        added = notes.tokens_in(self.notes)
        if self.prompt is None:
            # Nothing has counted this history, and counting it afresh at every turn would be quadratic.
            return added + len(msgspec.json.encode(self.original)) // _BYTES_A_TOKEN
        record = self.prompt.record
        record = replace(
            record,
            tokens_sent=record.tokens_sent + added,
            tokens_memory=record.tokens_memory + added,
            tokens_notes=added,
            outline=outline(change, self.original, self.prompt.sizes, self.node.vault),
        )
        change.add(PromptSent(record=record))
        return record.tokens_sent

    async def _generate(self) -> Stream:
        """If the upstream refuses a request that we changed, the fault may be ours: it gets the original."""
        has_begun = False
        try:
            async with aclosing(self._race(self._messages, self.notes)) as stream:
                async for chunk in stream:
                    has_begun = True
                    yield chunk
            return
        except UpstreamError as error:
            is_changed = self.notes or list(self._messages) != list(self.original)
            if has_begun or error.status not in _REFUSALS or not is_changed:
                raise
            logger.warning("agent %s: %s, so the request goes again as it came", self.agent.id, error)
            metrics.proxy_fell_back("upstream_refused")
        self._refused, self.notes, self.prompt = self.notes, (), None
        async with aclosing(self._race(self.original, ())) as stream:
            async for chunk in stream:
                yield chunk

    def _regenerate(self, spoken: str, correction: Decision) -> Stream:
        said = [{"role": "assistant", "content": spoken}] if spoken else []
        return self._race([*self._messages, *said], [*self.notes, correction])

    @property
    def _messages(self) -> Sequence[ChatMessage]:
        return self.original if self.prompt is None else self.prompt.messages

    def _race(self, messages: Sequence[ChatMessage], carried: Sequence[Decision]) -> Stream:
        def start(target: Target) -> Attempt:
            body = target.parameters(self.parameters)
            body["messages"] = notes.placed(messages, carried, target.note_role)
            self._attempts.append(Attempt(self.node.outbound, target, body))
            return self._attempts[-1]

        return race(start, self.upstream, self.agent.definition.proxy.hedge)
