import pytest

from tests.manual.reader import Reader
from tests.support.directives import critic
from tests.support.model_server import ModelServer
from tests.support.oracle_answers import QUIET, advising
from tests.support.server import Server
from tests.support.simulated import everyone, is_for_the_drafter
from tests.support.twilio import Twilio

DRAFT = {"name": "Cancels", "persona": "A patient.", "goal": "Cancel a visit.", "objective": "It is done."}


def any_role(request):
    asked = request.body.decode()
    if "Set ready to true" in asked:
        return {"ready": True}
    if is_for_the_drafter(request):
        return {"scenarios": [DRAFT | {"name": f"Cancels {number}"} for number in range(5)]}
    if "broken_guardrail" in asked or "rationale" in asked:
        return critic()(request)
    if "missed_intent" in asked:
        return advising() if "Never quote prices." in asked else QUIET
    return everyone(request)


@pytest.fixture(scope="module")
def model():
    with ModelServer(any_role) as running:
        yield running


@pytest.fixture(scope="module")
def twilio():
    with Twilio() as running:
        yield running


@pytest.fixture(scope="module")
def equipped(tmp_path_factory, model, twilio):
    """A server with a model and a phone, so its tests are slow."""
    settings = model.settings() | twilio.settings | {"metrics_token": "m" * 32}
    with Server(tmp_path_factory.mktemp("manual"), **settings) as running:
        yield running


@pytest.fixture
def reader(equipped, tmp_path):
    """Pages name their agents, so none is left for the next page."""
    yield Reader(equipped, tmp_path)
    for agent in equipped.api.get("/v1/agents").json()["data"]:
        equipped.api.delete(f"/v1/agents/{agent['id']}")
