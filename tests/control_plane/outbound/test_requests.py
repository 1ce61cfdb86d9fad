import asyncio
import gzip
import ssl
import traceback

import pytest
from aiohttp import web

from control_plane.outbound import NotSent, Outbound, Refused, Unanswered

HOST = "hooks.example.com"
URL = f"https://{HOST}/SECRET?key=SECRET"
PLAIN_URL = URL.replace("https", "http")
SOCKET_URL = URL.replace("https", "wss")


def answering(**response):
    async def handler(request):
        return web.Response(**response)

    return handler


async def hang(request):
    await asyncio.Event().wait()


async def echo(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        await socket.send_str(message.data)
    return socket


async def failure(kind, cause, pending):
    with pytest.raises(kind, match=cause) as caught:
        await pending
    assert "SECRET" not in "".join(traceback.format_exception(caught.value))


async def open_socket(guard, url=SOCKET_URL):
    async with guard.websocket(url, timeout=5) as socket:
        await socket.send_str("hello")
        return await socket.receive_str()


async def test_a_request_arrives_as_written_at_the_address_that_was_checked(internet):
    internet.handler = answering(status=418, body=b"tea", headers={"X-Kind": "pot"})
    headers = {"X-Secret": "s", "Host": "other.example", "Content-Length": "1"}
    url = f"https://{HOST}/a%2Fb/../c?sig=%7E%2b+"
    reply = await internet.guard().request("POST", url, headers=headers, body=b"body", timeout=5)

    assert (reply.status, reply.body, reply.headers["x-kind"]) == (418, b"tea", "pot")
    [(request, body)] = internet.requests
    assert (request.raw_path, request.host, body) == ("/a%2Fb/../c?sig=%7E%2b+", HOST, b"body")
    assert request.headers["X-Secret"] == "s"
    assert internet.dialled == [(internet.public, 443)]


async def test_an_exception_is_reached_over_plain_http_with_real_sockets(internet):
    await internet.serve(tls=False)
    guard = Outbound(f"127.0.0.1:{internet.port}")
    url = f"http://127.0.0.1:{internet.port}/"
    reply = await guard.request("GET", url, vendor_hosts=("vendor.example",), timeout=5)
    await guard.close()
    assert reply.body == b"ok"


@pytest.mark.parametrize("answer", [["10.1.2.3"], ["93.184.216.34", "10.1.2.3"], ["::ffff:10.1.2.3"]])
async def test_a_name_with_any_private_address_is_never_dialled(internet, answer):
    internet.dns[HOST] = answer
    guard = internet.guard()
    requests = (
        guard.request("GET", URL, timeout=5),
        guard.request("GET", URL, timeout=5),
        open_socket(guard),
    )
    await asyncio.gather(*(failure(Refused, "not public", request) for request in requests))
    assert internet.dialled == []


async def test_a_name_that_changes_its_answer_is_dialled_only_where_it_was_checked(internet):
    answers = iter([[internet.public]])

    async def fickle(host):
        return next(answers, ["10.1.2.3"])

    internet.handler = answering(headers={"Connection": "close"})
    guard = internet.guard(resolver=fickle)
    for _ in range(2):
        await guard.request("GET", URL, timeout=5)
    assert internet.dialled == [(internet.public, 443)] * 2


async def test_an_exception_for_one_port_lends_its_dns_answer_to_no_other(internet):
    internet.dns[HOST] = ["10.1.2.3"]
    guard = internet.guard(f"{HOST}:8443")
    await guard.request("GET", f"https://{HOST}:8443/", timeout=5)
    await failure(Refused, "not public", guard.request("GET", URL, timeout=5))
    assert internet.dialled == [("10.1.2.3", 8443)]


async def test_a_payloads_url_reaches_only_the_vendor(internet):
    guard, vendor = internet.guard(), ("vendor.example",)
    await failure(Refused, "provider's hosts", guard.request("GET", URL, vendor_hosts=vendor, timeout=5))
    assert internet.dialled == []
    assert (
        await guard.request("GET", "https://api.vendor.example/", vendor_hosts=vendor, timeout=5)
    ).status == 200


async def test_a_redirect_is_not_followed(internet):
    internet.handler = answering(status=307, headers={"Location": "https://api.vendor.example/"})
    guard = internet.guard()
    assert (await guard.request("POST", URL, timeout=5)).status == 307
    await failure(Refused, "redirect", open_socket(guard))
    assert [request.host for request, _ in internet.requests] == [HOST, HOST]


async def test_cookies_proxies_and_netrc_are_ignored_and_the_connection_is_kept(
    internet, monkeypatch, tmp_path
):
    (tmp_path / "netrc").write_text(f"machine {HOST} login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("https_proxy", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{internet.port}")
    internet.handler = answering(headers={"Set-Cookie": "account=1"})
    guard = internet.guard()
    for _ in range(2):
        await guard.request("GET", URL, timeout=5)
    assert not {"Cookie", "Authorization"} & set(internet.requests[1][0].headers)
    assert internet.dialled == [(internet.public, 443)]


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "gzip"}])
async def test_a_reply_is_limited_by_its_decoded_size(internet, headers):
    body = b"x" * 100_000
    internet.handler = answering(body=gzip.compress(body) if headers else body, headers=headers)
    guard = internet.guard()
    await failure(Unanswered, "larger than 99999", guard.request("GET", URL, timeout=5, max_bytes=99_999))
    reply = await guard.request("GET", URL, timeout=5, max_bytes=100_000)
    assert reply.body == body
    assert not {"Content-Encoding", "Content-Length"} & set(reply.headers)


async def test_a_header_cannot_carry_another(internet):
    request = internet.guard().request("GET", URL, headers={"A": "SECRET\r\nB: c"}, timeout=5)
    await failure(Refused, "does not allow", request)


async def test_failures_before_the_connection_are_safe_to_retry(internet):
    async def stuck(host):
        await asyncio.Event().wait()

    def get(guard, url=URL, timeout=5):
        return guard.request("GET", url, timeout=timeout)

    await failure(NotSent, "did not resolve", get(internet.guard(), URL.replace("hooks", "unknown")))
    await failure(NotSent, "timed out", get(internet.guard(resolver=stuck), timeout=0.05))
    await failure(NotSent, "no time was left", get(internet.guard(), timeout=0))
    await failure(NotSent, "bad TLS certificate", get(internet.guard(tls=ssl.create_default_context())))
    internet.dns["other.example.com"] = [internet.public]
    await failure(NotSent, "bad TLS certificate", get(internet.guard(), URL.replace("hooks", "other")))
    closed = internet.guard()
    await closed.close()
    await failure(NotSent, "shutting down", get(closed))
    internet.port = None
    await failure(NotSent, "connection refused", get(internet.guard()))
    assert internet.requests == []


async def test_a_silent_peer_may_have_had_the_request(internet):
    guard = internet.guard()
    await guard.request("GET", URL, timeout=5)
    internet.handler = hang
    await failure(Unanswered, "timed out after 0.1 s", guard.request("POST", URL, timeout=0.1))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda head: b"", "dropped"),
        (lambda head: head, "not valid HTTP"),
        (lambda head: b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", "cut short"),
        (
            lambda head: b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 4\r\n\r\njunk",
            "decoded",
        ),
    ],
)
async def test_a_broken_reply_is_reported_and_the_request_not_repeated(internet, answer, cause):
    await internet.serve_bytes(answer)
    await failure(Unanswered, cause, internet.guard(HOST).request("GET", PLAIN_URL, timeout=5))
    assert len(internet.requests) == 1


async def test_a_slow_host_holds_up_no_other(internet):
    arrived = asyncio.Event()

    async def slow_for_one(request):
        if request.host != HOST:
            return web.Response()
        arrived.set()
        return await hang(request)

    internet.handler = slow_for_one
    guard = internet.guard(connections_per_host=1)
    stuck = asyncio.create_task(guard.request("GET", URL, timeout=30))
    await arrived.wait()
    await failure(NotSent, "timed out", guard.request("GET", URL, timeout=0.05))
    assert (await guard.request("GET", "https://api.vendor.example/", timeout=5)).status == 200
    stuck.cancel()


async def test_a_websocket_is_opened_at_the_checked_address(internet):
    guard = internet.guard()
    await failure(Unanswered, "handshake got status 200", open_socket(guard))
    internet.handler = echo
    assert await open_socket(guard) == "hello"
    assert set(internet.dialled) == {(internet.public, 443)}
