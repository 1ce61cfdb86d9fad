import gzip
import json
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from adapters.registry import ADAPTERS
from control_plane.providers.table import with_current_tables
from tests.support.calls import (
    CLAIM,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    failed_booking,
    returned,
    vapi_sample,
)
from tests.support.server import API_KEY

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def stranger(server):
    return server.client(server.run("keys", "create", "--account", "another clinic").stdout.strip())


def test_health_needs_no_key_and_the_rest_does(server):
    assert [server.http.get(path).status_code for path in ("/healthz", "/readyz", "/openapi.json")] == [
        200
    ] * 3
    for client in (server.http, server.client("not-a-key")):
        response = client.get("/v1/calls")
        assert (response.status_code, response.json()["status"]) == (401, 401)
        assert response.headers["www-authenticate"] == "Bearer"


def test_one_account_sees_nothing_of_another(server, stranger):
    agent = server.agent()
    agent.send(failed_booking())
    call, own = f"/v1/calls/{agent.call()['id']}", f"/v1/agents/{agent.id}"

    for method, path in [
        *(("GET", path) for path in (call, f"{call}/events", f"{call}/raw", own)),
        *(("DELETE", path) for path in (call, own)),
        *(("POST", f"{own}/{action}") for action in ("tokens/webhook/rotate", "imports", "calls")),
        ("PATCH", own),
    ]:
        assert stranger.request(method, path, json={}).status_code == 404, (method, path)
    for path in ("/v1/agents", "/v1/calls", f"/v1/calls?agent={agent.id}"):
        assert stranger.get(path).json() == {"data": [], "next_cursor": None}


def test_two_agents_with_one_call_id_have_two_calls(server):
    first, second = server.agent(), server.agent()
    first.send(delivery(caller("First.")))
    second.send(delivery(caller("Second.")))
    assert [each.call()["transcript"][0]["text"] for each in (first, second)] == ["First.", "Second."]


def test_secrets_are_neither_returned_nor_readable_at_rest_nor_logged(server, vendor):
    secrets = [f"secret-{uuid4()}" for _ in range(3)]
    upstream = {"base_url": vendor.url, "api_key": secrets[2]}
    agent = server.agent("vapi", webhook_secret=secrets[0], provider_api_key=secrets[1], upstream=upstream)
    control_url = f"{vendor.url}/{uuid4().hex[:12]}"
    for line in vapi_sample(control_url):
        line["message"]["assistant"] = {"server": {"headers": {"X-Key": secrets[1]}, "secret": secrets[0]}}
        assert agent.post(line, headers={"x-vapi-secret": secrets[0]}).status_code == 200
    call = f"/v1/calls/{agent.graded()['id']}"
    refused = server.api.post("/v1/agents", json={"webhook_secret": secrets[0], "upstream": secrets[2]})
    paths = (f"/v1/agents/{agent.id}", "/v1/agents", call, f"{call}/events", f"{call}/raw")
    shown = json.dumps(agent.fields) + refused.text + "".join(server.api.get(path).text for path in paths)
    tokens = [url.rpartition("/")[2] for name, url in agent.fields.items() if url and name.endswith("_url")]

    assert not [secret for secret in (*secrets, control_url) if secret in shown]
    kept = server.stored_text() + server.output
    assert not [secret for secret in (*secrets, control_url, API_KEY, *tokens) if secret in kept]


def test_credentials_in_a_tools_data_are_not_stored(server):
    agent, secret = server.agent(), f"secret-{uuid4()}"
    result = json.dumps({"ok": True, "access_token": secret})
    agent.send(
        delivery(called(name="reset_login", arguments={"user": "m", "password": secret}), returned(result))
    )
    assert agent.call()["tools"][0]["outcome"] == "succeeded"
    assert secret not in server.stored_text()


def test_card_numbers_are_never_stored(server):
    agent = server.agent()
    in_words = "five one zero five one zero five one zero five one zero five one zero zero"
    agent.send(
        delivery(caller("It is 4012 8888 8888 1881, thanks.")),
        delivery(caller(f"Or try {in_words}.")),
        delivery(called(name="take_payment", arguments={"card": {"number": 378282246310005, "cvc": "7391"}})),
    )
    assert [turn["text"] for turn in agent.call()["transcript"]] == [
        "It is [card number], thanks.",
        "Or try [card number].",
    ]
    stored = server.stored_text()
    assert not [
        part for part in ("8888 1881", "one zero five", "378282246310005", '"7391"') if part in stored
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"provider": "nope"}, "provider: must be one of vapi"),
        ({"name": " "}, "name:"),
        ({"mode": "loud"}, "mode:"),
        ({"relay_ur1": "x"}, "relay_ur1:"),
        ({"relay_url": "http://localhost:9/"}, "relay_url: localhost:9 must be reached over https"),
        ({"provider_options": {"algorithm": "md5"}}, "provider_options.algorithm:"),
        ({"tools": [{"name": "x", "success": "a =="}]}, "success condition"),
        ({"reflexes": {"disabled": ["sneezing"]}}, "reflexes.disabled.0:"),
    ],
)
def test_a_bad_agent_is_refused_by_name(server, fields, cause):
    response = server.api.post("/v1/agents", json={"name": "A", "provider": "vapi", **fields})
    assert response.status_code == 422
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/v1/agents", b"{", 400),
        ("POST", "/v1/agents", b" " * (2**20 + 1), 413),
        ("GET", "/v1/calls/nonsense", None, 404),
        ("GET", "/v1/calls?cursor=nonsense", None, 422),
        ("GET", "/v1/calls?finding=%00", None, 422),
        ("GET", "/nowhere", None, 404),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_problem_documents(server, method, path, body, status):
    response = server.api.request(method, path, content=body)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")


def test_a_patch_keeps_secrets_and_reaches_a_live_call(server):
    agent = server.agent(provider_api_key="k", objective="Book visits.")
    agent.send(delivery(caller("Hello.")))
    changed = server.api.patch(f"/v1/agents/{agent.id}", json={"mode": "observe", "objective": None}).json()
    assert (changed["version"], changed["objective"], changed["has_provider_api_key"]) == (2, None, True)
    assert agent.send(failed_booking()) == {"whispers": []}


def test_rotating_and_deleting_close_the_old_url(server):
    agent = server.agent()
    agent.send(delivery(caller("Hello.")))
    rotated = server.api.post(f"/v1/agents/{agent.id}/tokens/webhook/rotate").json()
    assert rotated["stream_url"] == agent.fields["stream_url"]
    assert agent.post(failed_booking()).status_code == 401
    agent.fields = rotated
    agent.send(delivery(caller("Again.")))
    assert server.api.delete(f"/v1/agents/{agent.id}").status_code == 204
    assert agent.post(failed_booking()).status_code == 401
    assert len(agent.call()["transcript"]) == 2


def pages(server, path, **params):
    while True:
        page = server.api.get(path, params=params).json()
        yield page["data"]
        if page["next_cursor"] is None:
            return
        params["cursor"] = page["next_cursor"]


def test_lists_page_and_filter(server):
    agent = server.agent()
    agent.send(*(delivery(caller("Hello."), call_id=f"c{number}") for number in range(5)))
    agent.send(delivery(agent_says(CLAIM), ended(), call_id="c1"))
    call = agent.graded("c1")

    listed = [
        [each["provider_call_id"] for each in page]
        for page in pages(server, "/v1/calls", agent=agent.id, limit=2)
    ]
    assert listed == [["c4", "c3"], ["c2", "c1"], ["c0"]]
    for wanted in ({"status": "ended"}, {"finding": "unbacked_claim"}, {"needs_call_back": True}):
        assert [each["id"] for each in next(pages(server, "/v1/calls", agent=agent.id, **wanted))] == [
            call["id"]
        ]
    paged = [event for page in pages(server, f"/v1/calls/{call['id']}/events", limit=2) for event in page]
    assert paged == agent.events("c1")


def test_raw_input_can_be_read_back(server, vendor):
    agent, lines = server.agent("vapi"), vapi_sample(vendor.url)
    agent.send(*lines[:13])
    raw = [
        each["message"]
        for page in pages(server, f"/v1/calls/{agent.call()['id']}/raw", limit=5)
        for each in page
    ]
    for line in lines:
        line["message"]["call"]["monitor"] = {"listenUrl": "[credential]", "controlUrl": "[credential]"}
    assert raw == lines[:13]


def test_erasing_a_call_leaves_a_tombstone_and_nothing_else(server):
    agent, name = server.agent(), f"Patient-{uuid4().hex[:8]}"
    agent.send(
        delivery(caller(f"This is {name}. " * 20), call_id=name), delivery(caller("Hello."), call_id="other")
    )
    call = agent.call(name)

    assert server.api.delete(f"/v1/calls/{call['id']}").status_code == 204
    agent.send(delivery(caller(f"Still {name}."), call_id=name))

    assert name not in server.stored_text()
    assert server.api.get(f"/v1/calls/{call['id']}").status_code == 404
    assert [each["provider_call_id"] for each in agent.calls()] == ["other"]
    assert "erased" in server.run("replay", call["id"]).stderr


@pytest.mark.parametrize(
    "statement",
    ["UPDATE events SET type = 'x'", "DELETE FROM events", "TRUNCATE events", "DELETE FROM raw_inputs"],
)
def test_the_database_itself_keeps_the_log_append_only(server, statement):
    server.agent().send(delivery(caller("Hello.")))
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        server.sql(statement)


def test_importing_is_idempotent_and_whispers_nothing(server):
    agent = server.agent()
    lie = {
        "id": "a",
        "messages": [{"role": "user", "content": "Book it."}, {"role": "assistant", "content": CLAIM}],
    }
    other = {"id": "a", "messages": [{"role": "user", "content": "Something else."}]}

    def upload(*lines):
        return server.api.post(
            f"/v1/agents/{agent.id}/imports", content=gzip.compress("\n".join(lines).encode())
        )

    first = upload(json.dumps(lie), "{broken").json()
    assert (first["imported"], first["unreadable"], first["problems"][0]["line"]) == (1, 1, 2)
    log = agent.events()
    again = upload(json.dumps(lie), json.dumps(other)).json()
    assert (again["imported"], again["existing"]) == (0, 1)
    assert "another call with the id" in again["problems"][0]["cause"]
    assert agent.events() == log
    call = agent.call()
    assert (call["needs_call_back"], call["whispers"], call["findings"][0]["message_index"]) == (True, [], 1)
    assert upload("nothing to see").status_code == 422


def test_an_import_fills_in_a_call_that_ended_unheard(server, vendor):
    agent, lines = server.agent("vapi"), vapi_sample(vendor.url)
    agent.send(lines[0], lines[13])
    assert agent.graded()["score"] == 1
    assert server.api.post(f"/v1/agents/{agent.id}/imports", json=lines[14]).json()["imported"] == 1
    assert agent.call()["score"] == 0.4


def test_providers_are_served_and_the_manual_agrees(server):
    providers = server.api.get("/v1/providers").json()["data"]
    assert [provider["id"] for provider in providers] == list(ADAPTERS)
    assert providers[0]["capabilities"]["whisper"]["basis"] == "sdk"
    page = (ROOT / "docs/platforms/README.md").read_text()
    assert with_current_tables(page) == page
    assert all((ROOT / f"docs/platforms/{name}.md").exists() for name in ADAPTERS)
