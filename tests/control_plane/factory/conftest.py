from functools import partial

import pytest

from tests.support.factory import factory_agent


@pytest.fixture
def make(server, model):
    return partial(factory_agent, server, model)
