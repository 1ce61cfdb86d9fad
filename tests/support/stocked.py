"""An account that has one of everything, on a server that can reach nothing but its stand-ins."""

import json
import os
import re
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit
from uuid import uuid4

from agent_factory.templates import template
from tests.support import memory_runs
from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, ended, returned
from tests.support.campaigns import ANY_HOUR, CONSENT
from tests.support.factory import MONDAY
from tests.support.model_server import MODEL
from tests.support.populated import NOWHERE, POPULATED
from tests.support.server import Server, new_account
from tests.support.twilio import ACCOUNT_SID, AUTH_TOKEN

NUMBER = "+14155550134"


@contextmanager
def sealed_server(folder, stand_ins, **settings):
    """Its worker is sealed too. Postgres and Redis are reached by files."""
    ports = [str(urlsplit(each.url).port) for each in stand_ins]
    sealing = {"PYTHONPATH": str(Path(__file__).with_name("sealed")), "SEALED_PORTS": ",".join(ports)}
    settings = {"allowed_hosts": ",".join(f"127.0.0.1:{port}" for port in ports)} | settings
    with patch.dict(os.environ, sealing):
        server = Server(folder, **settings)
    with server:
        yield server


class Stock:
    """Each thing is made when it is first asked for, by the name of the path parameter that takes its id."""

    def __init__(self, server, model, twilio, receiver):
        self.account = new_account(server)
        self._model, self._twilio, self._receiver = model, twilio, receiver
        self.id_for = cache(self._make)

    def body_for(self, path):
        """One that the route takes, where it needs more than its schema tells."""
        name = path.rpartition("/")[2]
        makers = {
            "agents": lambda: json.loads(
                json.dumps(POPULATED | {"provider": "elevenlabs"}).replace(NOWHERE, self._receiver.url)
            ),
            "{agent_id}": lambda: {
                **template("receptionist"),
                "name": "Front desk",
                "provider": "factory",
                "upstream": {"base_url": self._model.url, "model": MODEL},
                "widget": {"origins": ["https://a.example"]},
            },
            "appointments": lambda: {"starts_at": f"{MONDAY}T10:00:00", "name": "Ada", "phone": NUMBER},
            "campaigns": lambda: {"agent_id": self.id_for("agent_id"), **self.body_for("{campaign_id}")},
            "{campaign_id}": lambda: {
                "name": "Spring",
                "region": "US",
                "consent": CONSENT,
                "calling_hours": ANY_HOUR,
            },
            "contacts": lambda: [{"phone": NUMBER, "name": "Ada"}],
            "do-not-call": lambda: [{"phone": "+14155550199"}],
            "credentials": lambda: {"account_sid": ACCOUNT_SID, "auth_token": AUTH_TOKEN},
            "directives": lambda: {"text": "Read each date back."},
            "erasures": lambda: {"number": NUMBER},
            "preview": lambda: {"number": NUMBER},
            "imports": lambda: [
                {"role": "user", "content": "Hello."},
                {"role": "assistant", "content": CLAIM},
            ],
            "memory-evaluations": memory_runs.run,
            "numbers": lambda: {"number": self._twilio.unsold_number(), "agent_id": self.id_for("agent_id")},
            "scenario-drafts": lambda: {"target": {"agent": self.id_for("agent_id")}},
            "speech": lambda: {"base_url": self._model.url},
            "test-runs": lambda: {
                "target": {"agent": self.id_for("agent_id")},
                "scenarios": [{"name": "Greeting", "script": ["Hello."]}],
            },
            "webhooks": lambda: {"url": self._receiver.url},
            "{webhook_id}": lambda: {"url": self._receiver.url, "description": "Ours"},
        }
        if path == "/v1/phone/calls":
            self.id_for("number_id")
            return {"agent_id": self.id_for("agent_id"), "to": NUMBER}
        return makers[name]() if name in makers else None

    def _make(self, name):
        created_at = {
            "appointment_id": "/v1/agents/{agent_id}/appointments",
            "campaign_id": "/v1/campaigns",
            "delivery_id": "/v1/webhooks/{webhook_id}/test",
            "evaluation_id": "/v1/memory-evaluations",
            "number_id": "/v1/phone/numbers",
            "phone_call_id": "/v1/phone/calls",
            "run_id": "/v1/test-runs",
            "webhook_id": "/v1/webhooks",
        }
        if name in created_at:
            return self._post(created_at[name])["id"]
        match name:
            case "agent_id" | "agent":
                return self._agent.id
            case "call_id" | "call":
                return self._ended_call["id"]
            case "live_call_id":
                agent = self.account.agent()
                agent.send(delivery(caller("Hello.")))
                return agent.call()["id"]
            case "finding_id":
                return self._ended_call["findings"][0]["id"]
            case "key_id":
                # Never the key in use, which would be revoked.
                return self._post("/v1/keys", {"name": "Spare"})["id"]
            case "phone":
                self._post("/v1/do-not-call")
                return self.body_for("do-not-call")[0]["phone"]
            case "token":
                return self._agent.fields["llm_url"].rpartition("/")[2]
            case "version":
                return self._post("/v1/agents/{agent_id}/directives")["version"]
        return None

    @cached_property
    def _agent(self):
        return self.account.agent(**self.body_for("{agent_id}"))

    @cached_property
    def _ended_call(self):
        agent = self.account.agent(objective="Book the caller in.")
        began = {"type": "call.started", "caller_number": NUMBER}
        agent.send(
            delivery(began, caller("Book Thursday."), called(), returned(FAILURE), agent_says(CLAIM), ended())
        )
        return agent.graded()

    def _post(self, path, body=None):
        url = re.sub(r"{(\w+)}", lambda found: self.id_for(found[1]), path)
        response = self.account.api.post(
            url, json=body or self.body_for(path), headers={"Idempotency-Key": uuid4().hex}
        )
        assert response.is_success, f"{path}: {response.text}"
        return response.json()
