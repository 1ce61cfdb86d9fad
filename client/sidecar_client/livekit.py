"""Supervise a LiveKit AgentSession."""

import asyncio
import inspect
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from livekit.agents import Agent, AgentSession, llm

from sidecar_client._guard import harmless, logger
from sidecar_client._notes import Note, call_start
from sidecar_client.link import Link, Whisper

# A whisper is kept until this many caller turns have followed the request that first held it.
_TURNS_KEPT = 3
_COPIED_AS_THEY_ARE = ("user_input_transcribed", "user_state_changed", "agent_state_changed")


def supervise(
    session: AgentSession[Any],
    stream_url: str,
    call_id: str,
    *,
    wait: float = 0.0,
    caller_number: str | None = None,
    agent_number: str | None = None,
) -> Link:
    """Call this on the session's event loop, before or after it starts.

    A model request waits at most `wait` seconds for the whisper that a tool's result may draw.
    """
    link = Link(stream_url, call_id)
    _Supervision(session, link, wait).attach(caller_number, agent_number)
    if link.on_whisper is None:
        link.close()
    return link


class _Supervision:
    def __init__(self, session: AgentSession[Any], link: Link, wait: float) -> None:
        self._session = session
        self._link = link
        self._wait = wait
        self._notes: list[Note] = []
        self._caller_turns = 0
        self._shown_at_turn: dict[str, int] = {}
        self._agent: Agent | None = None
        self._own_node: Any = None
        self._updating = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    @harmless
    def attach(self, caller_number: str | None, agent_number: str | None) -> None:
        handlers: dict[Any, Any] = {
            **dict.fromkeys(_COPIED_AS_THEY_ARE, self._link.received),
            "conversation_item_added": self._on_item,
            "tool_execution_updated": self._on_tool,
            "function_tools_executed": self._on_tool,
            "error": self._on_error,
            "close": self._on_close,
        }
        for name, handler in handlers.items():
            self._session.on(name, handler)
        self._link.on_whisper = self._on_whisper
        self._link.received(call_start(caller_number, agent_number), settle=self._wait > 0)
        for item in self._session.history.items:
            self._report_item(item)
        with suppress(RuntimeError):  # It has not started: its first item will be a handoff.
            self._follow(self._session.current_agent)

    @harmless
    def _on_item(self, event: Any) -> None:
        item = event.item
        if item.type == "agent_handoff":
            self._follow(self._session.current_agent)
        elif item.type == "message" and item.role == "user":
            self._caller_turns += 1
            self._notes = [note for note in self._notes if not self._has_perished(note)]
        self._report_item(item)

    def _report_item(self, item: Any) -> None:
        if item.type == "message" and item.role in ("user", "assistant"):
            fields = item.model_dump(include={"id", "type", "role", "interrupted", "created_at", "metrics"})
            self._link.received(
                {"type": "conversation_item_added", "item": {**fields, "content": [item.text_content or ""]}},
                settle=self._wait > 0 and item.role == "assistant",
            )
        elif item.type in ("function_call", "function_call_output"):
            self._link.received({"type": "conversation_item_added", "item": item})

    @harmless
    def _on_tool(self, event: Any) -> None:
        self._link.received(event, settle=self._wait > 0)

    @harmless
    def _on_error(self, event: Any) -> None:
        cause = getattr(event.error, "error", event.error)
        error = {"type": getattr(event.error, "type", None), "message": str(cause)}
        self._link.received({"type": "error", "error": error, "created_at": event.created_at})

    @harmless
    def _on_close(self, event: Any) -> None:
        self._link.received({"type": "close", "reason": event.reason, "created_at": event.created_at})
        self._link.close()
        self._release_agent()

    def _has_perished(self, note: Note) -> bool:
        shown_at = self._shown_at_turn.get(note.id, self._caller_turns)
        return note.kind != "preamble" and self._caller_turns - shown_at >= _TURNS_KEPT

    def _follow(self, agent: Agent) -> None:
        """A note put in the agent's context misses a tool's follow-up, and is lost at a handoff.

        So the notes are kept here, and each agent's `llm_node` adds them to its requests.
        """
        self._release_agent()
        node = agent.llm_node

        async def llm_node(chat_ctx: llm.ChatContext, *args: Any, **kwargs: Any) -> Any:
            await self._link.asettle(self._wait)
            self._add_notes(chat_ctx)
            for note in self._notes:
                note.confirm(self._link)
            reply = node(chat_ctx, *args, **kwargs)
            return await reply if inspect.iscoroutine(reply) else reply

        self._agent, self._own_node = agent, vars(agent).get("llm_node")
        vars(agent)["llm_node"] = llm_node
        if self._notes and self._is_realtime():
            task = asyncio.create_task(self._update_realtime())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def _release_agent(self) -> None:
        if self._agent is not None:
            vars(self._agent).pop("llm_node", None)
            if self._own_node is not None:
                vars(self._agent)["llm_node"] = self._own_node
        self._agent = None

    @harmless
    def _add_notes(self, chat_ctx: llm.ChatContext) -> None:
        """Each goes where it fell in the conversation, so that a later success is seen to be later."""
        items = chat_ctx.items
        for note in self._notes:
            self._shown_at_turn.setdefault(note.id, self._caller_turns)
            if chat_ctx.get_by_id(note.id) is None:
                place = chat_ctx.find_insertion_index(created_at=note.arrived_at)
                while place < len(items) and getattr(items[place], "role", None) in ("system", "developer"):
                    place += 1
                message = llm.ChatMessage(
                    id=note.id, role="system", content=[note.text], created_at=note.arrived_at
                )
                items.insert(place, message)

    def _on_whisper(self, whisper: Whisper) -> Awaitable[None]:
        note = Note.of(whisper)
        self._notes.append(note)
        return self._act_on(note)

    async def _act_on(self, note: Note) -> None:
        if self._is_realtime():
            await self._update_realtime()
        if note.kind == "nudge":
            self._session.generate_reply()

    def _is_realtime(self) -> bool:
        return self._agent is not None and isinstance(self._agent.llm or self._session.llm, llm.RealtimeModel)

    async def _update_realtime(self) -> None:
        """A speech-to-speech model has no `llm_node`: it keeps the conversation itself."""
        async with self._updating:
            if self._agent is None:
                return
            try:
                chat_ctx = self._agent.chat_ctx.copy()
                self._add_notes(chat_ctx)
                await self._agent.update_chat_ctx(chat_ctx)
            except Exception:
                logger.exception("a whisper was not applied; the call goes on")
