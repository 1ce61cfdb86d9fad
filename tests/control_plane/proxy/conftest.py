from functools import partial

import pytest

from tests.support.chats import Proxied
from tests.support.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture
def proxied(server, model):
    return partial(Proxied, server, model)
