"""The engine: the caller's words in, the agent's out. Turns are taken one at a time, in order."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from adapters.payload import storable_text, text, tool_arguments
from agent_factory import tools
from agent_factory.history import History, Message, tool_call
from agent_factory.outputs import EndOfReply, HangUp, Transfer
from agent_factory.prompt import filled, system_prompt
from agent_factory.reply import Outputs, Reply
from agent_factory.script import GO_TO_STAGE, Script
from agent_factory.stages import Progress
from agent_factory.tools import ToolResult
from agent_factory.tools.results import failed
from reducer.state import CallState

logger = logging.getLogger(__name__)

LONGEST_TURN = 10_000
LONGEST_REPLY = 8000
MOST_ROUNDS = 8
MOST_CALLS_AT_ONCE = 8
_LONGEST_MESSAGE = 4000
_SILENT_TOOL_SECONDS = 2.0
_NEXT_KEY_SECONDS = 1.5
# How many of its time-outs a model may spend on writing tool calls, while the caller hears nothing.
_MOST_WORDLESS_TIMEOUTS = 3

Ending = Transfer | HangUp | None


class TalkerFailed(Exception):
    """The text is fit for the call's log."""


class Services(Protocol):
    """What one call needs of the world. Only `ask` may raise, and nothing waits long for the log."""

    def ask(self, request: dict[str, Any]) -> AsyncGenerator[str | list[Message], None]:
        """Words as they come, "" for other signs of life, and last the tool calls. The exchange is logged."""

    async def run_tool(self, run_id: str, name: str, arguments: Any) -> ToolResult: ...

    async def run_rescue_tool(self, run_id: str, name: str, arguments: Any) -> ToolResult:
        """`take_message` or `transfer_call`, whatever tools the model has."""

    async def state(self) -> CallState:
        """Σ, with every result that was given to `log_result`."""

    def log_history(self, messages: Sequence[Message]) -> None: ...

    def log_cut(self, messages: Sequence[Message]) -> None:
        """As `log_history`, when the last reply has just been shortened."""

    def log_result(self, run_id: str, name: str, result: ToolResult) -> None: ...

    def log_stage(self, stage: str) -> None: ...

    def log_failure(self, cause: str) -> None: ...

    async def close(self, messages: Sequence[Message], reason: str) -> None: ...

    def start(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]: ...


@dataclass(frozen=True)
class Setup:
    """`can_transfer`: there is someone to take the call if the model fails.

    `is_prompt_bare`: the model gets the script's prompt with nothing of ours around it.
    """

    script: Script
    progress: Progress
    began: datetime
    variables: Mapping[str, str]
    notices: Sequence[str]
    can_transfer: bool = False
    history: History = field(default_factory=History)
    is_prompt_bare: bool = False


class Engine:
    """A new reply, `interrupt` and `end` each stop the stream in progress, from any task.

    A stopped stream ends with no `EndOfReply`. A tool that has begun is always left to finish.
    """

    def __init__(self, setup: Setup, services: Services) -> None:
        self._setup = setup
        self._services = services
        self._history = setup.history
        self._progress = setup.progress
        self._lines = setup.script.lines
        self._reply = Reply()
        self._task: asyncio.Task[None] | None = None
        self._keys = ""
        self._logged_stage = self.stage
        self._is_taking_message = False
        self._has_asked_if_there = False
        self._has_ended = False

    @property
    def stage(self) -> str | None:
        return self._progress.stage.name if self._progress.stage else None

    def greet(self) -> Outputs:
        """The notices and the greeting, which need no model. It comes before any other reply."""
        reply = self._reply = Reply()
        greeting = self._lines.resumed if self._history.messages else self._setup.script.greeting
        notice = reply.say(" ".join(self._setup.notices), interruptible=False)
        self._history.begin_reply(notice)
        self._history.agent(notice + reply.say(filled(greeting, self._setup.variables)))
        self._services.log_history(self._history.messages)
        reply.finish(EndOfReply())
        return reply.outputs()

    def reply(self, text: str) -> Outputs:
        """A turn is read up to `LONGEST_TURN` characters."""
        return self._begin(partial(self._answer, storable_text(text[:LONGEST_TURN]).strip()))

    def press(self, digit: str) -> Outputs:
        """Keys that follow each other closely make one turn, which # ends at once."""
        self._keys = (self._keys + digit)[:LONGEST_TURN]
        return self._begin(self._answer_keys)

    def break_silence(self) -> Outputs:
        """Ask whether anybody is there. If that was asked already and met no sound, hang up."""
        return self._begin(self._answer_silence)

    async def interrupt(self, heard: str) -> None:
        """The caller cut in, having heard this much of the last reply."""

        async def cut() -> None:
            self._has_asked_if_there = False
            self._history.cut(heard[: LONGEST_REPLY * MOST_ROUNDS])
            self._services.log_cut(self._history.messages)

        if not self._has_ended:
            self._reply.stop()
            self._next(cut)

    async def end(self, reason: str) -> None:
        """Only the first reason counts. The end is stored in the background, after any running tool."""

        async def close() -> None:
            self._hear("")
            await self._services.close(self._history.messages, reason)

        if not self._has_ended:
            self._has_ended = True
            self._reply.stop()
            self._next(close)

    async def leave(self) -> None:
        """The connection is lost. The call stays live, for another to take up."""
        self._has_ended = True
        self._reply.stop()

    def _begin(self, answer: Callable[[Reply], Awaitable[Ending]]) -> Outputs:
        self._reply.stop()
        reply = self._reply = Reply()

        async def take_turn() -> None:
            ending = None
            try:
                ending = await answer(reply)
            finally:
                reply.finish(EndOfReply(), *([ending] if ending else []))

        if self._has_ended:
            reply.stop()
        else:
            self._next(take_turn)
        return reply.outputs()

    def _next(self, step: Callable[[], Awaitable[None]]) -> None:
        async def in_turn(previous: asyncio.Task[None] | None) -> None:
            if previous is not None and not previous.done():
                await asyncio.wait([previous])
            await step()

        self._task = self._services.start(in_turn(self._task))

    def _hear(self, words: str) -> str:
        keys, self._keys = self._keys, ""
        if words := " ".join(filter(None, [keys and f"(keypad) {keys}", words])):
            self._history.caller(words)
            self._has_asked_if_there = False
        self._history.begin_reply()
        return words

    async def _answer_keys(self, reply: Reply) -> Ending:
        with suppress(TimeoutError):
            async with reply.within(0 if self._keys.endswith("#") else _NEXT_KEY_SECONDS):
                await asyncio.Event().wait()
        return None if reply.is_stopped else await self._answer("", reply)

    async def _answer_silence(self, reply: Reply) -> Ending:
        gives_up, self._has_asked_if_there = self._has_asked_if_there, True
        self._history.begin_reply()
        self._say(reply, self._lines.goodbye if gives_up else self._lines.still_there)
        self._services.log_history(self._history.messages)
        return HangUp("silence") if gives_up else None

    async def _answer(self, words: str, reply: Reply) -> Ending:
        if not (words := self._hear(words)):
            return None
        if self._is_taking_message:
            return await self._take_message(words, reply)
        try:
            return await self._converse(reply)
        except TalkerFailed as error:
            self._services.log_failure(str(error))
        except Exception as error:
            logger.exception("a reply could not be written")
            self._services.log_failure(f"the reply failed with {type(error).__name__}")
        return None if reply.is_stopped else await self._apologise(reply)

    async def _converse(self, reply: Reply) -> Ending:
        may_say_nothing = False
        for rounds_left in reversed(range(MOST_ROUNDS)):
            await self._advance()
            if reply.is_stopped:
                return None
            words, calls = await self._ask(reply, may_use_tools=rounds_left > 0)
            if not calls:
                if words or may_say_nothing or reply.is_stopped:
                    return None
                raise TalkerFailed("the talking model returned nothing")
            run = self._run_for_model if rounds_left else _refuse
            if ending := await self._use_tools(words, calls, reply, run):
                if not words:
                    self._say(
                        reply, self._lines.transfer if isinstance(ending, Transfer) else self._lines.goodbye
                    )
                self._services.log_history(self._history.messages)
                return ending
            may_say_nothing = bool(words) and all(_name_of(call) == GO_TO_STAGE for call in calls)
        raise TalkerFailed(f"the talking model was still calling tools after {MOST_ROUNDS} requests")

    async def _advance(self) -> None:
        if self._progress.armed_exits:
            self._progress.advance(await self._services.state())
        if self.stage is not None and self.stage != self._logged_stage:
            self._logged_stage = self.stage
            self._services.log_stage(self.stage)

    async def _ask(self, reply: Reply, *, may_use_tools: bool) -> tuple[str, list[Message]]:
        """Speak one generation. Its words join the history here, unless tool calls come with them."""
        setup, seconds = self._setup, self._setup.script.model_timeout_seconds
        prompt = setup.script.prompt
        if not setup.is_prompt_bare:
            prompt = system_prompt(setup.script, self._progress, setup.variables, setup.began)
        request: dict[str, Any] = {
            "messages": [{"role": "system", "content": prompt}, *self._history.messages]
        }
        if offered := self._progress.tools_for_model():
            request |= {"tools": offered} | ({} if may_use_tools else {"tool_choice": "none"})
        words = ""
        calls: list[Message] = []
        spoke_at = time.monotonic()
        try:
            async with reply.within(seconds), aclosing(self._services.ask(request)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, list):
                        calls = piece
                        continue
                    words += reply.say(piece, continues=bool(words))
                    if len(words) > LONGEST_REPLY:
                        break
                    if words and piece.strip():
                        spoke_at = time.monotonic()
                    if words or not piece:
                        left = spoke_at + _MOST_WORDLESS_TIMEOUTS * seconds - time.monotonic()
                        reply.allow(min(seconds, left))
        except TimeoutError:
            if not reply.is_stopped:
                raise TalkerFailed(f"the talking model said nothing for {seconds:g} s") from None
        finally:
            if not calls:
                self._history.agent(words)
        return words, calls

    async def _use_tools(
        self,
        words: str,
        calls: list[Message],
        reply: Reply,
        run: Callable[[str, str, Any], Awaitable[ToolResult]],
    ) -> Ending:
        """One after another, since a later call may rest on an earlier one."""
        ending: Ending = None
        has_failed = False
        # A result finds its call by id, so calls that share one cannot share a message.
        are_distinct = len({call["id"] for call in calls}) == len(calls)
        for batch in [calls] if are_distinct else [[call] for call in calls]:
            self._history.agent(words if batch[0] is calls[0] else "", batch)
            at = len(self._history.messages) - 1
            waiting = asyncio.get_running_loop().call_later(
                _SILENT_TOOL_SECONDS, self._ask_to_wait, reply, at
            )
            for call, run_id in zip(batch, self._history.run_ids(), strict=True):
                name = _name_of(call)
                attempt = run if calls.index(call) < MOST_CALLS_AT_ONCE else _refuse
                result = await attempt(run_id, name, call["function"].get("arguments") or "{}")
                self._history.result(call["id"], result.result)
                self._services.log_result(run_id, name, result)
                has_failed |= result.status == "error"
                if isinstance(result.effect, tools.Transfer):
                    ending = Transfer(result.effect.number)
                elif result.effect is not None:
                    ending = ending or HangUp()
            waiting.cancel()
        # The caller must hear of a failure before the line goes dead.
        return None if has_failed and isinstance(ending, HangUp) else ending

    def _ask_to_wait(self, reply: Reply, at: int) -> None:
        if not reply.has_spoken and (words := reply.say(self._lines.wait)):
            self._history.messages[at] = self._history.messages[at] | {"content": words}

    async def _run_for_model(self, run_id: str, name: str, arguments: Any) -> ToolResult:
        if name == GO_TO_STAGE:
            target = text(tool_arguments(arguments), "stage")
            obstacle = self._progress.ask_to_move(target, await self._services.state())
            return ToolResult({"stage": self.stage} | ({"note": obstacle} if obstacle else {}))
        if name not in self._progress.tool_names:
            return failed("this stage of the call has no such tool")
        self._progress.ran(name)
        return await self._services.run_tool(run_id, name, arguments)

    async def _run_ourselves(self, name: str, arguments: Any) -> ToolResult:
        call_id = f"rescue_{len(self._history.messages)}"
        self._history.agent("", [tool_call(call_id, name, arguments)])
        self._services.log_history(self._history.messages)
        result = await self._services.run_rescue_tool(call_id, name, arguments)
        self._history.result(call_id, result.result)
        self._services.log_result(call_id, name, result)
        return result

    async def _apologise(self, reply: Reply) -> Ending:
        """Talking over this must not turn the caller's next words into a message without their knowing."""
        self._say(reply, self._lines.apology, interruptible=False)
        ending = None
        if self._setup.can_transfer:
            effect = (await self._run_ourselves("transfer_call", {})).effect
            ending = Transfer(effect.number) if isinstance(effect, tools.Transfer) else None
        self._is_taking_message = ending is None
        self._say(reply, self._lines.transfer if ending else self._lines.leave_message, interruptible=False)
        self._services.log_history(self._history.messages)
        return ending

    async def _take_message(self, words: str, reply: Reply) -> Ending:
        result = await self._run_ourselves("take_message", {"message": words[:_LONGEST_MESSAGE]})
        outcome = self._lines.message_saved if result.status == "ok" else self._lines.message_lost
        self._say(reply, f"{outcome} {self._lines.goodbye}")
        self._services.log_history(self._history.messages)
        return HangUp("model_failed")

    def _say(self, reply: Reply, line: str, *, interruptible: bool = True) -> None:
        self._history.agent(reply.say(line, interruptible=interruptible))


async def _refuse(run_id: str, name: str, arguments: Any) -> ToolResult:
    return failed("too many tool calls in one turn, so this one was not made")


def _name_of(call: Message) -> str:
    return str(call["function"]["name"])
