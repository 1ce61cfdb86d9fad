"""A loopback stand-in for a vendor that serves a REST API and a monitor socket on one port."""

import asyncio
import threading

from aiohttp import web


class MonitoredVendor:
    """Every socket is played `frames` and closed normally once a whisper has come, by either way."""

    def __init__(self, frames, listing):
        self.handshakes = []
        self.whispers = []
        self._frames = frames
        self._listing = listing
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _start(self):
        self._whispered = asyncio.Event()
        self._runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _handle(self, request):
        if request.method == "PATCH":
            self._note(request.path, await request.json())
            return web.json_response({"success": True})
        if "Upgrade" not in request.headers:
            return web.json_response(self._listing)
        self.handshakes.append((request.path, request.headers))
        socket = web.WebSocketResponse(protocols=["bearer"])
        await socket.prepare(request)
        for frame in self._frames:
            await socket.send_json(frame)
        reading = asyncio.create_task(self._read(request.path, socket))
        await self._whispered.wait()
        reading.cancel()
        await asyncio.wait((reading,))
        await socket.close()
        return socket

    async def _read(self, path, socket):
        async for frame in socket:
            self._note(path, frame.json())

    def _note(self, path, body):
        self.whispers.append((path, body))
        self._whispered.set()
