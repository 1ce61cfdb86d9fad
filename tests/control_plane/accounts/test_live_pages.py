from contextlib import ExitStack, closing

import pytest

from console.frame.live import MOST_STREAMS
from tests.support.console import Visitor
from tests.support.server import new_account
from tests.support.waiting import eventually

PAGE = "/console/quality/test-runs/live"
# A client holds at most a hundred connections.
PAGES_A_VISITOR = 50


def answer_to(account):
    with (
        closing(Visitor(account.url, account.key)) as visitor,
        visitor.stream("GET", PAGE, headers={"Accept": "text/event-stream"}) as page,
    ):
        return page.status_code, page.headers.get("retry-after")


@pytest.mark.slow
def test_an_account_has_only_so_many_live_pages_and_takes_none_from_another(account, server):
    with ExitStack() as opened:
        watched = []
        for count in range(MOST_STREAMS):
            if count % PAGES_A_VISITOR == 0:
                visitor = opened.enter_context(closing(Visitor(account.url, account.key)))
            watched.append(opened.enter_context(visitor.stream("GET", PAGE)).iter_lines())
            assert any(line.startswith("data:") for line in watched[-1])
        assert (answer_to(account), answer_to(new_account(server))) == ((429, "5"), (200, None))
    eventually(lambda: answer_to(account) == (200, None))
