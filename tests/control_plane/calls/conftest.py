import pytest

from tests.support.console import new_account


@pytest.fixture
def account(server):
    return new_account(server)
