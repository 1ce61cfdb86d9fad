"""Someone who follows a page: a shell in a folder of their own, beside a real server."""

import ast
import inspect
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.manual.pages import ROOT, example
from tests.support.server import environment
from tests.support.waiting import eventually

# `uv run` is this environment, and an HTTP error fails the block.
_PRELUDE = """
set -eo pipefail
uv() { [ "$1" = run ]; shift; if [ "$1" = --group ]; then shift 2; fi; "$@"; }
curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }
"""
_API_FUNCTION = example("api.md", "api() {")


class Reader:
    """`variables` are those that the pages take as set, such as `AGENT`."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.variables = environment(**server.settings, url=server.url, public_url=server.url)
        self.variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        (folder / "examples").symlink_to(ROOT / "examples")

    def without_a_server(self):
        """As on a new machine. Models and vendors still lead to loopback."""
        for name in ("URL", "PUBLIC_URL", "API_KEY"):
            del self.variables[f"SIDECAR_{name}"]
        self.variables["SIDECAR_DATA_DIR"] = str(self.folder / "data")

    def save(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def run(self, script, replacements=None, *, status=0, typed="", **variables):
        """Runs a block, or some text, in bash. Gives all that it printed."""
        done = subprocess.run(
            self._command(script, replacements),
            cwd=self.folder,
            env=self.variables | variables,
            input=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    @contextmanager
    def serving(self, script, replacements=None):
        """Runs a block that ends in `sidecar serve`, on a free port. Gives its address and output."""
        log = self.folder / "serve.log"
        command = self._command(script, {"sidecar serve": "sidecar serve --port 0", **(replacements or {})})
        with log.open("w") as output:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.variables, stdout=output, stderr=output, process_group=0
            )

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"listening on (http://[\d.:]+)", log.read_text())

        try:
            yield eventually(address, 150)[1], log.read_text()
        finally:
            os.killpg(process.pid, signal.SIGINT)
            process.wait(60)

    def _command(self, script, replacements):
        text = script if isinstance(script, str) else script.replacing(replacements or {})
        hosts = set(re.findall(r"\w://([\w.-]+(?::8700\b)?)", text))
        assert hosts <= {"127.0.0.1"}, f"point these at a stand-in: {hosts}"
        api = next(line for line in _API_FUNCTION.text.splitlines() if line.startswith("api()"))
        return ["bash", "-c", f"{_PRELUDE}{api}\n{text}"]


def key_in(printed):
    return re.search(r"sco_[\w-]{20,}", printed)[0]


async def execute(source, names):
    """Runs a block of Python, which may await, among the names that it takes as given."""
    code = compile(source, "<the manual>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(running := eval(code, names)):
        await running
    return names
