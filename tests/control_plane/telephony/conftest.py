from dataclasses import dataclass
from hashlib import sha256
from uuid import uuid4

import pytest

from tests.support.model_server import MODEL, ModelServer
from tests.support.server import Agent, Server
from tests.support.twilio import Twilio

PUBLIC_URL = "https://voice.example.com/sidecar"


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    """Behind a proxy that changes the scheme, the host and the path, as Twilio's signatures see them."""
    with Twilio() as twilio:
        settings = twilio.settings | {"public_url": PUBLIC_URL, "phone_max_numbers": 3}
        with Server(tmp_path_factory.mktemp("phone"), **settings) as server:
            twilio.proxy[PUBLIC_URL] = server.url
            yield server, twilio


@pytest.fixture
def twilio(deployment):
    stand_in = deployment[1]
    yield stand_in
    stand_in.loses_callbacks = False
    assert [call.error for call in stand_in.calls.values() if call.error] == []


@pytest.fixture
def model():
    with ModelServer("Of course.") as scripted:
        yield scripted


@dataclass
class Account:
    """An account of its own on the shared server. It passes for a `Server` where an `Agent` needs one."""

    server: Server
    twilio: Twilio
    model: ModelServer

    def __post_init__(self):
        self.id, self.key = uuid4(), uuid4().hex
        self.server.sql("INSERT INTO accounts (id, name) VALUES (%s, %s)", self.id, self.id.hex)
        self.server.sql(
            "INSERT INTO api_keys (id, account_id, name, digest, last_four) VALUES (%s, %s, '', %s, '')",
            *(uuid4(), self.id, sha256(self.key.encode()).digest()),
        )
        self.api = self.server.client(self.key)

    def agent(self, **fields):
        upstream = {"base_url": self.model.url, "model": MODEL}
        fields = {"name": "Harbor Dental", "provider": "factory", "upstream": upstream} | fields
        response = self.api.post("/v1/agents", json=fields)
        assert response.status_code == 201, response.text
        return Agent(self, response.json())

    def agent_with_number(self, **fields):
        agent = self.agent(**fields)
        agent.number = self.twilio.buy(self.api, agent.id)
        return agent

    def post_once(self, path, key=None, **body):
        return self.api.post(f"/v1/phone/{path}", json=body, headers={"Idempotency-Key": key or uuid4().hex})

    def listed(self, path):
        return self.api.get(f"/v1/phone/{path}").json()["data"]

    def hurry(self, table, seconds=0):
        """Bring the worker's next look forward, and make the rows older."""
        self.server.sql(
            f"UPDATE {table} SET check_at = now(), created_at = created_at - make_interval(secs => %s)"
            " WHERE account_id = %s AND check_at IS NOT NULL",
            *(seconds, self.id),
        )


@pytest.fixture
def account(deployment, twilio, model):
    return Account(deployment[0], twilio, model)


@pytest.fixture
def stranger(deployment, twilio, model):
    return Account(deployment[0], twilio, model)
