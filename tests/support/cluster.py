"""Two API nodes, two workers and a scheduler, each a process, on one Postgres and one Redis."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx

from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.server import Process, Server
from tests.support.waiting import eventually

NODES = ("a", "b")
WORKERS = ("worker 1", "worker 2")


class Cluster(ExitStack):
    """`cluster[name]` is the process that last had that name. A node comes back on another port."""

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder = folder
        self.settings = settings
        self._parts = {}

    def __enter__(self):
        with ExitStack() as stack:
            self.postgres = stack.enter_context(private_postgres(self.folder))
            self.redis = stack.enter_context(private_redis(self.folder))
            self.settings |= {"database_url": self.postgres.url, "redis_url": self.redis.url}
            stack.callback(lambda: [part.kill() for part in self._parts.values()])
            self.restore()
            self.push(stack.pop_all())
        return self

    def __getitem__(self, name):
        return self._parts[name]

    def restore(self):
        """Start whatever is not running."""
        self.postgres.start()
        self.redis.start()
        names = (*WORKERS, "scheduler", *NODES)
        down = [name for name in names if name not in self._parts or self[name].process.poll() is not None]
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(self.start, down))
        eventually(lambda: all(is_ready(self[name]) for name in NODES * 8))

    def start(self, name, **settings):
        settings = self.settings | settings
        if name in NODES:
            self._parts[name] = Server(self.folder, "api", **settings)
            return
        command = ("worker", "--no-scheduler") if name in WORKERS else ("scheduler",)
        part = self._parts[name] = Process(*command, folder=self.folder, **settings)
        eventually(lambda: part.output.count(" is running") == (2 if name in WORKERS else 1), timeout=300)

    def sql(self, statement, *values):
        return self["a"].sql(statement, *values)


def is_ready(node):
    try:
        return node.http.get("/readyz").status_code == 200
    except httpx.TransportError:
        return False
