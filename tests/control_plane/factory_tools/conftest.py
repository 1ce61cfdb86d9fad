from functools import partial

import pytest

from tests.support.second_node import second_node
from tests.support.toolbox import DIARY, ToolCall


@pytest.fixture
def agent(server):
    return server.agent()


@pytest.fixture
async def node(server):
    async with second_node(server) as opened:
        yield opened


@pytest.fixture
def begin(node, agent):
    return partial(ToolCall.begin, node, agent, appointments=DIARY)
