"""A test case that was exported from a finding, among the files to audit."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import msgspec

from adapters.files import FileCall, Problem, read_calls
from adapters.files.results import MAX_RECORD_CHARACTERS
from adapters.payload import decode_json
from grading.false_alarm import FORMAT, FalseAlarm, Unwanted
from reducer.config import CallConfig
from reducer.events import Speech, ToolCalled, ToolReturned
from reducer.truth.tools import check_declarations

_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"\$format"\s*:\s*"%s"' % FORMAT.encode())
_SNIFFED_BYTES = 200


class Case(NamedTuple):
    """A call to audit, the settings that it had, and what must not be found in it."""

    call: FileCall
    settings: CallConfig = CallConfig()
    unwanted: Unwanted | None = None


def read_cases(stream: BinaryIO, name: str) -> Iterator[Case | Problem]:
    if not (isinstance(stream, io.BufferedReader) and _START.match(stream.peek(_SNIFFED_BYTES))):
        yield from (item if isinstance(item, Problem) else Case(item) for item in read_calls(stream, name))
        return
    try:
        case = _decoded(stream.read(MAX_RECORD_CHARACTERS + 1))
    except ValueError as error:
        yield Problem(name, None, f"the test case cannot be read: {error}")
        return
    call = FileCall(
        id=case.call,
        digest="",
        events=[*case.events],
        sight=case.settings.sight,
        format=FORMAT,
        file=name,
        line=1,
    )
    yield Case(call, case.settings, case.false_alarm)


def _decoded(content: bytes) -> FalseAlarm:
    if len(content) > MAX_RECORD_CHARACTERS:
        raise ValueError(f"it is longer than {MAX_RECORD_CHARACTERS:,} bytes")
    try:
        case = msgspec.convert(decode_json(content.decode("utf-8-sig")), FalseAlarm)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None
    check_declarations(case.settings.tools)
    # An edit that lost the finding's place would leave a test that cannot fail.
    unwanted = case.false_alarm
    turns = {None, *(event.turn_id for event in case.events if isinstance(event, Speech))}
    runs = {None, *(e.tool_call_id for e in case.events if isinstance(e, ToolCalled | ToolReturned))}
    if unwanted.turn_id not in turns or unwanted.tool_call_id not in runs:
        raise ValueError("`false_alarm` names a turn or a tool run that is not among the events")
    return case
