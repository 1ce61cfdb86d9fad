"""A scripted OpenAI-compatible server on loopback. It stands in for a model, and records what it is asked.

    with ModelServer() as model, Server(tmp_path, **model.settings()) as server:
        model.answer = {"verdict": "fine"}                   # every request
        model.answer = lambda request: Reply("Hi", delay=1)  # or one by one
        model.script(error(500), hang(), "not JSON")         # these first, in order

An answer is a `Reply`, the text of one, or a value for the model to write as JSON.
"""

import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from inference.models import ROLES, Endpoint, Models
from tests.support.waiting import eventually

MODEL = "scripted"
USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}


@dataclass
class Reply:
    """`body` is sent as it is, in place of a completion. `gate` holds the reply back until it is set.

    In a stream, `chunks` are the pieces of text, `pause` comes between them, and `cut_after` drops the
    connection after that many.
    """

    content: object = None
    tool_calls: list | None = None
    refusal: str | None = None
    finish_reason: str | None = None
    usage: dict | None = field(default_factory=USAGE.copy)
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    delay: float = 0.0
    gate: threading.Event | None = None
    chunks: list | None = None
    pause: float = 0.0
    cut_after: int | None = None

    @property
    def text(self):
        if self.chunks is not None:
            return "".join(self.chunks)
        return self.content if isinstance(self.content, str | None) else json.dumps(self.content)

    @property
    def finish(self):
        return self.finish_reason or ("tool_calls" if self.tool_calls else "stop")


def error(status=500, message="The server had an error.", headers=None, **fields):
    body = json.dumps({"error": {"message": message, **fields}}).encode()
    return Reply(status=status, body=body, headers=headers or {})


def rate_limited(retry_after=None):
    return error(429, "Rate limit reached.", {} if retry_after is None else {"Retry-After": str(retry_after)})


def hang():
    """No answer while the server lives."""
    return Reply(gate=threading.Event())


def refusal(text="I can't help with that."):
    return Reply(refusal=text)


def garbage():
    return Reply("Sure! {here is ][ what you asked for")


def tool_call(name, arguments, call_id="call_1"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


@dataclass
class Asked:
    path: str
    headers: dict
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def model(self):
        return self.json["model"]

    @property
    def messages(self):
        return self.json["messages"]

    @property
    def prompt(self):
        """The text of all the messages."""
        return "\n".join(str(message.get("content") or "") for message in self.messages)


class ModelServer:
    def __init__(self, answer="Hello."):
        self.answer = answer
        self.requests = []
        self.closed = threading.Event()
        self._script = deque()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, *roles, model=MODEL):
        """For `Server` or `sidecar`: this model in the given roles alone, or else as the default."""
        names = [f"{role}_model" for role in roles] or ["model"]
        return {"model_base_url": self.url} | dict.fromkeys(names, model)

    def models(self, *roles, model=MODEL):
        """For a test that needs no server process."""
        return Models({role: Endpoint(model, self.url) for role in roles or ROLES})

    def script(self, *answers):
        self._script.extend(answers)

    def wait_for(self, count):
        eventually(lambda: len(self.requests) >= count)
        return self.requests

    def reply_to(self, request):
        self.requests.append(request)
        try:
            answer = self._script.popleft()
        except IndexError:
            answer = self.answer
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(answer)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    block_on_close = False

    def handle_error(self, request, client_address):
        """A client that gave up on a slow answer is part of some tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        model = self.server.model
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Asked(self.path, headers, body, time.monotonic())
        reply = model.reply_to(request)
        model.closed.wait(reply.delay)
        while reply.gate is not None and not reply.gate.wait(0.05) and not model.closed.is_set():
            pass
        if model.closed.is_set():
            self.close_connection = True
        elif reply.body is None and request.json.get("stream"):
            self._stream(request, reply)
        else:
            content = json.dumps(_completion(request, reply)).encode() if reply.body is None else reply.body
            self._begin(reply, {"Content-Type": "application/json", "Content-Length": str(len(content))})
            self.wfile.write(content)

    def _begin(self, reply, headers):
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, request, reply):
        self._begin(reply, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for sent, chunk in enumerate(_chunks(request, reply)):
            if sent == reply.cut_after:
                self.close_connection = True
                return
            self.server.model.closed.wait(reply.pause if sent else 0)
            self._write_chunk(f"data: {json.dumps(chunk)}\n\n".encode())
        self._write_chunk(b"data: [DONE]\n\n")
        self._write_chunk(b"")

    def _write_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass


def _envelope(request, kind):
    return {"id": "chatcmpl-scripted", "object": kind, "created": 0, "model": request.json.get("model")}


def _completion(request, reply):
    message = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    if reply.tool_calls:
        message["tool_calls"] = reply.tool_calls
    choice = {"index": 0, "message": message, "finish_reason": reply.finish}
    return _envelope(request, "chat.completion") | {"choices": [choice], "usage": reply.usage}


def _chunks(request, reply):
    envelope = _envelope(request, "chat.completion.chunk")
    pieces = re.findall(r"\s*\S+|\s+", reply.text or "") if reply.chunks is None else reply.chunks
    deltas = [{"content": piece} for piece in pieces]
    deltas += [{"refusal": reply.refusal}] if reply.refusal else []
    deltas += [
        {"tool_calls": [{"index": index, **call}]} for index, call in enumerate(reply.tool_calls or [])
    ]
    for index, delta in enumerate(deltas):
        delta = delta if index else {"role": "assistant", **delta}
        yield envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish}]}
    if reply.usage and (request.json.get("stream_options") or {}).get("include_usage"):
        yield envelope | {"choices": [], "usage": reply.usage}
