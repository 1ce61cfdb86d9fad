import pytest

from sidecar_oracle.private.servers import private_postgres
from tests.support.factory import factory_agent
from tests.support.model_server import ModelServer
from tests.support.server import Server
from tests.support.twilio import Twilio

pytestmark = pytest.mark.slow

DESK = "+14155550199"


def test_without_the_database_no_caller_is_left_in_silence(tmp_path):
    with private_postgres(tmp_path) as postgres, Twilio() as twilio, ModelServer("Of course.") as model:
        settings = {"database_url": postgres.url, "redis_url": f"unix://{tmp_path}/absent.sock"}
        with Server(tmp_path, "api", **settings, **twilio.settings) as server:
            number = twilio.buy(server.api, factory_agent(server, model, phone={"fallback_number": DESK}).id)
            call = twilio.call_in(number)
            call.hear()
            twilio.loses_callbacks = True
            postgres.stop()
            try:
                assert call.say("Are you open?") == "Of course."
                call.drop()
                newcomer = twilio.call_in(number)
            finally:
                postgres.start()
    assert call.transferred_to == DESK
    assert "call again later" in newcomer.heard[0]
