from copy import copy

import pytest

from tests.support.model_server import ModelServer
from tests.support.server import Server
from tests.support.speech_server import SpeechServer


@pytest.fixture(scope="module")
def widget_stack(tmp_path_factory):
    with ModelServer() as model, SpeechServer() as speech:
        settings = model.settings("talker") | speech.settings() | {"widget_proxy_hops": 1}
        with Server(tmp_path_factory.mktemp("widget"), **settings) as server:
            yield server, model, speech


@pytest.fixture
def deployed(widget_stack):
    return widget_stack[0]


@pytest.fixture
def model(widget_stack):
    widget_stack[1].requests.clear()
    widget_stack[1].answer = "Of course."
    return widget_stack[1]


@pytest.fixture
def speech(widget_stack):
    widget_stack[2].reset()
    return widget_stack[2]


@pytest.fixture
def other_account(deployed):
    """The same server, as another account sees it."""
    seen = copy(deployed)
    seen.api = deployed.client(deployed.run("keys", "create", "--account", "other").stdout.strip())
    return seen
