"""CSV and its relatives, with a row for each turn or tool call."""

import csv
from collections import deque
from collections.abc import Iterator

from adapters.base import Malformed
from adapters.files.chat import read_tool_calls
from adapters.files.columns import Header, TimeColumn
from adapters.files.conversation import Conversation
from adapters.files.grouping import OpenCalls
from adapters.files.results import MAX_ROW_CHARACTERS, FileCall, Problem, shown
from adapters.files.roles import part_of, plain_name
from adapters.files.text import Text
from adapters.files.times import decimal
from adapters.payload import identifier
from reducer.config import Sight

FORMAT = "csv"
_COST_OF_A_LINE = 40  # In characters: short lines are slower to read again than their length suggests.
_NULLS = frozenset(("", "null", "none", "nan", "n/a", "na", "#n/a", "\\n", "-"))

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class Table:
    def __init__(self, text: Text, name: str, header: Header) -> None:
        self._text = text
        self._name = name
        self._header = header
        self._calls = OpenCalls()
        self._has_tool_calls = False
        self._has_results = "result" in header.columns
        self._told_of_times = False

    def read(self) -> Iterator[FileCall | Problem]:
        for _ in range(self._header.lines_before + 1):
            self._text.take_line(0)
        for line, cells in csv_rows(self._text, self._header.delimiter):
            if isinstance(cells, str):
                self._calls.lose_message()
                yield Problem(self._name, line, cells)
            elif self._holds_data(cells):
                for cause in self._read_row(line, cells):
                    yield Problem(self._name, line, cause)
                for conversation in self._calls.overflow():
                    yield from self._finish(conversation)
        rest = self._calls.rest()
        if len(rest) > 2 and all(conversation.messages == 1 for conversation in rest) and self._id_is_vague():
            cause = 'every row has its own "id"; name the column that tells calls apart "call_id"'
            yield Problem(self._name, self._header.lines_before + 1, cause)
            return
        for conversation in rest:
            yield from self._finish(conversation)

    def _id_is_vague(self) -> bool:
        return self._header.names[self._header.columns["call"]] == "id"

    def _holds_data(self, cells: list[str]) -> bool:
        """Not a blank row, a comment, or the header again where two exports were joined."""
        if not any(cells) or (cells[0].startswith(("#", "```")) and not self._cell(cells, "role")):
            return False
        return any(
            plain_name(self._cell(cells, column)) != self._header.names[self._header.columns[column]]
            for column in ("role", "text")
        )

    def _read_row(self, line: int, cells: list[str]) -> Iterator[str]:
        try:
            call_id = identifier(self._cell(cells, "call"))
            conversation = self._calls.next_message(call_id, line, sum(map(len, cells)))
        except Malformed as error:
            yield str(error)
            return
        yield from self._read_times(cells, conversation)
        try:
            if any(cells[len(self._header.names) :]):
                raise Malformed("the row has more cells than the header; put quotes around its text")
            self._read_message(cells, conversation)
        except Malformed as error:
            conversation.lose_message()
            yield str(error)

    def _read_message(self, cells: list[str], conversation: Conversation) -> None:
        role, words = self._cell(cells, "role"), self._cell(cells, "text")
        tool, tool_id = self._value(cells, "tool"), self._value(cells, "tool_id")
        arguments, result = self._value(cells, "arguments"), self._value(cells, "result")
        part = part_of(role or ("tool" if tool else None))
        if part == "note" and not tool:
            return
        if part == "tool" or part == "tool_call":
            tool = tool or self._value(cells, "name")
        listed = read_tool_calls(self._value(cells, "tool_calls"), conversation)
        if part == "tool" or part == "note":
            result = result or words or None
            is_answer = result is not None or arguments is None
            is_call = tool is not None and not (is_answer and conversation.awaits(tool_id, tool))
        else:
            is_answer = result is not None
            is_call = not listed and (part == "tool_call" or (tool is not None and part == "agent"))
            if part == "tool_call":
                arguments = arguments or words
            elif is_answer and arguments is None and conversation.awaits(tool_id, tool):
                is_call = False
        if is_call:
            conversation.call(tool_id, tool, arguments)
        if is_answer:
            conversation.answer(tool_id, tool, result)
        if part == "caller" or part == "agent":
            conversation.say(part, words)
        self._has_tool_calls |= is_call or listed
        self._has_results |= is_answer

    def _read_times(self, cells: list[str], conversation: Conversation) -> Iterator[str]:
        """Only silence is measured by times, and that takes both, so one alone is never worth a complaint."""
        columns = (self._header.start, self._header.end)
        written = [_at(cells, column) for column in columns]
        read = [
            column.read(cell) if column and cell else None
            for column, cell in zip(columns, written, strict=True)
        ]
        conversation.timed(*read)
        turn = decimal(self._cell(cells, "turn"))
        conversation.ranked(turn if "turn" in self._header.columns else read[0])
        if all(written) and None in read and not self._told_of_times:
            self._told_of_times = True
            yield (
                f"cannot read the time {shown(written[read.index(None)])}, so dead air may be missed; use "
                "ISO 8601 or h:mm:ss, or name the unit in the header, as in start_ms or start_seconds"
            )

    def _finish(self, conversation: Conversation) -> Iterator[FileCall | Problem]:
        """A table shows tool results if it has some, or has a place for tools and none was called."""
        names_tools = bool(self._header.columns.keys() & {"tool", "tool_calls"})
        sight = Sight(tool_results=self._has_results or (names_tools and not self._has_tool_calls))
        return conversation.finish(sight, format=FORMAT, file=self._name)

    def _cell(self, cells: list[str], column: str) -> str:
        index = self._header.columns.get(column)
        return cells[index] if index is not None and index < len(cells) else ""

    def _value(self, cells: list[str], column: str) -> str | None:
        cell = self._cell(cells, column)
        return None if cell[:5].lower() in _NULLS else cell


def _at(cells: list[str], column: TimeColumn | None) -> str:
    cell = cells[column.index] if column and column.index < len(cells) else ""
    return "" if cell[:5].lower() in _NULLS else cell


def csv_rows(text: Text, delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each row with its line, or why it is bad. The lines that an open quote swallowed are read again."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def lines() -> Iterator[str]:
        size = 0
        while again or text.peek(1):
            taken.append(again.popleft() if again else (text.line, text.take_line(MAX_ROW_CHARACTERS + 1)))
            size += len(taken[-1][1])
            if size > MAX_ROW_CHARACTERS:
                raise Malformed(f"the row is longer than {MAX_ROW_CHARACTERS:,} characters")
            yield taken[-1][1]

    while (again and not text.is_abandoned) or text.peek(1):
        if not again and text.skip("\n"):
            continue
        taken.clear()
        try:
            cells = _split(lines(), taken, delimiter)
        except (csv.Error, Malformed) as error:
            again.extendleft(reversed(taken[1:]))
            text.will_reread(sum(len(line) + _COST_OF_A_LINE for _, line in taken[1:]))
            is_quoting = isinstance(error, csv.Error) or len(taken) > 1
            yield (
                taken[0][0],
                "a quote is not closed, or not doubled inside a cell" if is_quoting else str(error),
            )
        else:
            yield taken[0][0], [cell.strip() for cell in cells]


def _split(lines: Iterator[str], taken: list[tuple[int, str]], delimiter: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), [])
    except csv.Error:
        # Text after a closing quote is harmless when the row's quotes pair up on one line.
        if len(taken) > 1 or taken[0][1].count('"') % 2:
            raise
        return next(csv.reader([taken[0][1]], delimiter=delimiter, skipinitialspace=True))
