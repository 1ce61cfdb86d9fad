"""Finding a table's header row, its delimiter and what each column holds."""

import csv
import re
from collections.abc import Callable

from msgspec import Struct

from adapters.files import times
from adapters.files.chat import CALL_ID_KEYS
from adapters.files.roles import plain_name

HEADER_SEARCH_LINES = 50

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 8192
# The first name that a table has wins.
_NAMES = {
    "call": f"{' '.join(CALL_ID_KEYS)} call conversation session calluuid interactionid dialogid id",
    "role": "role speaker speakerrole who party participant sender from author source type",
    "text": "text content message utterance transcript messagetext speech words said body",
    "tool": "toolname tool functionname function",
    "name": "name",
    "turn": "turn turnindex turnnumber turnno messageindex seq sequence",
    "tool_id": "toolcallid toolid tooluseid functioncallid",
    "tool_calls": "toolcalls toolcall functioncall",
    "arguments": "toolarguments toolargs toolinput functionarguments arguments args parameters params",
    "result": "toolresult tooloutput toolresponse functionresult result output response",
}
_UNITS: dict[str, Callable[[str], float | None]] = {
    "ms": times.milliseconds,
    "seconds": times.seconds,
    "secs": times.seconds,
    "sec": times.seconds,
    "s": times.seconds,
    "": times.moment,
}
_STARTS = ("start", "starttime", "startedat", "begin", "offset", "timestamp", "time")
_CALL_COLUMN = re.compile(
    r"(?!tool|function)\w*(call|conv|conversation|session)(id|ref|reference|no|number|key)"
)
_ENDS = ("end", "endtime", "endedat", "stop")


class TimeColumn(Struct, frozen=True):
    index: int
    read: Callable[[str], float | None]


class Header(Struct, frozen=True, kw_only=True):
    lines_before: int
    delimiter: str
    names: list[str]
    columns: dict[str, int]
    start: TimeColumn | None
    end: TimeColumn | None


def find_header(start: str) -> Header | None:
    """The first line that names a role and a text column. Titles and a `sep=` line may come before it."""
    for number, line in enumerate(start.split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]):
        if len(line) > _LONGEST_HEADER or line.lstrip().startswith(("{", "[")):
            continue
        for delimiter in _DELIMITERS:
            names = [plain_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            columns = _columns(names)
            if "role" in columns and "text" in columns:
                while not names[-1]:
                    names.pop()
                return Header(
                    lines_before=number,
                    delimiter=delimiter,
                    names=names,
                    columns=columns,
                    start=_time_column(names, _STARTS),
                    end=_time_column(names, _ENDS),
                )
    return None


def _columns(names: list[str]) -> dict[str, int]:
    columns = {}
    for column, spellings in _NAMES.items():
        if found := next((spelling for spelling in spellings.split() if spelling in names), None):
            columns[column] = names.index(found)
    is_vague = "call" not in columns or names[columns["call"]] == "id"
    if is_vague and (found := next(filter(_CALL_COLUMN.fullmatch, names), None)):
        columns["call"] = names.index(found)
    # Beside a tool call's id or arguments, "name" is the tool's. Otherwise it may be a person's.
    if "name" in columns and columns.keys() & {"tool_id", "tool_calls", "arguments"}:
        columns.setdefault("tool", columns["name"])
    # With no tool named, a "result" column is more likely the outcome of the call.
    if not columns.keys() & {"tool", "tool_calls"}:
        columns.pop("arguments", None)
        if "result" in columns and not names[columns["result"]].startswith(("tool", "function")):
            del columns["result"]
    return columns


def _time_column(names: list[str], stems: tuple[str, ...]) -> TimeColumn | None:
    for unit, read in _UNITS.items():
        for stem in stems:
            if stem + unit in names:
                return TimeColumn(names.index(stem + unit), read)
    return None
