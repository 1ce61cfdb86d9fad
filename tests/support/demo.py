"""`sidecar demo --serve` as a process, and a client for its API."""

import re

import httpx

from tests.support.server import Process
from tests.support.waiting import eventually
from tests.support.webhooks import ok


class Demo(Process):
    def open(self):
        def has_begun():
            assert self.process.poll() is None, self.output
            return "until Ctrl-C" in self.output

        eventually(has_begun, timeout=400)
        self.link, self.url = re.search(r"((http\S+)/console/sign-in/\S+)", self.output).groups()
        self.key = {"Authorization": "Bearer " + re.search(r"use the key (\S+)", self.output)[1]}
        self.api = httpx.Client(base_url=f"{self.url}/v1", headers=self.key, timeout=30, trust_env=False)
        self.agents = {agent["name"].split()[0]: agent["id"] for agent in self.listed("/agents")}

    def get(self, path, **query):
        return ok(self.api.get(path, params=query))

    def listed(self, path, **query):
        return self.get(path, **query)["data"]
