from importlib.resources import files
from typing import get_args

import pytest
from vapi import types

from adapters.connecting import CannotConnect, Found, Wish, restored
from adapters.monitoring import MonitorOptions
from adapters.retell.connect import RetellConnector
from adapters.vapi.authentication import VapiOptions
from adapters.vapi.connect import DEFAULT_MESSAGES, VapiConnector
from tests.adapters.wires.retell import sdk_request
from tests.support.exchanges import converse

OURS, THEIRS = "https://sidecar.example/v1/hooks/a/t", "https://operator.example/hook"
TOOL = {"type": "function", "function": {"name": "book"}}


def vapi_source(path):
    """Importing the SDK's assistant types takes many seconds, so they are read as text."""
    return (files("vapi") / path).read_text()


def wish(options, secret=None, account_webhook=None):
    return Wish(
        webhook_url=OURS,
        webhook_secret=secret,
        api_key="key",
        options=options,
        account_webhook=account_webhook,
    )


def vapi_plan(numbers=(), secret=None, account_webhook="none", **assistant):
    replies = {"/assistant/a1": {"id": "a1", **assistant}, "/phone-number": list(numbers), "/tool/t1": TOOL}
    _, found = converse(VapiConnector().find("a1"), lambda request: replies[request.path])
    return VapiConnector().plan(found, wish(VapiOptions(), secret, account_webhook))


def retell_plan(account_webhook=None, **settings):
    return RetellConnector().plan(Found(settings, {}), wish(MonitorOptions(), None, account_webhook))


def number(url, assistant="a1", **server):
    return {"assistantId": assistant, "server": {"url": url, **server}}


def test_vapi_keeps_the_operators_credentials_and_subscriptions():
    server = {"url": THEIRS, "credentialId": "c1", "headers": {"X-Team": "7"}, "timeoutSeconds": 9}
    plan = vapi_plan(server=server, serverMessages=["tool-calls", 'transcript[transcriptType="final"]'])

    assert (plan.settings["server"], plan.relay_url) == (server | {"url": OURS}, THEIRS)
    assert plan.settings["serverMessages"][:2] == ["tool-calls", 'transcript[transcriptType="final"]']
    assert "conversation-update" in plan.added_events
    assert "transcript" not in plan.added_events


def test_vapis_defaults_are_the_sdks_and_gain_only_the_transcript():
    assert f"Default is {','.join(DEFAULT_MESSAGES)}." in vapi_source("types/assistant.py")
    assert vapi_plan().settings["serverMessages"] == [*DEFAULT_MESSAGES, "transcript"]


def test_vapi_takes_over_the_server_of_the_assistants_numbers():
    plan = vapi_plan([number(THEIRS, credentialId="c1"), number("https://other.example", "a2")])
    assert (plan.settings["server"], plan.relay_url) == ({"url": OURS, "credentialId": "c1"}, THEIRS)


def test_vapi_names_the_tools_that_will_run_through_the_relay():
    own = {"type": "function", "function": {"name": "cancel"}, "server": {"url": THEIRS}}
    [note] = vapi_plan(server={"url": THEIRS}, model={"toolIds": ["t1"], "tools": [own]}).notes
    assert "book" in note
    assert "cancel" not in note


def test_vapi_is_given_our_secret_unless_it_already_sends_it():
    assert vapi_plan(secret="s").settings["server"]["headers"] == {"X-Vapi-Secret": "s"}
    server = {"url": THEIRS, "headers": {"Authorization": "Bearer s"}}
    assert vapi_plan(secret="s", server=server).settings["server"]["headers"] == server["headers"]


@pytest.mark.parametrize(
    ("set_up", "cause"),
    [
        ({"account_webhook": None}, "organisation's"),
        ({"account_webhook": THEIRS}, "cannot be copied"),
        ({"numbers": [number(THEIRS), number(None)]}, "different servers"),
        ({"numbers": [number(THEIRS, assistant=None)]}, "no fixed assistant"),
        ({"server": {"url": THEIRS, "staticIpAddressesEnabled": True}}, "static IP"),
        ({"server": {"url": THEIRS, "headers": {"x-vapi-secret": "a"}}, "secret": "b"}, "webhook_secret"),
        ({"serverUrl": THEIRS}, "old-style"),
        ({"model": {"toolIds": ["t1"]}}, "cannot run them: book"),
        ({"serverMessages": ["phone-call-control"]}, "hanging up"),
    ],
)
def test_vapi_set_ups_that_would_break_are_refused(set_up, cause):
    with pytest.raises(CannotConnect, match=cause):
        vapi_plan(**set_up)


def test_retell_adds_to_the_default_events():
    plan = retell_plan(webhook_url=THEIRS)
    events = ["call_started", "call_ended", "call_analyzed", "transcript_updated"]
    assert (plan.settings, plan.relay_url) == ({"webhook_url": OURS, "webhook_events": events}, THEIRS)


def test_retell_asks_before_it_hides_the_accounts_webhook():
    with pytest.raises(CannotConnect, match="--account-webhook"):
        retell_plan()
    assert [retell_plan(answer).relay_url for answer in ("none", THEIRS)] == [None, THEIRS]


def test_vapis_settings_and_paths_are_the_sdks():
    settings = vapi_plan(secret="s").settings
    [patch], _ = converse(VapiConnector().write("a1", settings), lambda request: {})

    assert (patch.method, patch.path, patch.body) == ("PATCH", "/assistant/a1", settings)
    assert not types.Server.model_validate(settings["server"]).model_extra
    assert set(settings["serverMessages"]) <= set(get_args(get_args(types.AssistantServerMessagesItem)[0]))
    assert all(f'"{name}":' in vapi_source("assistants/raw_client.py") for name in settings)
    for resource, path in (
        ("assistants", "assistant/{"),
        ("phone_numbers", 'phone-number"'),
        ("tools", "tool/{"),
    ):
        assert f'"{path}' in vapi_source(f"{resource}/raw_client.py")


def test_retells_requests_are_the_sdks():
    settings = retell_plan("none").settings
    [get], _ = converse(RetellConnector().find("a1"), lambda request: {"agent_id": "a1"})
    [patch], _ = converse(RetellConnector().write("a1", settings), lambda request: {})

    assert (get.method, get.path, None) == sdk_request(lambda client: client.agent.retrieve("a1"))
    assert (patch.method, patch.path, patch.body) == sdk_request(
        lambda client: client.agent.update("a1", **settings)
    )


@pytest.mark.parametrize(
    ("current", "before", "applied", "expected"),
    [
        ({"url": OURS}, None, {"url": OURS}, None),
        (
            {"url": OURS, "key": 2},
            {"url": THEIRS, "key": 1},
            {"url": OURS, "key": 1},
            {"url": THEIRS, "key": 2},
        ),
        ({"url": OURS, "key": 2}, None, {"url": OURS}, {"key": 2}),
        ("https://new.example", THEIRS, OURS, "https://new.example"),
        (["a", "ours", "b"], ["a"], ["a", "ours"], ["a", "b"]),
    ],
)
def test_restoring_keeps_the_operators_later_changes(current, before, applied, expected):
    assert restored(current, before, [applied]) == expected
