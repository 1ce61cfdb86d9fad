import pytest

from sidecar_oracle.private.servers import private_postgres


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    """A server's URL. Each test makes a database of its own there."""
    with private_postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running.url
