import os

import pytest

from sidecar_oracle.doctor import examine
from tests.support.model_server import ModelServer, error


@pytest.fixture
def doctor(monkeypatch, tmp_path, capsys):
    def doctor(**settings):
        for name in [name for name in os.environ if name.startswith("SIDECAR_")]:
            monkeypatch.delenv(name)
        for name, value in settings.items():
            monkeypatch.setenv(f"SIDECAR_{name.upper()}", value)
        return examine(tmp_path), capsys.readouterr().out

    return doctor


def test_having_no_model_is_no_fault_and_what_is_off_is_said(doctor):
    is_well, output = doctor()
    assert is_well
    assert "SIDECAR_MODEL is not set, so these are off: the oracle's coaching" in output


def test_each_model_gets_one_request(doctor):
    with ModelServer({"ready": True}) as model:
        is_well, output = doctor(**model.settings(), judge_model="gpt-4o-mini", critic_model="off")
    assert is_well
    assert sorted(request.model for request in model.requests) == ["gpt-4o-mini", "scripted"]
    assert "(oracle, distiller, caller) answered" in output
    assert "scripted has no price" in output
    assert "gpt-4o-mini has no price" not in output
    assert "Off for want of a model: proposed directives, and drafts of agents and scenarios." in output


def test_a_refused_key_is_a_fault_and_is_not_printed(doctor):
    with ModelServer(error(401, "Incorrect API key: sk-mistyped")) as model:
        is_well, output = doctor(**model.settings(), model_api_key="sk-mistyped")
    assert not is_well
    assert "HTTP 401: Incorrect API key: [key]" in output
