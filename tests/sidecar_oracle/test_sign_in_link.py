import httpx
import pytest

from tests.support.server import new_account, sidecar

pytestmark = pytest.mark.slow


def test_the_link_signs_in_once_at_the_running_servers_address(server):
    account = new_account(server)
    done = server.run("keys", "link", "--account", account.account_id)
    assert (done.returncode, done.stderr) == (0, "")
    link = done.stdout.strip()
    assert link.startswith(f"{server.url}/console/sign-in/")
    with httpx.Client(trust_env=False) as browser:
        assert browser.get(link).status_code == 303
        assert "Key: Desk" in browser.get(f"{server.url}/console/settings").text
        assert browser.get(link).status_code == 401


def test_the_link_uses_the_public_url_and_the_key_that_is_named(server):
    account = new_account(server)
    key_id = account.api.post("/v1/keys", json={"name": "Guest"}).json()["id"]
    chosen = ("keys", "link", "--account", account.account_id, "--key", key_id)
    link = server.run(*chosen, public_url="https://sidecar.example/").stdout.strip()
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        assert link.startswith("https://sidecar.example/console/")
        browser.get(link.removeprefix("https://sidecar.example"))
        assert "Key: Guest" in browser.get("/console/settings").text
    account.api.delete(f"/v1/keys/{key_id}")
    assert "is no active key" in server.run(*chosen).stderr
    assert "no account named 'nobody'" in server.run("keys", "link", "--account", "nobody").stderr


def test_with_no_known_address_the_link_is_a_path_and_says_so(tmp_path):
    assert "no active key" in sidecar("keys", "link", data_dir=tmp_path).stderr
    sidecar("keys", "create", data_dir=tmp_path)
    done = sidecar("keys", "link", data_dir=tmp_path)
    assert done.stdout.startswith("/console/sign-in/")
    assert "SIDECAR_PUBLIC_URL" in done.stderr
