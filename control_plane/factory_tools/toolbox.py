"""Runs a factory agent's tool calls."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec

from adapters.base import Malformed
from adapters.payload import decode_json
from agent_factory.tools import HangUp, ToolResult, ToolSettings, ToolSpec, Transfer, specs
from agent_factory.tools.knowledge import answer
from agent_factory.tools.results import Declined, failed, may_have_happened, timed_out
from agent_factory.tools.schemas import faults_in
from control_plane.factory_tools.book import Book, Caller
from control_plane.factory_tools.booking import Booking
from control_plane.factory_tools.context import CallContext
from control_plane.factory_tools.messages import take_message
from control_plane.factory_tools.operator_tools import call_http_tool
from control_plane.factory_tools.texting import text
from control_plane.node import Node
from control_plane.storage.database import Unavailable
from reducer.truth.tools import describe_tool

__all__ = ["CallContext", "Toolbox"]

BUILT_IN_SECONDS = 8.0
LONGEST_ARGUMENTS = 16_000
_SAFE_TO_REPEAT = frozenset({"book_appointment", "reschedule_appointment", "cancel_appointment"})


class Toolbox:
    """One call's tools, kept for the whole call. `settings` are its version's, with their secrets."""

    _book_type = Book

    def __init__(
        self,
        node: Node,
        settings: ToolSettings,
        context: CallContext,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.specs = specs(settings)
        self._node = node
        self._settings = settings
        self._context = context
        self._http = {tool.name: tool for tool in settings.http}
        self._in_doubt: set[bytes] = set()
        self._texting = asyncio.Lock()
        self._booking = None
        if diary := settings.appointments:
            caller = Caller(context.call.id, context.known_number)
            book = self._book_type(node.database, context.agent, diary)
            self._booking = Booking(book, diary, caller, clock)

    async def run(self, tool_call_id: str, name: str, arguments: Any) -> ToolResult:
        """`arguments` is an object or the model's JSON text. Every failure is a result, in bounded time.

        The caller logs `ToolCalled` before and `ToolReturned` after, and carries out the effect.
        """
        if (spec := self.specs.get(name)) is None:
            return failed("there is no such tool")
        try:
            arguments = self._checked(spec, arguments)
        except Declined as error:
            return failed(f"invalid arguments: {error}")
        request = msgspec.json.encode([name, arguments], order="sorted")
        if request in self._in_doubt:
            return may_have_happened("the same request was made before, so it was not sent again")
        writes = describe_tool(name, [spec.declaration]).writes
        # In doubt from the start, in case the wait for it is cancelled.
        if writes and name not in _SAFE_TO_REPEAT:
            self._in_doubt.add(request)
        result = await self._in_time(tool_call_id, name, arguments, writes)
        if not result.in_doubt:
            self._in_doubt.discard(request)
        return self._reported(name, result)

    def _reported(self, name: str, result: ToolResult) -> ToolResult:
        return self._booking.reported(result) if self._booking and name in _SAFE_TO_REPEAT else result

    def _checked(self, spec: ToolSpec, arguments: Any) -> dict[str, Any]:
        written = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
        if len(written) > LONGEST_ARGUMENTS:
            raise Declined(f"they are longer than {LONGEST_ARGUMENTS} characters")
        try:
            given = decode_json(written.strip() or "{}")
        except Malformed as error:
            raise Declined(str(error)) from None
        if not isinstance(given, dict | None):
            raise Declined("they must be a JSON object")
        given = given or {}
        if self._is_built_in(spec.name):
            # Models often fill in an optional argument with nothing.
            trimmed = {key: each.strip() if isinstance(each, str) else each for key, each in given.items()}
            given = {key: each for key, each in trimmed.items() if each not in (None, "")}
        if faults := faults_in(given, spec.parameters):
            raise Declined("; ".join(faults))
        return given

    def _is_built_in(self, name: str) -> bool:
        return name not in self._http

    async def _in_time(
        self, tool_call_id: str, name: str, arguments: dict[str, Any], writes: bool
    ) -> ToolResult:
        # A task of its own is never cut off half-way, and a hung database cannot hold up the call.
        work = self._node.background.start(self._attempt(tool_call_id, name, arguments))
        await asyncio.wait((work,), timeout=None if name in self._http else BUILT_IN_SECONDS)
        if not work.done() or work.cancelled():
            why = f"no answer within {BUILT_IN_SECONDS:g} seconds"
        elif (error := work.exception()) is not None:
            why = str(error) if isinstance(error, Unavailable) else "an internal error"
        else:
            return work.result()
        return may_have_happened(why) if writes else timed_out(why)

    async def _attempt(self, tool_call_id: str, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            return await self._dispatch(tool_call_id, name, arguments)
        except Declined as error:
            return failed(str(error))

    async def _dispatch(self, tool_call_id: str, name: str, arguments: dict[str, Any]) -> ToolResult:
        node, settings, context, booking = self._node, self._settings, self._context, self._booking
        match name:
            case "find_slots" if booking:
                return await booking.find_slots(arguments)
            case "book_appointment" if booking:
                return await booking.book(arguments)
            case "list_appointments" if booking:
                return await booking.coming()
            case "reschedule_appointment" if booking:
                return await booking.reschedule(arguments)
            case "cancel_appointment" if booking:
                return await booking.cancel(arguments)
            case "send_sms" if settings.sms:
                async with self._texting:
                    return await text(node, settings.sms, context, tool_call_id, arguments)
            case "take_message":
                return await take_message(node.database, context, arguments)
            case "search_knowledge":
                return await asyncio.to_thread(answer, settings.knowledge, arguments["query"])
            case "transfer_call":
                return self._transfer(arguments.get("destination"))
            case "end_call":
                return ToolResult({"success": True}, effect=HangUp())
        return await call_http_tool(
            node.outbound, self._http[name], settings.signing_secret, context, tool_call_id, arguments
        )

    def _transfer(self, name: str | None) -> ToolResult:
        if self._context.channel == "widget":
            raise Declined("a chat on a web page cannot be transferred")
        to = next(each for each in self._settings.transfers if name in (None, each.name))
        return ToolResult({"success": True, "destination": to.name}, effect=Transfer(to.number, to.name))
