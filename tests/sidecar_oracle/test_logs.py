import ast
import asyncio
import io
import json
import logging
import subprocess
import sys
from contextvars import copy_context
from pathlib import Path
from uuid import uuid4

import pytest
from pydantic import TypeAdapter

from control_plane.log.ref import CallRef
from control_plane.observability import context
from control_plane.observability.discretion import Plain
from control_plane.outbound import NotSent
from inference.models import ModelFailure
from sidecar_oracle.logs import OUR_PACKAGES, JsonLines, TextLines

ROOT = Path(__file__).parents[2]
# Put together at run time, as input is.
SECRET = " ".join(["my", "xyzzy", "rash"])
CALL = CallRef.of(uuid4(), uuid4(), SECRET)


class Log(logging.Logger):
    def __init__(self, name="control_plane.test", formatter=JsonLines):
        super().__init__(name)
        self.output = logging.StreamHandler(io.StringIO())
        self.output.setFormatter(formatter())
        self.addHandler(self.output)

    @property
    def text(self):
        text = self.output.stream.getvalue()
        assert "xyzzy" not in text
        return text

    @property
    def last(self):
        return json.loads(self.text.splitlines()[-1])


def raised(action):
    with pytest.raises(Exception) as caught:
        action()
    return caught.value


def test_a_line_has_the_ids_of_the_call_in_hand():
    log, other = Log(), uuid4()

    def work():
        context.about(CALL)
        log.warning("%s took %.1f s", "grade", 1.25)
        assert log.last["message"] == "grade took 1.2 s" and log.last["level"] == "WARNING"
        assert [log.last[name] for name in ("call_id", "account_id", "agent_id")] == [*map(str, CALL[:3])]
        log.warning("%s failed in call %s", "speech", other)
        assert log.last["call_id"] == str(other) and "agent_id" not in log.last

    copy_context().run(work)


@pytest.mark.parametrize("formatter", [JsonLines, TextLines])
def test_an_error_that_may_quote_its_input_keeps_its_type_and_place(formatter):
    def wrapped():
        try:
            TypeAdapter(int).validate_python(SECRET)
        except ValueError as error:
            error.add_note(SECRET)
            raise ExceptionGroup(SECRET, [KeyError(SECRET), OSError(2, SECRET, SECRET)]) from error

    log = Log(formatter=formatter)
    log.error("it failed", exc_info=raised(wrapped))
    for kept in ("ValidationError", "KeyError: [withheld]", "No such file or directory", "in wrapped"):
        assert kept in log.text


def test_an_error_that_cannot_quote_its_input_keeps_its_message():
    def constant():
        raise ValueError("the row has no id")

    log = Log()
    log.warning("%s; %s; %s", raised(constant), NotSent("could not connect"), ModelFailure("timeout", SECRET))
    assert log.last["message"] == "the row has no id; could not connect; ModelFailure (timeout)"


@pytest.mark.parametrize(
    "value", [SECRET, "sco_xyzzy0123", "+12025550147", {"a": SECRET}, [SECRET], b"xyzzy"]
)
def test_only_names_ids_and_numbers_are_filled_in(value):
    log = Log()
    log.warning("got %s and %s", value, Plain("known words"))
    assert log.last["message"] == "got [withheld] and known words"


def test_a_message_that_was_put_together_is_withheld():
    log = Log("httpx")
    log.warning(f"GET /{SECRET}")
    assert log.last["message"].startswith("[withheld] at sidecar_oracle/test_logs.py:")
    log.warning("GET %(path)s gave %(status)d", {"path": "xyzzy", "status": 500})
    assert log.last["message"] == "GET [withheld] gave 500"
    log.warning("%d too few", SECRET, SECRET)
    assert log.last["message"] == "%d too few"


async def test_asyncio_does_not_show_a_callbacks_arguments(monkeypatch):
    monkeypatch.setattr(asyncio.base_events, "logger", log := Log("asyncio"))
    asyncio.get_running_loop().call_soon(int, SECRET)
    await asyncio.sleep(0)
    assert (log.last["message"], log.last["error"]) == ("Exception in callback int", "ValueError")


@pytest.mark.slow
def test_warnings_and_uncaught_errors_are_json_too():
    program = (
        "import sys, threading, warnings; from sidecar_oracle.logs import configure_logging\n"
        "configure_logging('INFO'); warnings.warn(sys.argv[1])\n"
        "thread = threading.Thread(target=int, args=sys.argv[1:]); thread.start(); thread.join()\n"
        "type('Dying', (), {'__del__': lambda _: float(sys.argv[1])})()\n"
        "{}[sys.argv[1]]"
    )
    done = subprocess.run([sys.executable, "-c", program, SECRET], capture_output=True, text=True)
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert [line.get("error") for line in lines] == [None, "ValueError", "ValueError", "KeyError"]
    assert done.returncode == 1 and "xyzzy" not in done.stderr


def test_no_line_of_ours_is_written_so_that_it_would_be_withheld():
    def is_put_together(call):
        return not isinstance(call.args[0], ast.Constant) or any(
            isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Name) and node.id in ("str", "repr"))
            for argument in call.args
            for node in ast.walk(argument)
        )

    sources = {file: file.read_text() for package in OUR_PACKAGES for file in (ROOT / package).rglob("*.py")}
    calls = {
        f"{file}:{node.lineno}": node
        for file, source in sources.items()
        if "logger." in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and getattr(getattr(node.func, "value", None), "id", None) == "logger"
    }
    assert len(calls) > 40
    assert [place for place, call in calls.items() if is_put_together(call)] == []
