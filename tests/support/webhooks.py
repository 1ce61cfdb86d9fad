"""An account of its own, and its webhooks, each with a receiver on loopback."""

from contextlib import ExitStack

from standardwebhooks import Webhook

from tests.support.calls import caller, delivery
from tests.support.receiver import Receiver
from tests.support.server import Agent
from tests.support.waiting import eventually

TOKEN = "T0AAAAAAA/B0BBBBBBB/urltokenurltokenurltoken"
NUMBER = "+14155550132"
STARTED = {"type": "call.started", "caller_number": NUMBER}


def asking_for_a_person(**fields):
    return delivery(caller("Let me speak to a human."), **fields)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


class Account(ExitStack):
    """Deletes its webhooks as it closes."""

    def __init__(self, server, api):
        super().__init__()
        self.server = server
        self.api = api

    def agent(self, provider="generic", **fields):
        body = {"name": "Front desk", "provider": provider, **fields}
        return Agent(self.server, ok(self.api.post("/v1/agents", json=body), 201))

    def hook(self, *events, **fields):
        receiver = self.enter_context(Receiver())
        body = {"url": f"{receiver.url}/{TOKEN}", **({"events": events} if events else {}), **fields}
        hook = Hook(self.api, receiver, ok(self.api.post("/v1/webhooks", json=body), 201))
        self.callback(self.api.delete, hook.path)
        return hook

    def call(self, agent):
        return self.api.get("/v1/calls", params={"agent": agent.id}).json()["data"][0]

    def settle(self, agent):
        """Wait until no work is left on the agent's calls, so that whatever they announce is queued."""
        owed = "SELECT 1 FROM work JOIN calls ON id = call_id WHERE agent_id = %s"
        eventually(lambda: not self.server.sql(owed, agent.id))


class Hook:
    def __init__(self, api, receiver, fields):
        self.api = api
        self.receiver = receiver
        self.fields = fields
        self.id = fields["id"]
        self.path = f"/v1/webhooks/{self.id}"

    def messages(self, count):
        """What has arrived, once there is that much, as the official library verifies it."""
        verifier = Webhook(self.fields["secret"])
        return [verifier.verify(each.body, each.headers) for each in self.receiver.wait_for(count)]

    def answer(self, *replies):
        """These in turn, and the last from then on."""
        left = list(replies)
        self.receiver.answer = lambda request: left.pop(0) if len(left) > 1 else left[0]

    def shown(self):
        return ok(self.api.get(self.path))

    def patch(self, **fields):
        return ok(self.api.patch(self.path, json=fields))

    def test(self):
        """A test message's delivery, once it has been tried."""
        path = f"{self.path}/deliveries/{ok(self.api.post(f'{self.path}/test'), 202)['id']}"
        return eventually(lambda: (sent := ok(self.api.get(path)))["status"] != "pending" and sent)

    def deliveries(self, **filters):
        return ok(self.api.get(f"{self.path}/deliveries", params=filters))["data"]

    def latest(self, *, attempts=0, status=None):
        """The newest delivery, once it has had that many attempts and has that status."""

        def reached():
            newest = next(iter(self.deliveries(limit=1)), None)
            return (
                newest
                and len(newest["attempts"]) >= attempts
                and status in (None, newest["status"])
                and newest
            )

        return eventually(reached)

    def resend(self, sent):
        return self.api.post(f"{self.path}/deliveries/{sent['id']}/resend")
