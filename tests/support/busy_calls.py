"""Calls that keep coming to a cluster, from senders that try again elsewhere, and what each side saw."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count, cycle
from threading import Event
from urllib.parse import urlsplit

import httpx
import msgspec
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from control_plane.delivery.sending import ATTEMPT_SECONDS
from reducer.decisions import Decision
from tests.support.calls import FAILURE, called, caller, delivery, ended, returned
from tests.support.cluster import NODES
from tests.support.model_server import ModelServer, Reply
from tests.support.receiver import Receiver
from tests.support.server import new_account
from tests.support.waiting import eventually

_LINES = [f"Line {number}." for number in range(6)]
_PAUSE_SECONDS = 0.05
_PATIENCE_SECONDS = 120


@dataclass
class Call:
    """`whispers` are the times at which one arrived by a reply or by the socket."""

    id: str
    failed_at: float = 0.0
    whispers: list = field(default_factory=list)


class BusyCalls(ExitStack):
    """Each call has one failed tool, and so one whisper. Leaving the block checks every promise."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster
        self.calls = []
        self.proxied = []
        self._is_over = Event()

    def __enter__(self):
        self.vendor, self.listener = self.enter_context(Receiver()), self.enter_context(Receiver())
        model = self.enter_context(ModelServer(Reply(chunks=["We open ", "at nine."], pause=0.02)))
        self._http = self.enter_context(httpx.Client(timeout=30, trust_env=False))
        account = new_account(self.cluster["a"])
        self.agent = account.agent(reflexes={"disabled": ["dead_air"]})
        self._talker = account.agent(upstream={"base_url": model.url})
        hook = account.api.post("/v1/webhooks", json={"url": self.listener.url, "events": ["call.graded"]})
        assert hook.status_code == 201
        pool = self.enter_context(ThreadPoolExecutor(3))
        self.callback(self._is_over.set)
        self._senders = [pool.submit(self._call, way) for way in ("socket", "control")]
        self._senders.append(pool.submit(self._ask))
        self.wait_for_calls()
        return self

    def __exit__(self, kind, *rest):
        try:
            if kind is None:
                self.wait_for_calls()
                self._is_over.set()
                for sender in self._senders:
                    sender.result()
                self._check()
        finally:
            super().__exit__(kind, *rest)

    def wait_for_calls(self):
        self._wait_for_more(self.calls, 3)
        self.wait_for_proxy()

    def wait_for_proxy(self):
        self._wait_for_more(self.proxied, 4)

    def _wait_for_more(self, seen, more):
        wanted = len(seen) + more
        eventually(
            lambda: [each.result() for each in self._senders if each.done()] or len(seen) >= wanted,
            timeout=_PATIENCE_SECONDS,
        )

    def _until_taken(self, send, nodes):
        """`send` is given a node's address, and says whether it was acknowledged."""

        def attempt():
            time.sleep(_PAUSE_SECONDS)
            with suppress(httpx.TransportError, OSError, WebSocketException):
                return send(self.cluster[next(nodes)].url)

        eventually(attempt, timeout=_PATIENCE_SECONDS)

    def _call(self, way):
        for number in count():
            if self._is_over.is_set():
                return
            call, nodes = Call(f"{way}-{number}"), cycle(NODES if number % 2 else NODES[::-1])
            control = {"control_url": f"{self.vendor.url}/{call.id}"} if way == "control" else {}
            lines = [caller(line) for line in _LINES]
            with _Socket(call, _path(self.agent, "stream_url")) as socket:
                for at, event in enumerate([*lines[:2], called(), returned(FAILURE), *lines[2:], ended()]):
                    if way == "socket" and at % 5 == 0:
                        self._until_taken(socket.sender(event, seq=at + 1), nodes)
                    else:
                        body = delivery(event, call_id=call.id, **control)
                        self._until_taken(self._poster(call, body, f"{call.id}-{at}"), nodes)
                    if event["type"] == "tool.returned":
                        call.failed_at = time.monotonic()
            self.calls.append(call)

    def _poster(self, call, body, delivery_id):
        def post(url):
            url += _path(self.agent, "webhook_url")
            response = self._http.post(url, json=body, headers={"webhook-id": delivery_id})
            assert response.status_code in (200, 503), response.text
            call.whispers += [time.monotonic() for _ in response.json().get("whispers", ())]
            return response.is_success

        return post

    def _ask(self):
        """Only a node that is gone may fail to answer, whatever else is down."""

        def ask(url):
            body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "When?"}]}
            url += f"{_path(self._talker, 'llm_url')}/chat/completions"
            response = self._http.post(url, json=body, headers={"X-Call-Id": f"p{len(self.proxied) // 5}"})
            assert response.status_code == 200, response.text
            assert "at nine." in response.text and response.text.rstrip().endswith("[DONE]")
            self.proxied.append(url)
            return True

        nodes = cycle(NODES)
        while not self._is_over.is_set():
            self._until_taken(ask, nodes)

    def _check(self):
        def stored(columns, tables=""):
            query = f"SELECT {columns} FROM calls {tables} WHERE calls.agent_id = %s"
            return self.cluster.sql(query, self.agent.id)

        ids = {str(ours) for (ours,) in stored("id")}
        assert len(ids) == len(self.calls)
        eventually(lambda: len(self._announced()) >= len(ids), timeout=_PATIENCE_SECONDS)
        for table in ("work", "outbox"):
            eventually(lambda table=table: not stored("1", f"JOIN {table} ON call_id = id"))
        assert Counter(call_id for _, call_id in self._announced()) == dict.fromkeys(ids, 1)

        logs = {call.id: [] for call in self.calls}
        for call_id, _, kind, data in sorted(
            stored("provider_call_id, seq, type, data", "JOIN events ON call_id = id")
        ):
            logs[call_id].append((kind, data))
        for call in self.calls:
            self._check_call(call, logs[call.id])
        assert self.vendor.requests and any(call.whispers for call in self.calls)

    def _check_call(self, call, log):
        assert [data["text"] for kind, data in log if kind == "speech"] == _LINES, call.id
        kinds = Counter(kind for kind, _ in log)
        for once in ("tool.called", "tool.returned", "call.ended", "whisper.issued", "call.graded"):
            assert kinds[once] == 1, (call.id, once, kinds)
        arrivals = call.whispers + [each.at for each in self.vendor.requests if each.path == f"/{call.id}"]
        assert len(arrivals) <= 1, call.id
        [decision] = [data["decision"] for kind, data in log if kind == "whisper.issued"]
        lifetime = msgspec.convert(decision, Decision).ttl_seconds
        assert all(at < call.failed_at + lifetime + ATTEMPT_SECONDS for at in arrivals), call.id

    def _announced(self):
        """A message may come again, but only under the same id."""
        return {(each.headers["webhook-id"], each.json["data"]["call_id"]) for each in self.listener.requests}


class _Socket(ExitStack):
    """It stays on one node for as long as that node keeps it."""

    def __init__(self, call, path):
        super().__init__()
        self._call = call
        self._path = path
        self._socket = None

    def sender(self, event, seq):
        def send(url):
            if self._socket is None:
                address = f"{url.replace('http', 'ws', 1)}{self._path}?call_id={self._call.id}"
                self._socket = self.enter_context(connect(address, proxy=None))
            socket, self._socket = self._socket, None
            socket.send(json.dumps({"message": event, "seq": seq}))
            while (frame := self._next(socket, 30)).get("ack") != seq:
                pass
            assert "error" not in frame, frame
            self._socket = socket
            return True

        return send

    def __exit__(self, *details):
        with suppress(TimeoutError, WebSocketException):
            while self._socket:
                self._next(self._socket, 0.05)
        return super().__exit__(*details)

    def _next(self, socket, timeout):
        frame = json.loads(socket.recv(timeout))
        if "whisper_id" in frame:
            # It may have lain unread, so only its count is known.
            self._call.whispers.append(0.0)
        return frame


def _path(agent, name):
    return urlsplit(agent.fields[name]).path
