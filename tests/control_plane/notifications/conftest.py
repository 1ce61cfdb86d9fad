from uuid import uuid4

import pytest

from tests.support.webhooks import Account


@pytest.fixture(scope="session")
def webhook_api(server):
    return server.client(server.run("keys", "create", "--account", f"webhooks {uuid4()}").stdout.strip())


@pytest.fixture
def account(server, webhook_api):
    with Account(server, webhook_api) as own:
        yield own
