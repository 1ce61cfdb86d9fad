"""One call's events, built message by message, with each tool result paired to its call."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from adapters.base import Malformed
from adapters.files.results import MAX_MESSAGES, FileCall, Problem, file_call
from adapters.payload import tool_arguments
from reducer.config import Sight
from reducer.events import Event, LogGap, Role, Speech, ToolCalled, ToolReturned

_MOST_UNANSWERED = 128


class _Unanswered(Struct, frozen=True):
    run_id: str
    given_id: str | None
    name: str
    position: int


class Conversation:
    def __init__(self, call_id: str | None, line: int) -> None:
        self.call_id = call_id
        self.line = line
        self.messages = 0
        self.events: list[Event] = []
        self._has_gap = False
        self._at: float | None = None
        self._ended_at: float | None = None
        self._unanswered: deque[_Unanswered] = deque(maxlen=_MOST_UNANSWERED)
        self._latest_run: dict[str, str] = {}
        self._run_ids: set[str] = set()
        self._rank: float | None = None
        self._steps_forward = self._steps_back = 0

    @property
    def is_too_long(self) -> bool:
        return max(self.messages, len(self._run_ids)) > MAX_MESSAGES

    def next_message(self) -> None:
        self.messages += 1
        self._at = self._ended_at = None

    def timed(self, at: float | None, ended_at: float | None) -> None:
        self._at = at
        self._ended_at = ended_at if at is not None and ended_at is not None and ended_at >= at else None

    def ranked(self, rank: float | None) -> None:
        """Note a message's own turn number or time, which shows whether the file was sorted another way."""
        if rank is None:
            return
        if self._rank is not None:
            self._steps_forward += rank > self._rank
            self._steps_back += rank < self._rank
        self._rank = rank

    @property
    def has_tools(self) -> bool:
        return bool(self._run_ids)

    def lose_message(self) -> None:
        """What could not be read may have been a tool's result, so a missing one now proves nothing."""
        self._has_gap = True

    def say(self, role: Role, text: str) -> None:
        if not (text := text.strip()):
            return
        index = self.messages - 1
        last = self.events[-1] if self.events else None
        # Words that share a message with a tool's result are a report of it, so they come after it.
        follows_result = isinstance(last, ToolReturned) and last.position == index
        self._add(
            Speech(
                role=role,
                text=text,
                turn_id=f"message:{index}",
                position=index + 0.5 if follows_result else index,
                at=self._at,
                ended_at=self._ended_at,
            )
        )

    def call(self, given_id: str | None, name: str | None, arguments: Any) -> None:
        if not name:
            raise Malformed("a tool call has no name")
        run = _Unanswered(self._new_run(given_id), given_id, name, self.messages - 1)
        self._unanswered.append(run)
        self._add(
            ToolCalled(
                tool_call_id=run.run_id,
                name=name,
                arguments=tool_arguments(arguments),
                position=run.position,
                at=self._at,
            )
        )

    def awaits(self, given_id: str | None, name: str | None) -> bool:
        return self._asker(given_id, name) is not None

    def answer(self, given_id: str | None, name: str | None, result: Any, *, failed: bool = False) -> None:
        if run := self._asker(given_id, name):
            self._unanswered.remove(run)
            run_id, name = run.run_id, run.name
        else:
            run_id = self._latest_run.get(given_id or "") or self._new_run(given_id)
        status: Literal["error"] | None = "error" if failed else None
        self._add(
            ToolReturned(
                tool_call_id=run_id,
                name=name,
                result="" if result is None else result,
                status=status,
                position=self.messages - 1,
                at=self._at,
            )
        )

    def finish(self, sight: Sight, *, format: str, file: str) -> Iterator[FileCall | Problem]:
        """Nothing comes of a call whose every message was reported as unreadable."""
        if self.is_too_long:
            yield Problem(file, self.line, f"the call has more than {MAX_MESSAGES:,} messages or tool calls")
        elif self._steps_back >= 2 and 2 * self._steps_back > self._steps_forward:
            yield Problem(file, self.line, "the rows of this call are out of order; sort them oldest first")
        elif self.events or not self._has_gap:
            events = [LogGap(), *self.events] if self._has_gap else self.events
            yield file_call(self.call_id, events, sight, format=format, file=file, line=self.line)

    def _add(self, event: Event) -> None:
        if not self.is_too_long:
            self.events.append(event)

    def _new_run(self, given_id: str | None) -> str:
        """Logs reuse ids and leave them out, and the fold needs one for each run."""
        run_id = given_id or "tool"
        while run_id in self._run_ids or run_id == "tool":
            run_id += f"#{len(self._run_ids) + 1}"
        self._run_ids.add(run_id)
        if given_id:
            self._latest_run[given_id] = run_id
        return run_id

    def _asker(self, given_id: str | None, name: str | None) -> _Unanswered | None:
        """The call that a result answers: by id, else by name; the first of the latest message's calls."""
        if given_id in self._latest_run:
            runs = [run for run in self._unanswered if run.given_id == given_id]
            runs = [run for run in runs if run.name == name] or runs
        elif name:
            runs = [run for run in self._unanswered if run.name == name]
        else:
            runs = [run for run in self._unanswered if given_id is None or run.given_id is None]
        return next((run for run in runs if run.position == runs[-1].position), None)
