"""What may be written to the log. Text is withheld unless it is known to hold no input.

A library's error may quote whatever it was given: a URL with its token, a row, a caller's words. So a
message is kept only if it stands as a constant in the source that used it, or if its type is listed here.
"""

import os
import re
import traceback
from pathlib import Path, PurePath
from types import FrameType
from typing import Final
from uuid import UUID

from adapters.base import Unauthentic
from control_plane.limits import TooLarge
from control_plane.outbound import OutboundError
from control_plane.proxy.upstream import UpstreamError
from control_plane.storage.database import Unavailable
from inference.embeddings import EncoderUnavailable

WITHHELD: Final = "[withheld]"

_QUOTE_NOTHING = (
    Unavailable,
    OutboundError,
    UpstreamError,
    TooLarge,
    Unauthentic,
    EncoderUnavailable,
    ImportError,
    NameError,
)
# A name from the source, or a UUID. Keys, numbers, addresses and sentences do not fit.
_A_NAME = re.compile(r"[A-Za-z_<>]{1,31}(\.[A-Za-z_<>]{1,31}){0,5}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_A_CODE = re.compile(r"\w{1,16}")
_MOST_LINKED = 8


class Plain(str):
    """Text for the log that its writer knows to hold nothing of a call, and no secret."""


def is_constant(text: str, frame: FrameType) -> bool:
    return text in frame.f_code.co_consts or any(text is value for value in list(frame.f_globals.values()))


def shown(value: object, *, is_ours: bool) -> object:
    """An argument of a log line."""
    match value:
        case BaseException():
            return described(value)
        case None | int() | float() | UUID() | Plain():
            return value
        case str() if is_ours and _A_NAME.fullmatch(value):
            return value
        case PurePath() if is_ours:
            return value
    return WITHHELD


def described(error: BaseException) -> str:
    """Its message if that is safe. Otherwise its type, its codes and where it was raised."""
    if message := _safe_message(error):
        return message
    frames = list(traceback.walk_tb(error.__traceback__))
    place = [f"at {place_of(frame.f_code.co_filename, line)}" for frame, line in frames[-1:]]
    return " ".join([type(error).__name__, *_codes(error), *place])


def place_of(file: str, line: int) -> str:
    return f"{'/'.join(Path(file).parts[-2:])}:{line}"


def stack_of(error: BaseException) -> str:
    """As Python prints it, with its causes and a group's members, but for the messages."""
    linked = [error]
    for each in linked:
        cause = each.__cause__ or (None if each.__suppress_context__ else each.__context__)
        for other in (cause, *(each.exceptions if isinstance(each, BaseExceptionGroup) else ())):
            if other is not None and len(linked) < _MOST_LINKED and not any(other is seen for seen in linked):
                linked.append(other)
    return "\n\nWhich led to:\n\n".join(map(_one_stack, reversed(linked)))


def _one_stack(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    said = _safe_message(error) or " ".join([*_codes(error), *([WITHHELD] if error.args else [])])
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}: {said}".removesuffix(": ")


def _safe_message(error: BaseException) -> str | None:
    if isinstance(error, _QUOTE_NOTHING):
        return str(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    match error.args:
        case (str(text),) if frames and is_constant(text, frames[-1][0]):
            return text
    return None


def _codes(error: BaseException) -> list[str]:
    codes = [
        f"({label}{value})"
        for name, label in (
            ("kind", ""),
            ("status", "HTTP "),
            ("status_code", "HTTP "),
            ("sqlstate", "SQLSTATE "),
        )
        if (value := getattr(error, name, None)) is not None and _A_CODE.fullmatch(str(value))
    ]
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        codes.append(f"({os.strerror(error.errno)})")
    return codes
