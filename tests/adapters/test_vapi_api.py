from datetime import UTC, datetime

import pytest
from vapi import Vapi

from adapters.base import Malformed
from adapters.vapi.api import PAGE_SIZE, VapiApi
from tests.support.exchanges import converse

API = VapiApi()
SINCE = datetime(2026, 9, 1, tzinfo=UTC)


def call(number, second, status="ended"):
    created = f"2026-09-02T10:{second // 60:02}:{second % 60:02}.000Z"
    return {"id": f"c{number}", "orgId": "o", "createdAt": created, "updatedAt": created, "status": status}


def list_all(calls):
    def answer(request):
        matching = [each for each in calls if each["createdAt"] <= request.query.get("createdAtLe", "9")]
        return sorted(matching, key=lambda each: each["createdAt"], reverse=True)[
            : int(request.query["limit"])
        ]

    found, page = [], None
    while True:
        _, listing = converse(API.past_calls(SINCE.timestamp(), page), answer)
        found += listing.call_ids
        if (page := listing.next_page) is None:
            return found


@pytest.mark.parametrize("calls_a_moment", [1, 7, 3 * PAGE_SIZE])
@pytest.mark.parametrize("count", [0, PAGE_SIZE, 4 * PAGE_SIZE + 3])
def test_each_call_is_listed_once(count, calls_a_moment):
    calls = [call(number, number // calls_a_moment) for number in range(count)]
    assert sorted(list_all(calls)) == sorted(each["id"] for each in calls)


def test_live_calls_are_passed_over():
    calls = [call(0, 0), *(call(number, number, "in-progress") for number in range(1, 2 * PAGE_SIZE))]
    assert list_all(calls) == ["c0"]


def test_a_reply_that_is_no_list_is_refused():
    with pytest.raises(Malformed):
        converse(API.past_calls(0, None), lambda request: {"message": "hello"})


@pytest.mark.slow
def test_requests_are_those_of_the_sdk(vendor):
    vendor.answer = lambda request: (200, [] if request.path == "/call" else call(1, 1))
    sdk = Vapi(token="key", base_url=vendor.url)
    sdk.calls.list(limit=PAGE_SIZE, created_at_ge=SINCE, created_at_le=datetime(2026, 9, 2, tzinfo=UTC))
    sdk.calls.get("c1")
    listing, _ = converse(API.past_calls(SINCE.timestamp(), ("2026-09-02T00:00:00Z", [])), lambda request: [])
    one, _ = converse(API.past_call("c1"), lambda request: {})

    for ours, theirs in zip(listing + one, vendor.requests, strict=True):
        query = {name: [value] for name, value in ours.query.items()}
        assert (ours.method, ours.path, query) == (theirs.method, theirs.path, theirs.query)
        assert API.headers("key") == {"Authorization": theirs.headers["authorization"]}
