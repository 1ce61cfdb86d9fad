import asyncio
import json

import aiohttp
import pytest
from deepgram.agent.v1.socket_client import AsyncV1SocketClient
from google.genai import Client
from google.genai.live import AsyncSession
from openai import AsyncOpenAI
from sidecar_client import Link, tee, tee_into
from websockets.asyncio.client import connect
from websockets.sync.client import connect as connect_sync

from tests.support.waiting import eventually

WAIT = 30
ASKED, NOTE = {"type": "asked"}, {"type": "note"}
ANSWERED = {"type": "answered", "serverContent": {"turnComplete": True}}


@pytest.fixture(autouse=True)
def conversation(peer, far_vendor):
    """The vendor answers all but notes, and the server whispers at each answer."""

    def whisper(connection, frame):
        if frame["direction"] == "server":
            connection.send(json.dumps({"whisper_id": f"w{frame['seq']}", "message": NOTE}))
        peer.acknowledge(connection, frame)

    peer.answer = whisper
    far_vendor.answer = lambda connection, frame: frame == NOTE or connection.send(json.dumps(ANSWERED))


def noted(vendor, count=1):
    return eventually(lambda: vendor.frames.count(NOTE) == count)


def assert_copied(link, peer, vendor):
    assert link.wait_closed(WAIT)
    assert [frame["direction"] for frame in peer.frames] == ["client", "server"]
    assert peer.messages == [vendor.frames[0], ANSWERED]
    assert eventually(lambda: peer.close_codes) == [1000]


def test_a_blocking_socket(peer, far_vendor):
    with connect_sync(far_vendor.url) as socket:
        link = tee(socket, peer.url, "c1")
        with pytest.raises(TimeoutError):
            socket.recv(timeout=0.01)
        socket.send(json.dumps(ASKED))
        assert json.loads(next(iter(socket))) == ANSWERED
        noted(far_vendor)

    assert_copied(link, peer, far_vendor)


async def test_an_asyncio_socket_that_the_vendor_closes(peer, far_vendor):
    socket = await connect(far_vendor.url)
    link = tee(socket, peer.url, "c1")
    await socket.send(json.dumps(ASKED))
    async for _ in socket:
        await asyncio.to_thread(noted, far_vendor)
        await asyncio.to_thread(far_vendor.connections[0].close)

    assert_copied(link, peer, far_vendor)


async def test_an_aiohttp_socket(peer, far_vendor):
    async with aiohttp.ClientSession() as http, http.ws_connect(far_vendor.url) as socket:
        link = tee(socket, peer.url, "c1")
        await socket.send_json(ASKED)
        assert await socket.receive_json() == ANSWERED
        await asyncio.to_thread(noted, far_vendor)

    assert_copied(link, peer, far_vendor)


async def test_the_openai_sdks_connection(peer, far_vendor):
    openai = AsyncOpenAI(api_key="unused", websocket_base_url=far_vendor.url)
    async with openai.realtime.connect(model="gpt-realtime") as connection:
        link = tee(connection, peer.url, "c1")
        await connection.response.create()
        await connection.recv()
        await asyncio.to_thread(noted, far_vendor)

    assert_copied(link, peer, far_vendor)


async def test_the_deepgram_sdks_connection(peer, far_vendor):
    async with connect(far_vendor.url) as socket:
        connection = AsyncV1SocketClient(websocket=socket)
        link = tee(connection, peer.url, "c1")
        await connection.send_keep_alive()
        await connection.recv()
        await asyncio.to_thread(noted, far_vendor)

    assert_copied(link, peer, far_vendor)


async def test_the_gemini_sdks_session(peer, far_vendor):
    async with connect(far_vendor.url) as socket:
        session = AsyncSession(api_client=Client(api_key="unused")._api_client, websocket=socket)
        link = tee(session, peer.url, "c1")
        await session.send_client_content(turns={"role": "user", "parts": [{"text": "Hello"}]})
        await anext(session.receive())
        await asyncio.to_thread(noted, far_vendor)

    assert_copied(link, peer, far_vendor)


def test_one_call_over_two_sockets(peer, far_vendor):
    with Link(peer.url, "c1") as link:
        for count in (1, 2):
            with connect_sync(far_vendor.url) as socket:
                tee_into(link, socket)
                socket.send(json.dumps(ASKED))
                socket.recv()
                noted(far_vendor, count)

    assert link.wait_closed(WAIT)
    assert (len(peer.connections), peer.messages) == (1, [ASKED, ANSWERED] * 2)


def test_without_a_working_server_the_socket_is_as_it_was(broken_url, far_vendor):
    result = {"item": {"type": "function_call_output"}}
    with connect_sync(far_vendor.url) as socket:
        tee(socket, broken_url, "c1", wait=0.05)
        for _ in range(3):
            socket.send(json.dumps(result))
            assert json.loads(socket.recv()) == ANSWERED

    assert far_vendor.frames == [result] * 3
