"""A list's rows, from CSV or JSON as people save it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from adapters.files.json_records import BadRecord, json_records
from adapters.files.results import shown
from adapters.files.table import csv_rows
from adapters.files.text import Text
from control_plane.limits import TooLarge

MAX_LIST_BYTES = 16 * 2**20
MAX_ROWS = 50_000
MAX_COLUMNS = 60

# Where a list has several of these, the first is dialled and the others are variables.
_NUMBER_COLUMNS = (
    *("phone", "phonenumber", "phoneno", "phonenum", "telephone", "telephonenumber", "tel", "phonee164"),
    *("mobile", "mobilenumber", "mobilephone", "cell", "cellphone", "cellnumber", "contactnumber"),
    *("telefon", "telefonnummer", "telefono", "teléfono", "téléphone", "telefone", "e164", "msisdn"),
    *("number", "to"),
)
_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 30
_LOOKED_AT = 1 << 16
_LONGEST_NAME = 64
_JSON_START = re.compile(r'\s*(?:\[\s*[\[{"\]\d]|\{\s*["}])')
_BARE_NUMBER = re.compile(r"""["'=(+\s]*\d[\d\s().+\-"]{5,}""")
_NAME_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


class Unreadable(ValueError):
    """No row of the file can be read. The text says why."""


@dataclass(frozen=True)
class Place:
    """`entry` counts a JSON list's items from 1, since many may share a line."""

    line: int | None
    entry: int | None = None

    def __str__(self) -> str:
        return f"entry {self.entry}" if self.entry else f"line {self.line}"


@dataclass(frozen=True)
class Row:
    place: Place
    number: str
    cells: dict[str, str]


@dataclass(frozen=True)
class BadRow:
    place: Place
    cause: str


def read_rows(content: bytes, number_column: str | None = None) -> list[Row | BadRow]:
    text = Text(io.BytesIO(content), MAX_LIST_BYTES)
    wanted = (_squeezed(number_column),) if number_column else _NUMBER_COLUMNS
    read = _json_rows if _JSON_START.match(text.peek(_LOOKED_AT)) else _csv_rows
    rows: list[Row | BadRow] = []
    for row in read(text, wanted):
        rows.append(row)
        if len(rows) > MAX_ROWS:
            raise TooLarge(f"a list may have at most {MAX_ROWS:,} rows")
    if text.fault or not rows:
        raise Unreadable(text.fault or "the list has no rows")
    return rows


def _name(heading: str) -> str:
    return _NAME_BREAK.sub("_", heading[: 2 * _LONGEST_NAME]).strip("_").lower()[:_LONGEST_NAME]


def _squeezed(heading: str) -> str:
    return _name(heading).replace("_", "")


def _number_column(names: Sequence[str], wanted: Sequence[str]) -> str | None:
    present = {name.replace("_", ""): name for name in names}
    return next((present[each] for each in wanted if each in present), None)


def _csv_rows(text: Text, wanted: Sequence[str]) -> Iterator[Row | BadRow]:
    if not text.peek(_LOOKED_AT).strip():
        return
    delimiter, names = _take_header(text, wanted)
    column = _number_column(names, wanted) or names[0]
    for line, cells in csv_rows(text, delimiter):
        if isinstance(cells, str):
            yield BadRow(Place(line), cells)
        elif any(cells[len(names) :]):
            yield BadRow(Place(line), "the row has more cells than the header; put quotes around its text")
        elif any(cells):
            named = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            number = named.pop(column, "")
            is_comment = cells[0].startswith(("# ", "```")) and not any(cells[1:])
            if _name(number) != column and not is_comment:
                yield Row(Place(line), number, named)


def _take_header(text: Text, wanted: Sequence[str]) -> tuple[str, list[str]]:
    """Pass any title and the header. A file of bare numbers needs no header."""
    lines = text.peek(_LOOKED_AT).split("\n")[:_MOST_TITLE_LINES]
    headers = [
        (index, delimiter, names)
        for index, line in enumerate(lines)
        for delimiter in _DELIMITERS
        if _number_column(names := _names_in(line, delimiter), wanted)
    ]
    if not headers:
        if _BARE_NUMBER.fullmatch(next((line for line in lines if line.strip()), "")):
            return "\t", [wanted[0]]
        raise Unreadable(
            f'none of the first {_MOST_TITLE_LINES} lines is a header with a column "{wanted[0]}"; '
            "rename the column of numbers, or set number_column"
        )
    # A title may hold the word too, but the header names more columns.
    index, delimiter, names = max(headers, key=lambda header: sum(map(bool, header[2])))
    index = next(each[0] for each in headers if each[2] == names)
    named = [name for name in names if name]
    if len(named) > MAX_COLUMNS:
        raise TooLarge(f"a list may have at most {MAX_COLUMNS} columns")
    if repeated := next((name for name in named if named.count(name) > 1), None):
        raise Unreadable(f"line {index + 1}: two columns are named {shown(repeated)}")
    for _ in range(index + 1):
        text.take_line(0)
    return delimiter, names


def _names_in(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    # A row of contacts may say "mobile" in some cell.
    return [] if any(_BARE_NUMBER.fullmatch(cell) for cell in cells) else [_name(cell) for cell in cells]


def _json_rows(text: Text, wanted: Sequence[str]) -> Iterator[Row | BadRow]:
    entries = count(1)
    for record in json_records(text):
        if isinstance(record, BadRecord):
            yield BadRow(Place(record.line, next(entries)), record.cause)
        elif (listed := _listed(record.value, wanted)) is None:
            yield _json_row(Place(record.line, next(entries)), record.value, wanted)
        else:
            yield from (_json_row(Place(None, next(entries)), each, wanted) for each in listed)


def _listed(value: Any, wanted: Sequence[str]) -> list[Any] | None:
    """The items of a list, or of an object that wraps one."""
    if isinstance(value, dict) and not _number_column([_name(key) for key in value], wanted):
        lists = [each for each in value.values() if isinstance(each, list)]
        return lists[0] if len(lists) == 1 and lists[0] else None
    return value if isinstance(value, list) else None


def _json_row(place: Place, value: Any, wanted: Sequence[str]) -> Row | BadRow:
    if not isinstance(value, dict):
        return Row(place, _cell(value), {})
    fields = {_name(key): each for key, each in value.items()}
    if isinstance(consent := fields.get("consent"), dict):
        if consent.keys() != {"what", "when"}:
            return BadRow(place, 'a consent must have "what" and "when", and nothing else')
        fields |= {"consent": consent["what"], "consent_at": consent["when"]}
    if isinstance(fields.get("variables"), dict):
        fields = {_name(key): each for key, each in fields.pop("variables").items()} | fields
    if len(fields) > MAX_COLUMNS:
        return BadRow(place, f"a contact may have at most {MAX_COLUMNS} fields")
    cells = {name: _cell(each) for name, each in fields.items() if name}
    column = _number_column(list(cells), wanted)
    if column is None:
        return BadRow(place, f'there is no field "{wanted[0]}"')
    return Row(place, cells.pop(column), cells)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
