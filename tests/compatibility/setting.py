"""What the recording of a release and the tests that open it have in common. Every secret here is made up."""

import json
from contextlib import ExitStack

from tests.support.model_server import MODEL, ModelServer
from tests.support.receiver import Receiver
from tests.support.server import Agent
from tests.support.twilio import Twilio

PUBLIC_URL = "https://voice.example.com"
SECRET_KEY = "only-for-tests-0123456789abcdef0123456789abcdef"

_ROLES = ("oracle", "distiller", "judge", "critic", "talker")


class StandIns(ExitStack):
    """Models, Twilio and an operator's own server, on loopback."""

    def __init__(self):
        super().__init__()
        self.models = {role: self.enter_context(ModelServer()) for role in _ROLES}
        self.twilio = self.enter_context(Twilio())
        self.operator = self.enter_context(Receiver())

    def settings(self, database_url):
        """Only these may be called. Stored addresses name ports that are someone else's by now."""
        ours = (self.operator, self.twilio, *self.models.values())
        settings = self.twilio.settings | {
            "twilio_timeout_seconds": 30,
            "database_url": database_url,
            "public_url": PUBLIC_URL,
            "secret_key": SECRET_KEY,
            "allowed_hosts": ",".join(each.url.split("/")[2] for each in ours),
        }
        for role, model in self.models.items():
            settings |= {f"{role}_model": MODEL, f"{role}_model_base_url": model.url}
        return settings


def reached(server, fields):
    """An agent whose public URLs lead to `server`."""
    text = json.dumps(fields)
    for public, local in ((PUBLIC_URL, server.url), ("wss" + PUBLIC_URL[5:], "ws" + server.url[4:])):
        text = text.replace(public, local)
    return Agent(server, json.loads(text))
