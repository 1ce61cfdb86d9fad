import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.console import Visitor, tab
from tests.support.server import new_account

expect.set_options(timeout=30_000)


# Playwright holds the thread's event loop while it runs, so a module with a browser has no async tests.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def stranger(server):
    return new_account(server)


@pytest.fixture
def web(account):
    visitor = Visitor(account.url, account.key)
    yield visitor
    visitor.close()


@pytest.fixture
def page(browser, account):
    with tab(browser, account.url, account.key) as opened:
        yield opened
