"""The blocks that no test runs, and why. `test_names.py` still checks their commands, flags and files."""

import ast
import subprocess

import pytest

from tests.manual.pages import example

CORPORA = "needs corpora that are not in the repository"
INSTALLS = "installs on the machine; tests/installation does the same in a clean environment"
UNRUN = {
    example("installing.md", "uv tool install"): INSTALLS,
    example("client.md", "pip install"): INSTALLS,
    example("performance.md", "ingest_load.py"): "is a benchmark of several minutes",
    example("CONTRIBUTING.md", ".ci/run"): "is the test run itself",
    example("CONTRIBUTING.md", "training.memory"): CORPORA,
    example("truth.md", "truth_accuracy.py CALLS"): CORPORA,
    example("widget.md", "--extra speech"): "changes the environment that the tests run in",
    example("platforms/cartesia.md", "supervise("): "Line needs its own environment, as in tests/client/",
    example("architecture.md", "fold"): "is a diagram",
}


@pytest.mark.parametrize(["unrun"], [[each] for each in UNRUN], ids=lambda each: each.words)
def test_it_is_well_formed(unrun):
    if unrun.block.info == "sh":
        subprocess.run(["bash", "-n"], input=unrun.text, text=True, check=True)
    elif unrun.block.info == "python":
        ast.parse(unrun.text)
    else:
        assert unrun.block.info == "text"
