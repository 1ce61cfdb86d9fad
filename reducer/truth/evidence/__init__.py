"""What a tool's result proves. When in doubt the outcome is `unknown`, never `failed`."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from reducer.config import ToolDeclaration
from reducer.truth.conditions import holds
from reducer.truth.evidence.decoding import decode
from reducer.truth.evidence.prose import failure_in, plain
from reducer.truth.evidence.structure import read_value
from reducer.truth.evidence.text import read_head
from reducer.truth.evidence.verdict import (
    CANCELLED,
    ERROR,
    PENDING,
    REFUSED,
    SUCCEEDED,
    UNKNOWN,
    Cause,
    Outcome,
    Verdict,
)
from reducer.truth.tools import ToolProfile

__all__ = ["LONGEST_SUMMARY", "Cause", "Evidence", "Outcome", "decode", "read_result"]

LONGEST_SUMMARY = 200
_LONGEST_DECODED_LOOKUP = 16_000
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Evidence(Struct, frozen=True, kw_only=True):
    """`summary` is one line of the tool's own words: for citations, never for a whisper.

    `cause` says why a run failed. `empty` marks a lookup that found nothing, or a result with no body.
    `partial` marks a batch in which some items failed and others did not; its outcome is `unknown`.
    """

    outcome: Outcome
    cause: Cause | None = None
    empty: bool = False
    partial: bool = False
    summary: str = ""

    @property
    def may_have_happened(self) -> bool:
        """Whether the action may have gone through although the run failed."""
        return self.cause in ("timed_out", "cancelled")


def read_result(result: Any, status: str | None, profile: ToolProfile) -> Evidence:
    summary = _summary(result) or (
        "no result body" if status in (None, "ok") else f"platform status: {status}"
    )
    verdict = _verdict(result, status, profile, summary)
    return Evidence(
        outcome=verdict.outcome,
        cause=verdict.cause,
        empty=verdict.empty,
        partial=verdict.partial,
        summary=summary,
    )


def _verdict(result: Any, status: str | None, profile: ToolProfile, summary: str) -> Verdict:
    if status == "pending":
        return PENDING
    if status == "cancelled":
        return CANCELLED
    if status == "error":
        return failure_in(plain(summary))
    if result is None:
        return SUCCEEDED if status == "ok" else UNKNOWN
    declaration = profile.declaration
    if declaration and (declaration.success or declaration.failure or declaration.pending):
        value = decode(result)
        inferred = read_value(value, profile)
        if declared := _declared(declaration, value, inferred):
            return declared
    elif not profile.writes and isinstance(result, str) and len(result) > _LONGEST_DECODED_LOOKUP:
        head = result[:1000].lstrip()
        inferred = read_head(head, profile) if head[:1] in '{["' else read_value(head, profile)
    else:
        inferred = read_value(decode(result), profile)
    if profile.plumbing and inferred.empty and inferred.outcome != "failed":
        return SUCCEEDED
    return UNKNOWN if status == "unknown" and inferred.outcome == "succeeded" else inferred


def _declared(declaration: ToolDeclaration, value: Any, inferred: Verdict) -> Verdict | None:
    """Failure is tried first, then pending, then success. None leaves the result to inference."""
    failure = inferred if inferred.outcome == "failed" else None
    if declaration.failure and holds(declaration.failure, value):
        return failure or ERROR
    if declaration.pending and holds(declaration.pending, value):
        return PENDING
    if not declaration.success:
        return None
    succeeded = holds(declaration.success, value)
    if succeeded:
        return inferred if inferred.outcome == "succeeded" else SUCCEEDED
    if failure or inferred is PENDING:
        return inferred
    # With both conditions declared, a result that meets neither is one that the operator did not foresee.
    return UNKNOWN if succeeded is None or declaration.failure or value in ("", None) else REFUSED


def _summary(result: Any) -> str:
    if result is None:
        return ""
    text = result if isinstance(result, str) else _preview(result)
    if text.startswith("Traceback"):
        text = text[-2 * LONGEST_SUMMARY :].rstrip().rpartition("\n")[2]
    line = " ".join(text[: 2 * LONGEST_SUMMARY].split())
    if not line.isprintable():
        line = _UNPRINTABLE.sub("\ufffd", line)
    is_cut = len(line) > LONGEST_SUMMARY or len(text) > 2 * LONGEST_SUMMARY
    return f"{line[: LONGEST_SUMMARY - 1]}…" if is_cut else line


def _preview(value: Any) -> str:
    """The start of a value as JSON, at a cost that does not depend on its size."""
    pieces: list[str] = []
    _write(value, pieces, LONGEST_SUMMARY + 1)
    return "".join(pieces)


def _write(value: Any, pieces: list[str], room: int) -> int:
    if not isinstance(value, dict | list):
        if isinstance(value, str):
            pieces.append(f'"{value[:room]}"')
        else:
            pieces.append(msgspec.json.encode(value, enc_hook=repr).decode())
        return room - len(pieces[-1])
    is_object = isinstance(value, dict)
    pieces.append("{" if is_object else "[")
    room -= 2
    for index, item in enumerate(value):
        if room <= 0:
            break
        pieces.append((", " if index else "") + (f'"{str(item)[:room]}": ' if is_object else ""))
        room = _write(value[item] if is_object else item, pieces, max(room - len(pieces[-1]), 0))
    pieces.append("}" if is_object else "]")
    return room
