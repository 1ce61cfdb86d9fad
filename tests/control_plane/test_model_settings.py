import os

import pytest

from inference.endpoint import Endpoint
from inference.models import ROLES
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.private.errors import StartupError

URL = "https://models.example/v1"
DEFAULT = {"model": "big", "model_base_url": URL, "model_api_key": "default-key"}


@pytest.fixture
def deployment(monkeypatch, tmp_path):
    def deployment(**settings):
        for name in [name for name in os.environ if name.startswith("SIDECAR_")]:
            monkeypatch.delenv(name)
        for name, value in settings.items():
            monkeypatch.setenv(f"SIDECAR_{name.upper()}", str(value))
        return Deployment.from_environment(tmp_path)

    return deployment


def test_the_default_serves_each_role_that_says_nothing_else(deployment):
    assert deployment().settings.endpoints() == {}
    default = Endpoint("big", URL, "default-key")
    assert deployment(**DEFAULT).settings.endpoints() == dict.fromkeys(ROLES, default)
    endpoints = deployment(**DEFAULT, oracle_model="small", critic_model="off").settings.endpoints()
    assert endpoints == {
        "oracle": Endpoint("small", URL, "default-key"),
        "distiller": default,
        "judge": default,
        "caller": default,
    }


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://other.example/v1", None),
        ("http://models.example/v1", None),
        ("https://models.example:8443/v1", None),
        ("https://MODELS.example:443/v2", "default-key"),
    ],
)
def test_the_default_key_goes_only_to_its_own_origin(deployment, url, key):
    assert deployment(**DEFAULT, judge_model_base_url=url).settings.endpoints()["judge"].api_key == key


def test_the_default_options_stay_with_the_default_model(deployment):
    endpoints = deployment(**DEFAULT, model_options='{"seed": 1}', judge_model="other").settings.endpoints()
    assert (endpoints["oracle"].options, endpoints["judge"].options) == ({"seed": 1}, {})


def test_a_worker_gets_the_same_models(deployment, tmp_path):
    (tmp_path / "prices.toml").write_text("big = { input = 1, output = 1 }")
    parent = deployment(
        **DEFAULT,
        judge_model_api_key="own",
        model_options='{"seed": 1}',
        model_prices=tmp_path / "prices.toml",
    )
    passed = parent.environment().items()
    child = deployment(**{name[8:]: value for name, value in passed if name.startswith("SIDECAR_")})
    assert child.settings.endpoints() == parent.settings.endpoints()
    assert child.settings.models().prices("big", 10**6, 0) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "big"}, "SIDECAR_MODEL: needs SIDECAR_MODEL_BASE_URL"),
        ({"judge_model_base_url": URL}, "SIDECAR_JUDGE_MODEL: must name"),
        ({"model_base_url": "localhost:8080"}, "SIDECAR_MODEL_BASE_URL: must begin"),
        ({"model_base_url": "https://me:secret@models.example"}, "no user name"),
        ({"model_api_key": "secret\nmore"}, "SIDECAR_MODEL_API_KEY: must be one line"),
        ({"model_options": "[]"}, "JSON object"),
        ({"model_options": '{"stream": true}'}, "may not set stream"),
        ({"model_prices": "missing.toml"}, "SIDECAR_MODEL_PRICES: cannot read"),
    ],
)
def test_a_bad_setting_is_named(deployment, settings, cause):
    with pytest.raises(StartupError, match=cause) as raised:
        deployment(**settings)
    assert "secret" not in str(raised.value)
