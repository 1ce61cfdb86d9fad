import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.server import API_KEY

EXAMPLES = Path(__file__).parents[3] / "examples" / "proxy"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai_agents", "pipecat_memory", "livekit_memory"])
def test_each_framework_gets_memory_through_the_proxy(server, model, name):
    if name == "livekit_memory" and find_spec("livekit.plugins.openai") is None:
        pytest.skip("livekit-plugins-openai is not installed")
    model.answer = lambda request: "Penicillin." if "penicillin" in request.prompt else "I don't know."
    settings = {"SIDECAR_URL": server.url, "SIDECAR_API_KEY": API_KEY}
    settings |= {"UPSTREAM_BASE_URL": model.url, "UPSTREAM_MODEL": "scripted"}

    command = [sys.executable, EXAMPLES / f"{name}.py"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=150)

    assert (done.returncode, done.stdout) == (0, "Penicillin.\n"), done.stderr[-4000:]
    [request] = model.requests
    assert "dental clinic" in request.messages[0]["content"] and len(request.messages) < 15
