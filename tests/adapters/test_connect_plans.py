import pytest
from retell import Retell
from vapi import Vapi, types

from adapters.connecting import CannotConnect, Found, Wish, restored
from adapters.monitoring import MonitorOptions
from adapters.retell.connect import RetellConnector
from adapters.vapi.authentication import VapiOptions
from adapters.vapi.connect import DEFAULT_MESSAGES, VapiConnector
from tests.support.exchanges import converse

OURS, THEIRS = "https://sidecar.example/v1/hooks/a/t", "https://operator.example/hook"
TOOL = {"type": "function", "function": {"name": "book"}}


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
    assert (
        f"Default is {','.join(DEFAULT_MESSAGES)}."
        in types.Assistant.model_fields["server_messages"].description
    )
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


def test_requests_are_those_of_the_sdks(vendor):
    vendor.answer = lambda request: (200, [] if request.path == "/phone-number" else {"id": "a1"})
    vapi, retell = Vapi(token="key", base_url=vendor.url), Retell(api_key="key", base_url=vendor.url)
    for_vapi, for_retell = vapi_plan(secret="s").settings, retell_plan("none").settings
    vapi.assistants.get("a1")
    vapi.phone_numbers.list(limit=1000)
    server = types.Server(**for_vapi["server"])
    vapi.assistants.update("a1", server=server, server_messages=for_vapi["serverMessages"])
    retell.agent.retrieve("a1")
    retell.agent.update("a1", **for_retell)

    def answer(request):
        return [] if request.path == "/phone-number" else {"id": "a1", "agent_id": "a1"}

    ours = [
        (request.method, request.path, request.body)
        for connector, settings in ((VapiConnector(), for_vapi), (RetellConnector(), for_retell))
        for exchange in (connector.find("a1"), connector.write("a1", settings))
        for request in converse(exchange, answer)[0]
    ]
    assert ours == [(each.method, each.path, each.json if each.body else None) for each in vendor.requests]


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
