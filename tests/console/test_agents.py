import html
import json
import re

import pytest

from adapters.registry import ADAPTERS
from console.agents.history import Difference, differences
from console.agents.settings import PARTS
from console.agents.steps import address_fault
from tests.support.calls import caller, delivery
from tests.support.console import HOSTILE
from tests.support.populated import POPULATED
from tests.support.reading import words_of
from tests.support.waiting import eventually

TABS = ["connection", "history", "settings", *(f"settings/{part}" for part in PARTS)]


def row_of(web, agent):
    return words_of(re.search(rf'(?s)<tr id="agent-{agent.id}">.*?</tr>', web.read("/console/agents"))[0])


def test_the_list_tells_who_is_waiting_connected_or_refused(account, web):
    assert "No agents yet" in web.read("/console/agents")
    agent = account.agent(name=HOSTILE, mode="observe", holdout=0.125)
    assert "Waiting Any other stack Observe 12.5% –" in row_of(web, agent)
    assert HOSTILE not in web.read("/console/agents")
    agent.post(b"")
    eventually(lambda: "Being refused" in row_of(web, agent))
    agent.send(delivery(caller("Hello.")))
    assert "Some refused" in row_of(web, agent)
    account.sql("UPDATE refusals SET last_at = now() - interval '2 hours' WHERE agent_id = %s", agent.id)
    assert "Connected Any" in row_of(web, agent)
    assert f"/console/calls/{agent.call()['id']}" in web.read("/console/agents")


def test_the_list_is_paged(account, web):
    made = [account.agent().id for _ in range(51)]
    first = web.read("/console/agents")
    older = web.read(html.unescape(re.search(r'href="([^"]+)" rel="next"', first)[1]))
    assert re.findall(r'<tr id="agent-([^"]+)"', first + older) == made[::-1]


def test_uploaded_test_and_erased_calls_are_no_first_event(account, web):
    agent = account.agent()
    chat = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Good morning."}]
    account.api.post(f"/v1/agents/{agent.id}/imports", content=json.dumps({"messages": chat}))
    assert len(agent.calls()) == 1
    agent.send(delivery(caller("Hello."), call_id="test"), delivery(caller("Hello."), call_id="erased"))
    account.api.delete(f"/v1/calls/{agent.call('erased')['id']}")
    account.sql("UPDATE calls SET is_test = true WHERE id = %s", agent.call("test")["id"])
    assert "Waiting for the first event" in web.read(f"/console/agents/{agent.id}/connection")

    agent.send(delivery(caller("Hello.")), delivery({"type": HOSTILE}, call_id="c2"))
    shown = web.read(f"/console/agents/{agent.id}/connection")
    assert f'{agent.call("c1")["id"]}">Open the first call' in shown
    assert f'{agent.call("c2")["id"]}">Open the latest call' in shown
    assert "Unrecognised events" in shown and "&lt;script&gt;" in shown and "<script>window" not in shown


@pytest.mark.parametrize("provider", ADAPTERS)
def test_each_platform_has_its_form_its_steps_and_its_settings(account, web, provider):
    adapter, agent = ADAPTERS[provider], account.agent(provider)
    home, is_ours = f"/console/agents/{agent.id}", adapter.capabilities.runs_conversation
    assert web.get(home).headers["location"] == f"{home}/{'stages' if is_ours else 'connection'}"
    assert (f"?platform={provider}" in web.read("/console/agents/new")) is not is_ours
    asked = {each.name for each in adapter.guide.secrets}
    asked |= {f"provider_options.{name}" for name in adapter.options_type.__struct_fields__}
    forms = [f"{home}/settings/platform"] + ([] if is_ours else [f"/console/agents/new?platform={provider}"])
    for form in forms:
        assert set(re.findall(r'name="(webhook_secret|provider_[\w.]+)"', web.read(form))) == asked
    for way in adapter.guide.ways:
        shown = web.read(f"{home}/connection", way=way.id)
        assert shown.count("data-tick=") == len(way.checklist)
        assert "_url&gt;" not in shown
        unfolded = re.sub(r"(?s)<details.*?</details>", "", shown)
        assert not any(agent.fields[f"{use}_url"] in unfolded for use in ("stream", "pull", "llm"))


def test_the_connection_tab_names_what_is_missing(account, web):
    agent = account.agent("retell")
    path = f"/console/agents/{agent.id}/connection"
    shown = words_of(web.read(path))
    assert f"sidecar connect retell AGENT_ID --agent {agent.id}" in shown
    assert "Only this machine can reach these URLs" in shown
    assert "This needs the Retell API key" in shown
    assert "This needs your model's name" in words_of(web.read(path, way="llm"))
    account.api.patch(f"/v1/agents/{agent.id}", json={"provider_api_key": "key"})
    assert re.findall(r"This needs [^.]+", words_of(web.read(path, way="monitor"))) == [
        "This needs “Use the monitor socket” turned on"
    ]


@pytest.mark.parametrize(
    ("url", "fault"),
    [
        ("https://sidecar.example.com", None),
        ("http://sidecar.example.com", "not_https"),
        ("https://localhost:8700", "loopback"),
        ("http://[::1]:8700", "loopback"),
        ("http://0.0.0.0:8700", "loopback"),
    ],
)
def test_a_public_url_that_a_platform_cannot_use(url, fault):
    assert address_fault(url) == fault


def test_pages_show_no_secret_and_no_markup_and_only_to_the_owner(account, stranger, web):
    agent, bare, theirs = account.agent("retell", **POPULATED), account.agent("factory"), stranger.agent()
    account.api.patch(f"/v1/agents/{agent.id}", json={"preamble": HOSTILE, "webhook_secret": "new-s3cret"})
    for tab in TABS:
        shown = web.read(f"/console/agents/{agent.id}/{tab}")
        assert "s3cret" not in shown and "<script>window" not in shown
        web.read(f"/console/agents/{bare.id}/{tab}")
    for tab in ("", "connection/live", *TABS):
        assert web.get(f"/console/agents/{theirs.id}/{tab}").status_code == 404
    assert theirs.id not in web.read("/console/agents")


def test_bad_addresses(account, web):
    home = f"/console/agents/{account.agent().id}"
    for path in (
        f"{home}/connection?way=%00",
        f"{home}/settings/layout",
        "/console/agents/new?platform=factory",
    ):
        assert web.get(path).status_code == 404
    assert web.get("/console/agents/no-id/settings").status_code == 404
    for path in ("/console/agents", f"{home}/history"):
        assert web.get(path, params={"cursor": "nonsense"}).status_code == 422


def test_history_says_what_each_version_changed_across_pages(account, web):
    agent = account.agent(guardrails=["Stay", "Go"])
    path = f"/v1/agents/{agent.id}"
    account.api.patch(
        path, json={"holdout": 0.2, "guardrails": ["Stay", "Come"], "memory": {"max_tokens": 600}}
    )
    assert account.api.patch(path, json={"holdout": 0.2}).json()["version"] == 2
    for _ in range(19):
        account.api.post(f"{path}/tokens/pull/rotate")
    shown = web.read(f"/console/agents/{agent.id}/history")
    assert "Guardrails Was Go Now Come Memory › Max tokens Now 600 Holdout Was 0% Now 20%" in words_of(shown)
    assert "Version 21 Current" in words_of(shown) and shown.count("a token rotated") == 19
    older = web.read(html.unescape(re.search(r'href="([^"]+)" rel="next"', shown)[1]))
    assert "The agent was created" in older


def test_a_named_item_is_compared_field_by_field():
    before, after = ({"tools": [{"name": "book", "writes": writes}]} for writes in (None, True))
    assert list(differences(before, after)) == [Difference("Tools › Book › Writes", [], ["on"])]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"tools": [{"name": "a"}, {"name": "b", "action": "book", "failure": "rc =="}]}, "tools.1.failure"),
        ({"tools": [{"name": "a"}, {"name": "A"}]}, "tools.1.name"),
        ({"provider_options": {"algorithm": "md5"}}, "provider_options.algorithm"),
        ({"criteria": ["Fine", {"name": "x" * 201}]}, "criteria.1.named.name"),
    ],
)
def test_the_api_names_the_one_field_at_fault(account, fields, place):
    refusal = account.api.post("/v1/agents", json={"name": "Desk", "provider": "vapi", **fields}).json()
    assert [each["field"] for each in refusal["errors"]] == [place]
