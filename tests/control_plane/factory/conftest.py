from functools import partial

import pytest

from tests.support.factory import factory_agent
from tests.support.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture
def make(server, model):
    return partial(factory_agent, server, model)
