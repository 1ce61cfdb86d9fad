import asyncio
import base64
import hmac
import threading

import pytest

from tests.support.receiver import Receiver
from tests.support.toolbox import NUMBER, SECRET

ORDERED = "Your order has been placed."
SCHEMA = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}


@pytest.fixture
def shop(begin, operator):
    def begun(secret=SECRET, **fields):
        tool = {"name": "place_order", "description": "Order.", "url": operator.url, "parameters": SCHEMA}
        return begin(http=[tool | fields], signing_secret=secret)

    return begun


async def test_a_call_is_signed_and_its_reply_is_the_result(shop, operator):
    operator.answer = lambda request: (200, {"ok": True, "order_id": "A17"})
    call = await shop()
    assert (await call.run("place_order", '{"count": 2}')).result == {"ok": True, "order_id": "A17"}
    assert call.findings(ORDERED) == []
    (request,) = operator.requests
    signed = "{webhook-id}.{webhook-timestamp}.".format_map(request.headers).encode() + request.body
    digest = hmac.digest(base64.b64decode(SECRET[6:]), signed, "sha256")
    assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    data = request.json["data"]
    assert (data["arguments"], data["caller_number"], data["call_id"]) == (
        {"count": 2},
        NUMBER,
        str(call.ref.id),
    )


async def test_bad_arguments_and_a_missing_secret_send_nothing(shop, operator):
    call = await shop()
    for arguments in ({"count": "two"}, {}, "[1]", '{"count":', "[" * 9000, {"count": 1, "x": "y" * 20_000}):
        assert "invalid arguments" in (await call.run("place_order", arguments)).result["error"]
    assert call.findings(ORDERED) == ["tool_failed"]
    assert (await call.run("drop_tables")).status == "error"
    assert "signing_secret" in (await (await shop(None)).run("place_order", count=1)).result["error"]
    assert operator.requests == []


async def test_each_kind_of_reply_is_read_rightly(shop, operator):
    for reply, findings, in_doubt in [
        ((204, b""), [], False),
        ((200, b"Order placed."), [], False),
        ((200, {"ok": False, "error": "out of stock"}), ["tool_failed"], False),
        ((202, b""), ["tool_pending"], False),
        ((409, {"ok": True}), ["tool_failed"], False),
        ((500, b"\xff\x00<html>"), ["tool_failed"], False),
        ((307, b"", {"Location": operator.url}), ["tool_failed"], False),
        ((502, b""), ["tool_failed"], True),
        ((504, b""), ["tool_failed"], True),
        ((200, b"x" * 40_000), ["tool_failed"], True),
    ]:
        operator.requests.clear()
        operator.answer = lambda request, reply=reply: reply
        call = await shop()
        await call.run("place_order", count=1)
        read = (call.findings(ORDERED), call.evidence.may_have_happened, len(operator.requests))
        assert read == (findings, in_doubt, 1), reply[0]


async def test_the_operators_own_condition_decides(shop, operator):
    operator.answer = lambda request: (200, {"code": 7})
    call = await shop(success="code == `0`")
    await call.run("place_order", count=1)
    assert call.findings(ORDERED) == ["tool_failed"]


@pytest.mark.parametrize(("name", "sent"), [("place_order", 1), ("get_stock", 2)])
async def test_a_write_that_timed_out_is_never_sent_again(shop, operator, name, sent):
    released = threading.Event()
    operator.answer = lambda request: (released.wait(10), (200, {}))[1]
    call = await shop(name=name, timeout_seconds=0.3)
    for _ in range(2):
        await call.run(name, count=1)
        assert call.evidence.cause == "timed_out"
    released.set()
    assert len(operator.wait_for(sent)) == sent


async def test_a_write_whose_wait_was_cancelled_is_not_sent_again(shop, operator):
    released = threading.Event()
    operator.answer = lambda request: (released.wait(10), (200, {}))[1]
    call = await shop()
    waiting = asyncio.create_task(call.run("place_order", count=1))
    await asyncio.to_thread(operator.wait_for, 1)
    waiting.cancel()
    released.set()
    assert (await call.run("place_order", count=1)).in_doubt
    assert len(operator.requests) == 1


async def test_a_server_that_is_down_is_a_plain_failure(shop):
    with Receiver() as stopped:
        call = await shop(url=stopped.url)
    await call.run("place_order", count=1)
    assert (call.evidence.outcome, call.evidence.may_have_happened) == ("failed", False)


async def test_the_guard_applies(shop, operator):
    call = await shop(url=operator.url.replace("127.0.0.1", "localhost"))
    assert "not sent" in (await call.run("place_order", count=1)).result["error"]
    assert operator.requests == []
