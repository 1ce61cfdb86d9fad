import pytest

from tests.support.cluster import Cluster


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def cluster(started):
    """Whole again, whatever the last test did to it."""
    started.restore()
    return started
