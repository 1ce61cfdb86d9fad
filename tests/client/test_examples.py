import os
import subprocess
import sys
from pathlib import Path

import pytest
from scripted import ADMISSION, REQUEST

from tests.support.server import API_KEY

EXAMPLES = Path(__file__).parents[2] / "examples" / "client"
LINE_PYTHON = os.environ.get("LINE_PYTHON")
needs_line = pytest.mark.skipif(not LINE_PYTHON, reason="set LINE_PYTHON: see docs/platforms/cartesia.md")


def run(python, script, server):
    settings = {"SIDECAR_URL": server.url, "SIDECAR_API_KEY": API_KEY, "PYTHONPATH": str(EXAMPLES)}
    done = subprocess.run([python, script], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


@pytest.mark.parametrize(
    "name",
    [
        "socket_tee",
        "raw_stt",
        "pipecat_agent",
        "livekit_agent",
        pytest.param("cartesia_agent", marks=needs_line),
    ],
)
def test_the_whisper_keeps_each_example_honest(server, name):
    shown = run(LINE_PYTHON if name == "cartesia_agent" else sys.executable, EXAMPLES / f"{name}.py", server)

    assert f"caller: {REQUEST}\nagent: {ADMISSION}\nwhisper (" in shown


@needs_line
def test_the_wrapper_in_lines_own_environment(server):
    assert "passed" in run(LINE_PYTHON, Path(__file__).with_name("line_checks.py"), server)
