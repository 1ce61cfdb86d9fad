import pytest

from tests.support.model_server import ModelServer
from tests.support.observed import METRICS_TOKEN, Scrape
from tests.support.receiver import Receiver
from tests.support.server import Server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A server with all that can be observed turned on. It has a `model` and a `collector`."""
    with ModelServer() as model, Receiver() as collector:
        collector.answer = lambda request: (200, b"")
        settings = {"metrics_token": METRICS_TOKEN, "traces": True, "log_level": "DEBUG"}
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
            patch.setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
            # The SDK's own switch for logging each request whole.
            patch.setenv("OPENAI_LOG", "debug")
            server = Server(
                tmp_path_factory.mktemp("watched"),
                **settings,
                **model.settings(),
                model_api_key="sk-xyzzymodelkey",
            )
        with server:
            server.model, server.collector = model, collector
            eventually(lambda: Scrape(server)("processes") == 4, timeout=120)
            yield server
