import os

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


def pytest_xdist_auto_num_workers(config):
    """One more than the cores, since tests wait for servers. Files that are named run in this process."""
    if config.args_source == pytest.Config.ArgsSource.ARGS:
        return 0
    return min((os.cpu_count() or 1) + 1, 6)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `sidecar serve` for each process of the run. Tests keep apart by making their own agents."""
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
