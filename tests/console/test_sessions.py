"""Signing in and out, and what a session does and does not open."""

import asyncio
import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from control_plane.accounts.sessions import Sessions
from control_plane.storage.database import Database
from sidecar_oracle.private.servers import running_urls
from tests.support.console import Visitor

NEW_AGENT = {"name": "Front desk", "provider": "generic"}
AGENTS = "/console/api/v1/agents"


@pytest.fixture
def nobody(server):
    with httpx.Client(base_url=server.url, timeout=30, trust_env=False) as client:
        yield client


def link_for(account):
    [(key_id,)] = account.sql("SELECT id FROM api_keys WHERE account_id = %s", account.account_id)

    async def issue():
        database = Database(running_urls(account.data_dir)[0])
        try:
            return await Sessions(database).new_link(key_id)
        finally:
            await database.close()

    return asyncio.run(issue())


def age_tokens(account):
    account.sql(
        "UPDATE console_tokens SET expires_at = now() WHERE key_id IN"
        " (SELECT id FROM api_keys WHERE account_id = %s)",
        account.account_id,
    )


def test_a_key_is_exchanged_for_a_cookie_that_is_stored_only_as_a_digest(account, nobody):
    response = nobody.post("/console/sign-in", data={"key": f" {account.key}\n"})

    assert (response.status_code, response.headers["location"]) == (303, "/console")
    cookie = response.headers["set-cookie"]
    assert {"HttpOnly", "Path=/console", "SameSite=lax", "Max-Age=43200"} <= set(cookie.split("; "))
    assert "Secure" not in cookie and account.key not in cookie
    stored = account.sql("SELECT t::text FROM console_tokens t")
    assert stored and nobody.cookies["sidecar_session"] not in str(stored)
    assert nobody.get("/console").status_code == nobody.get("/console/").status_code == 200


def test_the_cookie_is_secure_behind_tls(account, nobody):
    response = nobody.post(
        "/console/sign-in", data={"key": account.key}, headers={"X-Forwarded-Proto": "https"}
    )
    assert "Secure" in response.headers["set-cookie"].split("; ")


@pytest.mark.parametrize("body", [b"key=sco_wrong", b"", b"key=%00%ff", b"\xff\xfe"])
def test_a_wrong_key_is_told_so_and_gets_no_session(nobody, body):
    response = nobody.post("/console/sign-in", content=body)
    assert response.status_code == 401
    assert "That key is unknown or revoked." in response.text
    assert "set-cookie" not in response.headers


def test_signing_in_leads_back_to_the_page_that_was_asked_for(account, nobody):
    form = nobody.get("/console/calls?q=a%26b", follow_redirects=True).text
    destination = re.search(r'name="next" value="([^"]*)"', form)[1]

    response = nobody.post("/console/sign-in", data={"key": account.key, "next": destination})
    assert response.headers["location"] == "/console/calls?q=a%26b"


@pytest.mark.parametrize(
    "destination", ["//site.invalid", "https://site.invalid/console", "/consoles", "/console/\r\nX: y"]
)
def test_signing_in_never_leads_elsewhere(account, nobody, destination):
    response = nobody.post("/console/sign-in", data={"key": account.key, "next": destination})
    assert response.headers["location"] == "/console"


def test_a_link_signs_in_once(account, nobody):
    link = f"/console/sign-in/{link_for(account)}"
    assert nobody.get(link).status_code == 303
    assert nobody.get(AGENTS).status_code == 200

    nobody.cookies.clear()
    again = nobody.get(link)
    assert again.status_code == 401 and "has been used or has expired" in again.text


def test_a_link_is_no_session_and_a_session_no_link(account, web, nobody):
    assert nobody.get(AGENTS, headers={"Cookie": f"sidecar_session={link_for(account)}"}).status_code == 401
    assert nobody.get(f"/console/sign-in/{web.cookies['sidecar_session']}").status_code == 401


@pytest.mark.parametrize(
    "end",
    [
        age_tokens,
        lambda account: account.sql(
            "UPDATE api_keys SET revoked_at = now() WHERE account_id = %s", account.account_id
        ),
    ],
    ids=["expired", "revoked"],
)
def test_sessions_and_links_end_with_time_and_with_their_key(account, web, nobody, end):
    link = link_for(account)
    end(account)
    assert web.get(AGENTS).status_code == 401
    assert web.get("/console").headers["location"].startswith("/console/sign-in")
    assert nobody.get(f"/console/sign-in/{link}").status_code == 401


def test_signing_out_ends_the_session_on_the_server(web, nobody):
    cookie = {"Cookie": f"sidecar_session={web.cookies['sidecar_session']}"}
    assert nobody.get(AGENTS, headers=cookie).status_code == 200
    assert web.write("POST", "/console/sign-out").status_code == 204
    assert nobody.get(AGENTS, headers=cookie).status_code == 401


def test_the_cookie_opens_nothing_under_v1(web, nobody):
    cookie = {"Cookie": f"sidecar_session={web.cookies['sidecar_session']}"}
    assert nobody.get("/v1/agents", headers=cookie).status_code == 401


def test_a_write_needs_this_sessions_own_token(account, web):
    other = Visitor(account.url, account.key)
    for headers in ({}, {"X-CSRF-Token": ""}, {"X-CSRF-Token": other.csrf_token}, {"X-CSRF-Token": b"\xe9"}):
        assert web.post(AGENTS, json=NEW_AGENT, headers=headers).status_code == 403
    assert account.api.get("/v1/agents").json()["data"] == []

    assert web.write("POST", AGENTS, json=NEW_AGENT).status_code == 201
    assert [agent["name"] for agent in account.api.get("/v1/agents").json()["data"]] == ["Front desk"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://site.invalid"},
        {"Origin": "null"},
    ],
)
def test_another_site_can_neither_write_nor_sign_in(account, web, nobody, headers):
    assert (
        web.post(AGENTS, json=NEW_AGENT, headers={"X-CSRF-Token": web.csrf_token, **headers}).status_code
        == 403
    )
    assert nobody.post("/console/sign-in", data={"key": account.key}, headers=headers).status_code == 403


def test_a_socket_needs_the_token_too(account, web):
    chat = f"{account.url.replace('http', 'ws')}{AGENTS}/{account.agent().id}/chat"
    options = {
        "additional_headers": {"Cookie": f"sidecar_session={web.cookies['sidecar_session']}"},
        "proxy": None,
    }

    with pytest.raises(InvalidStatus, match="403"), connect(chat, **options):
        pass
    with connect(f"{chat}?csrf_token={web.csrf_token}", **options) as socket:
        assert "only an agent of the provider factory" in socket.recv(30)


def test_a_session_sees_only_its_own_account(web, stranger):
    assert web.get(f"{AGENTS}/{stranger.agent().id}").status_code == 404


@pytest.mark.parametrize("path", ["/console", "/console/sign-in", "/console/nowhere", AGENTS])
def test_every_answer_carries_a_strict_policy_and_is_not_cached(web, path):
    headers = web.get(path).headers
    policy = headers["content-security-policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy and "http" not in policy
    assert headers["cache-control"] == "no-store"


def test_only_the_consoles_own_files_are_served_and_only_this_version_is_kept(nobody):
    script = re.search(r'src="([^"]+main\.js)"', nobody.get("/console/sign-in").text)[1]
    assert "immutable" in nobody.get(script).headers["cache-control"]
    assert nobody.get("/console/static/old/frame/main.js").headers["cache-control"] == "no-store"
    assert nobody.get("/console/static/old/%2e%2e/app.py").status_code == 404
