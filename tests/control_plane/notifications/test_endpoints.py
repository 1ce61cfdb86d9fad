"""Managing webhooks through the API."""

import os
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.webhooks import TOKEN, ok

LOOPBACK = "http://127.0.0.1:9/hook"


def verifies(secret, request):
    try:
        return bool(Webhook(secret).verify(request.body, request.headers))
    except WebhookVerificationError:
        return False


def test_the_secret_is_shown_once_and_neither_it_nor_the_url_is_kept_in_the_clear(account, server):
    hook = account.hook(description="Front desk")
    hook.answer((500, {"echo": TOKEN}))
    assert hook.test()["reason"] == "the endpoint answered 500"

    shown = hook.shown()
    assert shown["url"] == f"{hook.receiver.url}/…oken"
    assert (len(shown["events"]), shown["format"], shown["include_caller_details"]) == (6, "standard", False)
    assert [each["id"] for each in ok(account.api.get("/v1/webhooks"))["data"]] == [hook.id]
    rows = server.sql(
        "SELECT e::text, d::text FROM webhook_endpoints e, webhook_deliveries d WHERE e.id = endpoint_id"
    )
    everything = f"{shown} {hook.deliveries()} {rows} {server.output}"
    assert hook.id in str(rows)
    assert hook.fields["secret"].removeprefix("whsec_") not in everything
    assert "urltoken" not in everything


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "ftp://127.0.0.1/urltoken"}, "url: "),
        ({"url": "http://localhost:9/urltoken"}, "url: localhost:9 must be reached over https"),
        ({"url": "https://127.0.0.2/urltoken"}, "url: 127.0.0.2 is not a public address"),
        ({"url": "http://127.0.0.1:9/…oken"}, "url: this is the shortened form"),
        ({"events": []}, "events: List should have at least 1 item"),
        ({"events": ["call.ended"]}, "events.0: Input should be 'call.graded'"),
        ({"agents": []}, "agents: List should have at least 1 item"),
        ({"agents": ["00000000-0000-0000-0000-000000000001"]}, "agents: there is no agent"),
        ({"format": "teams"}, "format: Input should be 'standard' or 'slack'"),
        ({"false_claim_wait_seconds": -1}, "false_claim_wait_seconds: "),
        ({"secret": "urltoken"}, "secret: Extra inputs are not permitted"),
    ],
)
def test_bad_settings_are_refused_by_name(account, fields, cause):
    hook = account.hook()
    before = hook.shown()
    for response in (
        account.api.post("/v1/webhooks", json={"url": LOOPBACK} | fields),
        account.api.patch(hook.path, json=fields),
    ):
        assert ok(response, 422)["detail"].startswith(cause)
        assert "urltoken" not in response.text
    assert hook.shown() == before


def test_a_patch_changes_only_what_it_names(account, operator):
    agent = account.agent()
    hook = account.hook("call.graded", agents=[agent.id])
    account.api.delete(f"/v1/agents/{agent.id}")
    before = hook.shown()
    assert hook.patch(description="Pager") == before | {"description": "Pager"}
    assert hook.patch(agents=None, url=f"{operator.url}/moved")["agents"] is None
    hook.test()
    assert (operator.requests[0].path, hook.receiver.requests) == ("/moved", [])
    assert verifies(hook.fields["secret"], operator.requests[0])


def test_another_account_can_neither_see_nor_use_a_webhook(account, server):
    hook = account.hook()
    sent = f"/deliveries/{hook.test()['id']}"
    for method, rest in [
        ("GET", ""),
        ("PATCH", ""),
        ("DELETE", ""),
        ("POST", "/secret/rotate"),
        ("POST", "/test"),
        ("GET", "/deliveries"),
        ("GET", sent),
        ("POST", f"{sent}/resend"),
    ]:
        assert server.api.request(method, hook.path + rest, json={}).status_code == 404, (method, rest)
    assert hook.id not in server.api.get("/v1/webhooks").text
    assert account.api.get(account.hook().path + sent).status_code == 404
    foreign = account.api.patch(hook.path, json={"agents": [server.agent().id]})
    assert "there is no agent" in ok(foreign, 422)["detail"]


def test_both_secrets_sign_during_an_overlap_and_no_overlap_revokes_them(account):
    hook = account.hook()
    second = ok(account.api.post(f"{hook.path}/secret/rotate"))
    hook.test()
    third = ok(account.api.post(f"{hook.path}/secret/rotate", json={"overlap_seconds": 0}))
    hook.test()

    secrets = [each["secret"] for each in (hook.fields, second, third)]
    assert [[verifies(secret, request) for secret in secrets] for request in hook.receiver.requests] == [
        [True, True, False],
        [False, False, True],
    ]
    assert second["overlap_ends_at"] and not third["overlap_ends_at"]


def test_deliveries_are_paged_and_filtered_and_go_with_their_webhook(account, server):
    hook = account.hook(enabled=False)
    hook.answer((204, b""), (404, {}), (200, {}))
    made = [hook.test()["id"] for _ in range(3)]

    first = ok(account.api.get(f"{hook.path}/deliveries", params={"limit": 2}))
    listed = first["data"] + hook.deliveries(cursor=first["next_cursor"])
    assert [each["id"] for each in listed] == made[::-1]
    assert [each["id"] for each in hook.deliveries(status="failed", type="webhook.test")] == [made[1]]
    assert hook.deliveries(call=str(uuid4())) == hook.deliveries(type="call.graded") == []

    assert account.api.delete(hook.path).status_code == 204
    assert server.sql("SELECT 1 FROM webhook_deliveries WHERE endpoint_id = %s", hook.id) == []


def test_an_account_has_at_most_twenty(account):
    for _ in range(20):
        made = ok(account.api.post("/v1/webhooks", json={"url": LOOPBACK, "enabled": False}), 201)
        account.callback(account.api.delete, f"/v1/webhooks/{made['id']}")
    assert "at most 20" in ok(account.api.post("/v1/webhooks", json={"url": LOOPBACK}), 409)["detail"]


def test_the_example_receiver_takes_a_message_once_and_refuses_a_wrong_signature(account):
    hook = account.hook()
    command = [sys.executable, Path(__file__).parents[3] / "examples/webhook_receiver.py", "0"]
    settings = os.environ | {"WEBHOOK_SECRET": hook.fields["secret"]}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            hook.patch(url=process.stdout.readline().strip())
            hook.resend(hook.test())
            assert [each["status_code"] for each in hook.latest(attempts=2)["attempts"]] == [204, 204]
            account.api.post(f"{hook.path}/secret/rotate", json={"overlap_seconds": 0})
            assert hook.test()["attempts"][0]["status_code"] == 401
        finally:
            process.terminate()
        assert [line.split()[0] for line in process.stdout] == ["webhook.test"]
