import subprocess

import pytest

from tests.support.model_server import ModelServer
from tests.support.server import SIDECAR, environment

pytestmark = pytest.mark.slow


def test_a_template_is_applied_once_and_then_talks(server, tmp_path):
    file = tmp_path / "desk.yaml"
    template = server.run("agents", "template", "sales", "--name", "Kite Shop").stdout

    def apply(base_url):
        file.write_text(f"upstream:\n  base_url: {base_url}\n{template}")
        done = server.run("agents", "apply", file)
        return done.stdout + done.stderr

    with ModelServer("Kites, \x1b[2Jmostly.") as model:
        assert apply("http://model.example").startswith(f"{file}:2: upstream.base_url: ")
        assert apply(f"{model.url}/old").startswith("Kite Shop: created, version 1")
        assert apply(model.url).startswith("Kite Shop: updated, version 2")
        assert apply(model.url).startswith("Kite Shop: unchanged, version 2")
        talk = subprocess.run(
            [SIDECAR, "chat", "Kite Shop", "--var", "name=Ada"],
            input="What do you sell?\n\n",
            env=environment(**server.settings),
            capture_output=True,
            text=True,
            check=True,
        )

    greeting, *rest = talk.stdout.splitlines()
    assert "Hello Ada, I'm calling from Kite Shop." in greeting
    assert rest == ["you> What do you sell?", "agent> Kites, [2Jmostly."]
    assert server.run("agents", "list").stdout.count("Kite Shop") == 1


def test_what_is_missing_is_named(server):
    server.agent("factory", name="Mute")
    assert "SIDECAR_TALKER_MODEL" in server.run("chat", "Mute").stderr
    assert "No agent has the id or name" in server.run("chat", "Nobody").stderr
    assert "SIDECAR_API_KEY" in server.run("chat", "Mute", api_key=None).stderr
