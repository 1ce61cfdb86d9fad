import pytest
from hypothesis import HealthCheck, settings

from tests.support.receiver import Receiver
from tests.support.server import Server, new_account

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `sidecar serve` for the whole run. Tests keep apart by making their own agents."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def account(server):
    return new_account(server)


@pytest.fixture
def vendor():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def operator():
    with Receiver() as receiver:
        yield receiver
