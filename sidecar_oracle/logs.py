"""The server's own log, on standard error. It holds no token, secret or speech."""

import inspect
import json
import logging
import re
import sys
import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from celery.signals import setup_logging

from control_plane.observability import context, metrics, traces
from control_plane.observability.discretion import (
    WITHHELD,
    Plain,
    described,
    is_constant,
    place_of,
    shown,
    stack_of,
)
from control_plane.observability.settings import LogFormat

logger = logging.getLogger(__name__)

OUR_PACKAGES = (
    "inference",
    "memory",
    "oracle",
    "grading",
    "optimizer",
    "agent_factory",
    "control_plane",
    "console",
    "sidecar_oracle",
)
# It starts and stops servers, and never sees a call.
_TRUSTED = "sidecar_oracle.private."
_PLACEHOLDER = re.compile(r"(?:(?<!phone )\b(call|agent|account) )?%[^%a-z]*[a-z]")
# asyncio goes on to show a task's or a callback's arguments and result.
_OPENING_WORDS = re.compile(r"[A-Za-z_. ]*")


def configure_logging(level: str, form: LogFormat = "auto") -> None:
    is_text = form == "text" or (form == "auto" and sys.stderr.isatty())
    handler = _Counted()
    handler.setFormatter(TextLines() if is_text else JsonLines())
    # Below WARNING, libraries log each request and query.
    logging.basicConfig(level="ERROR" if level == "ERROR" else "WARNING", handlers=[handler], force=True)
    for name in OUR_PACKAGES:
        logging.getLogger(name).setLevel(level)
    # It warns of every connection that an outage breaks. We report the outage once.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    # It warns of a wake-up that arrives as its worker stops, and puts it back.
    logging.getLogger("kombu.transport.virtual.base").setLevel(logging.ERROR)
    setup_logging.connect(_keep_celery_from_adding_handlers)
    sys.excepthook = lambda _, error, __: log_uncaught(error)
    threading.excepthook = lambda failed: log_uncaught(failed.exc_value)
    sys.unraisablehook = lambda failed: log_uncaught(failed.exc_value)
    warnings.showwarning = _log_warning


def log_uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit | KeyboardInterrupt):
        logger.error("an error was not caught", exc_info=error)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        ids = [f"{name}={fields[name]}" for name in ("call_id", "trace_id") if name in fields]
        line = " ".join(["{time} {level} {logger}: {message}".format_map(fields), *ids])
        return f"{line}\n{fields['stack']}" if "stack" in fields else line


class _Counted(logging.StreamHandler):  # type: ignore[type-arg]
    def emit(self, record: logging.LogRecord) -> None:
        metrics.LOG_LINES.labels(record.levelname).inc()
        super().emit(record)

    def handleError(self, record: logging.LogRecord) -> None:
        """The usual report would print the record's arguments."""


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    error = record.exc_info[1] if record.exc_info else None
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(record).strip(),
        "pid": record.process,
        **_ids(record, error),
    }
    if error is not None:
        fields |= {"error": type(error).__name__, "stack": stack_of(error)}
    return fields


def _ids(record: logging.LogRecord, error: BaseException | None) -> dict[str, str]:
    ids = context.ids() | traces.ids()
    arguments = record.args if isinstance(record.args, tuple) else ()
    for each in (*arguments, error):
        ids |= context.tagged(each)
    # A line that says "call %s" is about that call, whatever its task last touched.
    for name, value in zip(_PLACEHOLDER.findall(str(record.msg)), arguments, strict=False):
        if name and isinstance(value, UUID) and ids.setdefault(f"{name}_id", str(value)) != str(value):
            ids = traces.ids() | {f"{name}_id": str(value)}
    return ids


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith(_TRUSTED):
        return record.getMessage()
    if isinstance(record.msg, BaseException):
        return described(record.msg)
    if not _has_constant_message(record):
        opening = _OPENING_WORDS.match(str(record.msg)) if record.name == "asyncio" else None
        return opening[0] if opening else f"{WITHHELD} at {place_of(record.pathname, record.lineno)}"
    is_ours, template = record.name.partition(".")[0] in OUR_PACKAGES, str(record.msg)
    with suppress(TypeError, ValueError, KeyError):
        if isinstance(record.args, Mapping):
            return template % {name: shown(value, is_ours=is_ours) for name, value in record.args.items()}
        if record.args:
            return template % tuple(shown(value, is_ours=is_ours) for value in record.args)
    return template


def _has_constant_message(record: logging.LogRecord) -> bool:
    """A record is formatted while the code that made it is still on the stack."""
    frame = inspect.currentframe()
    while frame and (frame.f_code.co_filename, frame.f_lineno) != (record.pathname, record.lineno):
        frame = frame.f_back
    return frame is not None and isinstance(record.msg, str) and is_constant(record.msg, frame)


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    logger.warning("%s at %s", category.__name__, Plain(place_of(filename, lineno)))


def _keep_celery_from_adding_handlers(**_: Any) -> None:
    pass
