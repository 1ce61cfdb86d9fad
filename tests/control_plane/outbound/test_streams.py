import asyncio

import pytest
from aiohttp import web

from control_plane.outbound import Refused, Unanswered

URL = "https://hooks.example.com/model"


class Drip:
    """Sends one piece, and the next only when told to."""

    def __init__(self):
        self.go_on, self.cancelled = asyncio.Event(), asyncio.Event()

    async def __call__(self, request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"first")
        try:
            await self.go_on.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        await response.write_eof(b"second")
        return response


async def test_pieces_come_as_they_are_sent_and_a_finished_connection_is_used_again(internet):
    guard = internet.guard()
    for _ in range(2):
        internet.handler = drip = Drip()
        async with guard.stream("POST", URL, body=b"{}", timeout=20) as reply:
            assert (reply.status, await reply.read()) == (200, b"first")
            drip.go_on.set()
            assert [await reply.read(), await reply.read()] == [b"second", b""]

    assert len(internet.dialled) == 1


async def test_leaving_early_closes_the_connection(internet):
    internet.handler = drip = Drip()
    async with internet.guard().stream("POST", URL, timeout=20) as reply:
        await reply.read()

    await asyncio.wait_for(drip.cancelled.wait(), 20)


@pytest.mark.parametrize(("limits", "cause"), [({"timeout": 0.5}, "timed out"), ({"max_bytes": 3}, "larger")])
async def test_a_stalled_or_oversized_stream_is_given_up(internet, limits, cause):
    internet.handler = Drip()
    with pytest.raises(Unanswered, match=cause):
        async with internet.guard().stream("POST", URL, **{"timeout": 20} | limits) as reply:
            while await reply.read():
                pass


async def test_a_stream_is_guarded_like_any_request(internet):
    internet.dns["hooks.example.com"] = ["127.0.0.1"]
    with pytest.raises(Refused, match="not public"):
        async with internet.guard().stream("POST", URL, timeout=20):
            pass

    assert internet.dialled == []
