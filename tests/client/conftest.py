import json
import socket
import sys
import threading
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

# The examples' scripted agents are the ones under test.
sys.path.append(str(Path(__file__).parents[2] / "examples" / "client"))


def pytest_ignore_collect(collection_path, config):
    """Collecting these would import a whole framework only to leave every test out."""
    if (
        collection_path.name in ("test_livekit.py", "test_pipecat.py")
        and config.option.markexpr == "not slow"
    ):
        return True
    return None


class Peer:
    """A stand-in for a socket's far end. `answer(connection, frame)` is called for each frame."""

    def __init__(self):
        self.frames = []
        self.connections = []
        self.close_codes = []
        self.handshakes = 0
        self.refusal = None
        self.answer = self.acknowledge
        self._server = serve(self._handle, "127.0.0.1", 0, process_request=self._admit, max_size=2**20)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/stream"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @staticmethod
    def acknowledge(connection, frame):
        connection.send(json.dumps({"ack": frame["seq"]}))

    @staticmethod
    def stall(connection, frame):
        pass

    @property
    def messages(self):
        found = [frame.get("message", "gap") for frame in self.frames]
        return [json.loads(each) if isinstance(each, str) and each != "gap" else each for each in found]

    def send(self, frame):
        self.connections[-1].send(json.dumps(frame))

    def stop(self):
        for connection in self.connections:
            connection.close()
        self._server.shutdown()

    def _admit(self, connection, request):
        self.handshakes += 1
        return connection.respond(self.refusal, "refused") if self.refusal else None

    def _handle(self, connection):
        self.connections.append(connection)
        try:
            while True:
                self.frames.append(frame := json.loads(connection.recv()))
                self.answer(connection, frame)
        except ConnectionClosed as closed:
            self.close_codes.append(closed.rcvd and closed.rcvd.code)


@pytest.fixture
def peer():
    yield (running := Peer())
    running.stop()


@pytest.fixture
def far_vendor():
    running = Peer()
    running.answer = Peer.stall
    yield running
    running.stop()


@pytest.fixture
def dead_url():
    """A port of ours at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"ws://127.0.0.1:{held.getsockname()[1]}/stream"


@pytest.fixture(params=["down", "stalled"])
def broken_url(request, peer, dead_url):
    peer.answer = peer.stall
    return dead_url if request.param == "down" else peer.url
