"""The real `sidecar` command as a process, and a client for its API."""

import copy
import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
from websockets.sync.client import connect

from control_plane.accounts.keys import digest_of
from sidecar_oracle.private.servers import running_urls
from tests.support.waiting import eventually

API_KEY = "test-key-0123456789abcdef0123456789abcdef"
SIDECAR = str(Path(sys.executable).with_name("sidecar"))


def environment(**settings):
    """Ours alone: a developer's own SIDECAR_ settings must not reach a test. None unsets one."""
    kept = ("SIDECAR_CACHE_DIR", "SIDECAR_CONDA_CHANNEL")
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("SIDECAR_") or name in kept
    }
    # Each of hundreds of processes would compile the source again.
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    settings = {"api_key": API_KEY, "allowed_hosts": "127.0.0.1", "embedding_model": "none", **settings}
    return inherited | {
        f"SIDECAR_{name.upper()}": str(value) for name, value in settings.items() if value is not None
    }


def sidecar(*arguments, cwd=None, **settings):
    command = [SIDECAR, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(**settings), cwd=cwd, capture_output=True, text=True, timeout=450
    )


class Process:
    def __init__(self, *arguments, folder, cwd=None, **settings):
        self.data_dir = folder / "data"
        self.settings = {"data_dir": self.data_dir, **settings}
        self._log = folder / f"{arguments[0]}-{uuid4().hex[:6]}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [SIDECAR, *map(str, arguments)],
                env=environment(**self.settings),
                cwd=cwd,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    def run(self, *arguments, **settings):
        """Another `sidecar` command in the same deployment."""
        return sidecar(*arguments, **(self.settings | settings))

    def stop(self):
        self.process.terminate()
        return self.process.wait(40)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Server(Process):
    """`sidecar serve` or `sidecar api`, on a free port."""

    def __init__(self, folder, command="serve", port=0, **settings):
        super().__init__(command, "--port", port, folder=folder, **settings)
        try:
            self.url = eventually(self._address, timeout=300)
        except BaseException:
            self.kill()
            raise
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)
        self.api = self.client(API_KEY)

    def _address(self):
        assert self.process.poll() is None, self.output
        found = re.search(r"listening on (\S+)", self.output)
        return found and found[1]

    def client(self, key):
        return httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {key}"}, timeout=30, trust_env=False
        )

    def agent(self, provider="generic", **fields):
        response = self.api.post("/v1/agents", json={"name": "Test agent", "provider": provider, **fields})
        assert response.status_code == 201, response.text
        return Agent(self, response.json())

    def sql(self, statement, *values):
        url = self.settings.get("database_url") or running_urls(self.data_dir)[0]
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def stored_text(self):
        """Every row of every table."""
        tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return "\n".join(row for (table,) in tables for (row,) in self.sql(f"SELECT t::text FROM {table} t"))


class Agent:
    def __init__(self, server, fields):
        self.server = server
        self.fields = fields
        self.id = fields["id"]

    def via(self, server):
        """The same agent through another node."""
        here, there = (each.url.removeprefix("http") for each in (self.server, server))
        return Agent(server, json.loads(json.dumps(self.fields).replace(here, there)))

    def post(self, body, **options):
        """One webhook. `body` is bytes, or a value to send as JSON."""
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.server.http.post(self.fields["webhook_url"], content=content, **options)

    def send(self, *bodies):
        """Webhooks that must be accepted. Gives the last one's reply."""
        for body in bodies:
            response = self.post(body)
            assert response.status_code == 200, response.text
        return response.json()

    @contextmanager
    def stream(self, call_id):
        with connect(f"{self.fields['stream_url']}?call_id={call_id}", proxy=None, max_size=None) as socket:
            yield Stream(socket)

    def calls(self):
        return self.server.api.get("/v1/calls", params={"agent": self.id}).json()["data"]

    def call(self, provider_call_id=None):
        """A call in full, or None. With no id, the agent's only call."""
        calls = [call for call in self.calls() if provider_call_id in (None, call["provider_call_id"])]
        assert len(calls) <= 1, calls
        return self.server.api.get(f"/v1/calls/{calls[0]['id']}").json() if calls else None

    def graded(self, provider_call_id=None):
        return eventually(
            lambda: (call := self.call(provider_call_id)) and call["score"] is not None and call
        )

    def whispers(self, provider_call_id=None, count=1):
        """A call's whispers, once there are `count` and none is still on its way."""

        def settled():
            whispers = (self.call(provider_call_id) or {}).get("whispers", [])
            return (
                len(whispers) >= count and all(each["status"] != "issued" for each in whispers) and whispers
            )

        return eventually(settled)

    def events(self, provider_call_id=None):
        return self.server.api.get(f"/v1/calls/{self.call(provider_call_id)['id']}/events").json()["data"]


class Stream:
    """Numbers each frame and waits for its acknowledgement. Whispers collect in `whispers`."""

    def __init__(self, socket):
        self.socket = socket
        self.whispers = []
        self.seq = 0

    def send(self, message, direction="server"):
        self.seq += 1
        self.socket.send(json.dumps({"direction": direction, "message": message, "seq": self.seq}))
        while (frame := self._next()).get("ack") != self.seq:
            pass
        return frame

    def wait_for(self, count):
        while len(self.whispers) < count:
            self._next()
        return self.whispers

    def _next(self):
        frame = json.loads(self.socket.recv(timeout=30))
        if "whisper_id" in frame:
            self.whispers.append(frame)
        return frame


def new_account(server):
    """The same server, whose `api`, `agent()` and `key` are those of a new and empty account."""
    account = copy.copy(server)
    account.key, account.account_id = f"sco_{secrets.token_urlsafe(32)}", uuid4()
    server.sql("INSERT INTO accounts (id, name) VALUES (%s, %s)", account.account_id, str(account.account_id))
    server.sql(
        "INSERT INTO api_keys (id, account_id, name, digest, last_four) VALUES (%s, %s, 'Desk', %s, %s)",
        *(uuid4(), account.account_id, digest_of(account.key), account.key[-4:]),
    )
    account.api = server.client(account.key)
    return account
