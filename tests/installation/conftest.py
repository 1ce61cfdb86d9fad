from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.installing import Workshop


@pytest.fixture(scope="session")
def workshop():
    """Not under pytest's own folder, which only its owner can enter."""
    with TemporaryDirectory(prefix="sidecar-installs-") as folder:
        yield Workshop(Path(folder))
