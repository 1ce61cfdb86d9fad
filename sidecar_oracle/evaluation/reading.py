"""Cases from files: calls that come with probes, and any other calls, in which facts are planted."""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from adapters.files import FileCall, Problem
from adapters.files.results import MAX_RECORD_CHARACTERS
from control_plane.export.chat_log import message_of
from memory.evaluation.cases import Case, Messages, Probe, check_probes, plant
from reducer.fold import fold
from reducer.redaction import redact_event, redact_value
from reducer.state import CallState
from reducer.timeline import timeline
from sidecar_oracle.audit.sources import find_files, read_files

_UNREADABLE = (OSError, EOFError, zlib.error)


class _Labels(Struct):
    probes: tuple[Probe, ...]


class _ProbedCall(Struct):
    messages: list[dict[str, Any]]
    labels: _Labels
    id: str | int | None = None


def read_cases(paths: Sequence[Path], seed: int, *, anywhere: bool) -> Iterator[Case | Problem]:
    """Card numbers are masked, since a model may be shown the calls."""
    for file in find_files(paths):
        if isinstance(file, Path) and _has_probes(file):
            yield from _probed(file)
            continue
        for call in read_files([file]):
            yield (
                call
                if isinstance(call, Problem)
                else plant(call.id, _messages(call), seed, anywhere=anywhere)
            )


def _lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        unpacked = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
        while line := unpacked.readline(MAX_RECORD_CHARACTERS):
            yield line.removeprefix(b"\xef\xbb\xbf")


def _has_probes(file: Path) -> bool:
    try:
        first = json.loads(next(filter(bytes.strip, _lines(file)), b"")) if file.is_file() else None
    except (*_UNREADABLE, ValueError, RecursionError):
        return False
    return isinstance(first, dict) and isinstance(first.get("labels"), dict) and "probes" in first["labels"]


def _probed(file: Path) -> Iterator[Case | Problem]:
    try:
        for number, line in enumerate(_lines(file), 1):
            try:
                if line.strip():
                    yield _case(msgspec.json.decode(line, type=_ProbedCall), f"{file.name}:{number}")
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                yield Problem(str(file), number, str(error))
    except _UNREADABLE as error:
        yield Problem(str(file), None, f"the file cannot be read to its end: {error}")


def _case(call: _ProbedCall, fallback_id: str) -> Case:
    check_probes(call.messages, call.labels.probes)
    messages = [redact_value(message) for message in call.messages]
    return Case(fallback_id if call.id is None else str(call.id), messages, call.labels.probes)


def _messages(call: FileCall) -> Messages:
    state = CallState()
    for event in call.events:
        state = fold(state, redact_event(event, state))
    return [message_of(moment) for moment in timeline(state)]
