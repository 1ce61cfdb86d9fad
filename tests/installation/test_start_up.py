"""What keeps `sidecar --help` quick. benchmarks/start_up.py times it."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions

from tests.support.server import SIDECAR, environment

TYPER = {"typer", "annotated_doc", "shellingham"}
RICH = {"rich", "attr", "markdown_it", "linkify_it", "mdurl", "pygments"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    return set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))


def test_help_imports_no_library_but_those_that_draw_it():
    imported = imported_by(SIDECAR, "--help") - imported_by("-c", "")

    assert "typer" in imported
    assert (imported & packages_distributions().keys()) - TYPER - RICH <= {"sidecar_oracle", "control_plane"}
    assert not imported & {"console", "reducer", "adapters", "inference"}
