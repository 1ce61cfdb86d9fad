from functools import partial

import pytest

from tests.support.chats import Proxied


@pytest.fixture
def proxied(server, model):
    return partial(Proxied, server, model)
