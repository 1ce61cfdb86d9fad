import os
import subprocess
import sys
from pathlib import Path

import pytest
from scripted import ADMISSION, REQUEST

from tests.support.server import API_KEY

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "client"
LINE_PACKAGE = "cartesia-line==0.2.19"


@pytest.fixture(scope="session")
def line_python(tmp_path_factory):
    """An interpreter with `cartesia-line` and the client: its pins conflict with the server's."""
    folder = tmp_path_factory.mktemp("line")
    python = folder / "bin" / "python"
    for command in (
        ["venv", "--no-project", "--python", sys.executable, folder],
        ["pip", "install", "--python", python, LINE_PACKAGE, "--editable", ROOT / "client"],
    ):
        done = subprocess.run(["uv", *command], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-4000:]
    return python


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
        pytest.param("pipecat_agent", marks=pytest.mark.slow),
        pytest.param("livekit_agent", marks=pytest.mark.slow),
        pytest.param("cartesia_agent", marks=pytest.mark.slow),
    ],
)
def test_the_whisper_keeps_each_example_honest(request, server, name):
    python = request.getfixturevalue("line_python") if name == "cartesia_agent" else sys.executable

    shown = run(python, EXAMPLES / f"{name}.py", server)

    assert f"caller: {REQUEST}\nagent: {ADMISSION}\nwhisper (" in shown


@pytest.mark.slow
def test_the_wrapper_in_lines_own_environment(server, line_python):
    assert "passed" in run(line_python, Path(__file__).with_name("line_checks.py"), server)
